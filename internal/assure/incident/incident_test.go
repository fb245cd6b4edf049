package incident_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// billed is an installation with a top-up p1 of 20 and a debit for m1 of 0.0075.
func billed(t *testing.T) (*apptest.App, *apptest.Source) {
	t.Parallel()
	app := apptest.Start(t)
	app.AwaitFirstCheck()
	app.Account(apptest.Acme)
	hook := app.Source("hook", "standard")
	hook.Deliver(apptest.Payment("p", "p1", "20"))
	hook.Deliver(apptest.Message("e1", "m1", event.Sent))
	return app, hook
}

// detect returns the incidents that are open afterwards.
func detect(t *testing.T, app *apptest.App) []incident.Incident {
	t.Helper()
	_, err := incident.Detect(t.Context(), app.DB)
	require.NoError(t, err)
	open, err := incident.List(t.Context(), app.DB, incident.Filter{State: incident.Open}, query.First(query.MaxLimit))
	require.NoError(t, err)
	return open.Rows
}

func TestASecondDebitOpensOneIncidentAndIsRefundedOnce(t *testing.T) {
	app, hook := billed(t)
	ctx := t.Context()
	alerts := app.WatchAlerts()
	extra := app.PostAgain("m1")
	var people sync.WaitGroup
	for range 4 {
		people.Go(func() {
			_, err := incident.Detect(ctx, app.DB)
			assert.NoError(t, err)
		})
	}
	people.Wait()
	open := detect(t, app)
	require.Len(t, open, 1)
	assert.Equal(t, incident.SecondDebit, open[0].Kind)
	assert.Equal(t, extra, open[0].ExtraEntry)
	assert.Equal(t, 1, app.Count(`messages WHERE entry = $1`, open[0].FirstEntry))
	assert.Equal(t, []string{"incident.opened"}, alerts())
	assert.True(t, fault.Is(source.CheckResume(ctx, app.DB, hook.Name()), fault.KindConflict))
	assert.ErrorContains(t, source.Resume(ctx, app.DB, apptest.Actor, hook.Name(), "too soon"), open[0].ID.String())
	assert.Zero(t, app.Count(`audit_log WHERE action = 'source.resume'`))

	for i, messageID := range []string{"m1", "m2", "m2"} {
		assert.Equal(t, event.SourcePaused, hook.Deliver(apptest.Message(fmt.Sprint("late", i), messageID, event.Delivered)).Reason)
	}
	var refunds atomic.Int32
	for range 4 {
		people.Go(func() {
			if _, err := incident.Refund(ctx, app.DB, apptest.Actor, open[0].ID, "billed twice"); !fault.Is(err, fault.KindConflict) {
				assert.NoError(t, err)
				refunds.Add(1)
			}
		})
	}
	people.Wait()
	assert.EqualValues(t, 1, refunds.Load())
	assert.Equal(t, 1, app.Count(`entries WHERE kind = 'refund' AND linked = $1`, extra))

	require.NoError(t, source.CheckResume(ctx, app.DB, hook.Name()))
	require.NoError(t, source.Resume(ctx, app.DB, apptest.Actor, hook.Name(), "refunded"))
	app.AwaitCount(0, `holds`)
	assert.Equal(t, "19.985", app.Balance(apptest.Acme), "m1 and m2, once each")
	assert.Empty(t, detect(t, app))
	assert.Zero(t, app.Count(`sources WHERE paused`))
}

func TestASecondPaymentIsReversed(t *testing.T) {
	app, _ := billed(t)
	extra := app.PostAgain("p1")
	open := detect(t, app)
	require.Len(t, open, 1)
	closed, err := incident.Refund(t.Context(), app.DB, apptest.Actor, open[0].ID, "credited twice")
	require.NoError(t, err)
	assert.Equal(t, incident.SecondPayment, closed.Kind)
	assert.Equal(t, incident.Reversed, closed.Resolution)
	assert.Equal(t, 1, app.Count(`entries WHERE id = $1 AND kind = 'reversal' AND linked = $2`, closed.ClosingEntry, extra))
	assert.Equal(t, "19.9925", app.Balance(apptest.Acme))
	assert.Empty(t, detect(t, app))
}

func TestTwoRowsOfOneMessageAreAnIncident(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change    string
		incidents int
	}{
		"under one key":                       {`thread = stored_id('thr_other')`, 1},
		"across namespaces":                   {`namespace = 'other'`, 1},
		"another message that shares only ID": {`namespace = 'other', thread = stored_id('thr_other')`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			app, hook := billed(t)
			hook.Deliver(apptest.Message("e2", "m2", event.Sent))
			app.Exec(`ALTER TABLE messages DROP CONSTRAINT messages_key, DROP CONSTRAINT messages_across_namespaces`)
			app.Exec(`UPDATE messages SET ` + test.change + ` WHERE message_id = 'm2'`)
			app.RenameMessage("m2", "m1")
			assert.Len(t, detect(t, app), test.incidents)
			assert.Equal(t, test.incidents, app.Count(`incidents WHERE extra_entry = (SELECT max(id) FROM entries)`))
		})
	}
}

