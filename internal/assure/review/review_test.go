package review_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/assure/review"
	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

func start(t *testing.T) (*apptest.App, *apptest.Source) {
	t.Parallel()
	app := apptest.Start(t)
	app.AwaitFirstCheck()
	app.Account(apptest.Acme)
	return app, app.Source("hook", "standard")
}

func costing(id, amount string) provider.Sample {
	sample := apptest.Message(id, id, event.Sent)
	sample.Amount = new(money.Must(amount))
	return sample
}

func list(t *testing.T, app *apptest.App) []review.Review {
	t.Helper()
	reviews, err := review.List(t.Context(), app.DB, review.Filter{}, query.First(10))
	require.NoError(t, err)
	return reviews.Rows
}

func TestOneReviewOpensByItselfAtEightyPercent(t *testing.T) {
	app, hook := start(t)
	alerts := app.WatchAlerts()
	hook.Deliver(apptest.Payment("p", "p1", "5000"))
	hook.Deliver(costing("m1", "799.99999999"))
	require.Empty(t, list(t, app))

	hook.Deliver(costing("m2", "0.00000001"))
	app.AwaitCount(1, `reviews`)
	assert.Equal(t, event.Accepted, hook.Deliver(costing("m3", "500")).Outcome, "traffic never stops")
	reviews := list(t, app)
	require.Len(t, reviews, 1)
	assert.Equal(t, "1300.00", reviews[0].Debited.String())
	assert.Equal(t, []string{"review.opened"}, alerts())
}

func TestRunningSumsMissNothingAndCountNothingTwice(t *testing.T) {
	app, hook := start(t)
	var senders sync.WaitGroup
	for sender := range 4 {
		senders.Go(func() {
			for i := range 15 {
				_, err := hook.Send(t.Context(), costing(fmt.Sprint(sender, "-", i), "20"))
				assert.NoError(t, err)
				assert.NoError(t, review.CatchUp(t.Context(), app.DB))
			}
		})
	}
	senders.Wait()
	assert.Equal(t, "1200.00", list(t, app)[0].Debited.String())
}

func TestEachUTCMonthIsSummedApart(t *testing.T) {
	app, _ := start(t)
	app.Exec(`
		INSERT INTO entries (id, account, kind, amount, currency, balance_after, posted_at, message, reference, reason, actor, segments, segments_assumed, rate_prefix)
		SELECT gen_random_uuid(), 'acme', 'debit', amount, 'USD', 0, at::timestamptz, gen_random_uuid(), '', '', '', 1, false, ''
		FROM (VALUES ('2020-01-31T23:59:59.999999Z', -799), ('2020-02-01T00:00:00Z', -400), ('2020-02-29T23:59:59Z', -400)) debits (at, amount);
		UPDATE accounts SET last_posted_at = '2020-02-29T23:59:59Z'`)
	reviews := list(t, app)
	require.Len(t, reviews, 1)
	assert.Equal(t, "February 2020", reviews[0].MonthName())
	assert.Equal(t, "800.00", reviews[0].Debited.String())
}

func TestAThresholdHoldsAtOnceAndForItsCurrencyAlone(t *testing.T) {
	app, hook := start(t)
	set := func(currency, amount, percent string) error {
		_, err := review.SetThreshold(t.Context(), app.DB, apptest.Actor, review.ThresholdForm{Currency: currency, Amount: amount, Percent: percent})
		return err
	}
	hook.Deliver(costing("m1", "0.01"))
	app.Smoke(hook.Name())
	require.NoError(t, set("eur", "0.01", ""))
	require.Empty(t, list(t, app))
	require.NoError(t, set("usd", "0.02", "50%"))
	assert.Len(t, list(t, app), 1, "and none for the sandbox")

	assert.Equal(t, "amount", fault.As(set("USD", "0", "80")).Field)
	assert.Equal(t, "percent", fault.As(set("USD", "5", "101")).Field)
	assert.Equal(t, "currency", fault.As(set("dollars", "5", "80")).Field)
}

func TestRealBreakageBlocksApproval(t *testing.T) {
	app, hook := start(t)
	ctx := t.Context()
	app.Source("unused", "standard")
	cards := app.Source("cards", "stripe")
	hook.Deliver(costing("m1", "900"))
	id := list(t, app)[0].ID
	cards.Deliver(apptest.Payment("p", "p1", "1000"))
	blockedBy := func(want string) {
		t.Helper()
		_, err := review.Approve(ctx, app.DB, apptest.Actor, app.URL, id, "expected volume")
		require.True(t, fault.Is(err, fault.KindConflict), err)
		require.EqualError(t, err, "the review cannot be approved yet: "+want)
	}
	check := func() verify.Check {
		t.Helper()
		check, err := verify.Run(ctx, app.DB, apptest.Actor)
		require.NoError(t, err)
		return check
	}
	const red = "on the source hook, the last smoke test was red"
	alerts := app.WatchAlerts()

	blockedBy("on the source hook, the smoke test has never been run; on the source cards, the smoke test has never been run")
	app.Smoke(cards.Name())

	_, err := smoke.Tester{DB: app.DB, Box: app.Box, Intake: app.Intake, PublicURL: app.URL + "/wrong"}.Run(ctx, apptest.Actor, hook.Name())
	require.NoError(t, err)
	blockedBy(red)
	assert.Equal(t, []string{"smoke.red"}, alerts())

	app.Smoke(hook.Name())
	_, err = source.AddSecret(ctx, app.DB, app.Box, apptest.Actor, hook.Name(), source.Rotation{})
	require.NoError(t, err)
	blockedBy("on the source hook, the smoke test is stale: the source's settings or secrets have changed since")

	require.NoError(t, source.Pause(ctx, app.DB, apptest.Actor, hook.Name(), "maintenance"))
	app.Smoke(hook.Name())
	blockedBy(red)
	require.NoError(t, source.Resume(ctx, app.DB, apptest.Actor, hook.Name(), "done"))

	app.Exec(`ALTER TABLE messages DROP CONSTRAINT messages_key`)
	require.False(t, check().Clean())
	app.Smoke(hook.Name())
	blockedBy(red)
	_, err = verify.RestoreGuards(ctx, app.DB, apptest.Actor)
	require.NoError(t, err)
	require.Equal(t, smoke.Green, app.Smoke(hook.Name()).Result)

	app.Exec(`UPDATE accounts SET balance = balance + 1 WHERE id = 'acme'`)
	require.False(t, check().Clean())
	blockedBy("the last check of the books has a finding on the account acme")
	app.Exec(`UPDATE accounts SET balance = balance - 1 WHERE id = 'acme'`)

	app.PostAgain("m1")
	check()
	blockedBy("the source hook has an open incident")
	open, err := incident.List(ctx, app.DB, incident.Filter{}, query.First(1))
	require.NoError(t, err)
	_, err = incident.Refund(ctx, app.DB, apptest.Actor, open.Rows[0].ID, "billed twice")
	require.NoError(t, err)

	_, err = review.Approve(ctx, app.DB, apptest.Actor, app.URL, id, "")
	assert.True(t, fault.Is(err, fault.KindInvalid))
	approved, err := review.Approve(ctx, app.DB, apptest.Actor, app.URL, id, "expected volume")
	require.NoError(t, err)
	assert.Equal(t, review.Approved, approved.State)
	_, err = review.Approve(ctx, app.DB, apptest.Actor, app.URL, id, "again")
	assert.ErrorContains(t, err, "approved already")
}