func TestAClosedIncidentStaysClosed(t *testing.T) {
	app, hook := billed(t)
	ctx := t.Context()
	app.PostAgain("m1")
	app.PostAgain("m1")
	open := detect(t, app)
	require.Len(t, open, 2)

	_, err := incident.Dismiss(ctx, app.DB, apptest.Actor, open[0].ID, " ")
	assert.True(t, fault.Is(err, fault.KindInvalid))
	dismissed, err := incident.Dismiss(ctx, app.DB, apptest.Actor, open[0].ID, "credited by hand")
	require.NoError(t, err)
	assert.Equal(t, incident.Dismissed, dismissed.Resolution)
	_, err = incident.Refund(ctx, app.DB, apptest.Actor, open[0].ID, "after all")
	assert.True(t, fault.Is(err, fault.KindConflict))

	_, err = ledger.PostRefund(ctx, app.DB, ledger.Request{Actor: apptest.Actor, Caller: "test", Key: "k"}, open[1].ExtraEntry, "from the ledger")
	require.NoError(t, err)
	refunded, err := incident.Get(ctx, app.DB, open[1].ID)
	require.NoError(t, err)
	assert.Equal(t, incident.Refunded, refunded.Resolution)
	assert.Equal(t, "from the ledger", refunded.Reason)

	require.NoError(t, source.Resume(ctx, app.DB, apptest.Actor, hook.Name(), "closed"))
	assert.Empty(t, detect(t, app))
	assert.Zero(t, app.Count(`sources WHERE paused`))
}

func TestWhatAnEarlierSystemSettledIsRefundedInBulk(t *testing.T) {
	app, hook := billed(t)
	ctx := t.Context()
	hook.Deliver(apptest.Message("e2", "m2", event.Sent))
	app.Source("twin", "standard").Deliver(apptest.Message("e2", "m2", event.Delivered))
	hook.Deliver(apptest.Message("e3", "m3", event.Sent))
	app.Exec(`INSERT INTO settled VALUES ('m1', 'hook', 'message'), ('p1', 'hook', 'payment'), ('m2', 'twin', 'message'), ('m3', 'twin', 'message')`)
	opened, err := incident.DetectSettled(ctx, app.DB)
	require.NoError(t, err)
	assert.Equal(t, 3, opened, "twin never told of m3, so its m3 is another message")

	backlogs, err := incident.Backlogs(ctx, app.DB)
	require.NoError(t, err)
	require.Len(t, backlogs, 1)
	assert.Equal(t, "-19.985", backlogs[0].Refunds.V["USD"].String())
	app.PostAgain("m3")
	require.Len(t, detect(t, app), 4)
	closed, err := incident.RefundAll(ctx, app.DB, apptest.Actor, hook.Name(), backlogs[0].Newest, "moved in")
	require.NoError(t, err)
	assert.Equal(t, 3, closed, "not the one that opened after the preview")
	assert.Equal(t, "-0.015", app.Balance(apptest.Acme))
}

func TestARefundOfTheFirstDebitRepaysOneSecondDebit(t *testing.T) {
	app, hook := billed(t)
	ctx := t.Context()
	app.PostAgain("m1")
	app.PostAgain("m1")
	open := detect(t, app)
	require.Len(t, open, 2)
	_, err := ledger.PostRefund(ctx, app.DB, ledger.Request{Actor: apptest.Actor, Caller: "finance", Key: "a"}, open[0].FirstEntry, "charged twice")
	require.NoError(t, err)
	require.Len(t, detect(t, app), 1)

	closed, err := incident.RefundAll(ctx, app.DB, apptest.Actor, hook.Name(), max(open[0].ID, open[1].ID), "the rest")
	require.NoError(t, err)
	assert.Equal(t, 1, closed)
	assert.Empty(t, detect(t, app))
	assert.Equal(t, "19.9925", app.Balance(apptest.Acme), "the message is paid for once")
}

func TestAWebhookThatCommitsDuringTheImportIsCaught(t *testing.T) {
	app, hook := billed(t)
	ctx := t.Context()
	// This lock stops the webhook after it has read the settled IDs, and before it commits.
	stall, err := app.DB.BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = stall.ExecContext(ctx, `LOCK TABLE threads IN SHARE MODE`)
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		reply, err := hook.Send(ctx, apptest.Message("e2", "m2", event.Sent))
		assert.NoError(t, err)
		assert.Equal(t, event.Accepted, reply.Outcome)
	})
	const here = `pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND `
	app.AwaitCount(1, here+`wait_event = 'relation'`)
	app.Exec(`INSERT INTO settled VALUES ('m2', 'hook', 'message')`)
	// On a pool of its own, so that its last query stays in sight.
	watcher, err := postgres.General.Open(app.Database.URL)
	require.NoError(t, err)
	defer watcher.Close()
	running.Go(func() {
		opened, err := incident.DetectSettled(ctx, watcher)
		assert.NoError(t, err)
		assert.Equal(t, 1, opened)
	})
	app.AwaitCount(1, here+`query LIKE '%virtualtransaction = ANY%'`)
	require.NoError(t, stall.Rollback())
	running.Wait()
}
