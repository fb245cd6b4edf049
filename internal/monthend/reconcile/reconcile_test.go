package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/movein"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func (d desk) books() []string {
	lines, err := postgres.Select[string](d.t.Context(), d.DB, `
		WITH m AS MATERIALIZED (SELECT id, message_id, account, thread, direction, status FROM messages)
		SELECT concat_ws(' ', m.message_id, m.account, m.thread, m.direction, m.status, e.kind, e.amount)
		FROM m FULL JOIN entries e ON e.message = m.id
		UNION ALL SELECT concat_ws(' ', id, balance) FROM accounts ORDER BY 1`)
	require.NoError(d.t, err)
	return lines
}

func TestDroppingOnePercentAndReconcilingGivesTheSameBooks(t *testing.T) {
	t.Parallel()
	const globexNumber address.Address = "+12025550199"
	random := rand.New(rand.NewPCG(1, 2))
	stories := [][]event.Status{{event.Received}, {event.Delivered}, {event.Sent, event.Delivered}, {event.Queued, event.Undelivered}, {event.Queued, event.Failed}}
	var webhooks []provider.Sample
	var log []string
	for message := 0; len(webhooks) < 10_000; message++ {
		story := stories[message%len(stories)]
		for _, status := range story {
			sample := callback(fmt.Sprint(message), status)
			if message%3 == 0 && status != event.Received {
				sample.From = globexNumber
			}
			webhooks = append(webhooks, sample)
		}
		log = append(log, logRow(webhooks[len(webhooks)-1], 1))
	}
	random.Shuffle(len(webhooks), func(i, j int) { webhooks[i], webhooks[j] = webhooks[j], webhooks[i] })
	dropped, arrived := webhooks[:100], webhooks[100:]

	whole, lossy := newDesk(t), newDesk(t)
	whole.Account("globex", globexNumber)
	lossy.Account("globex", globexNumber)
	whole.twilio.DeliverAll(webhooks)
	lossy.twilio.DeliverAll(arrived)
	require.NotEqual(t, whole.Balance(apptest.Acme), lossy.Balance(apptest.Acme))

	previewed := lossy.compare(log...)
	assert.Equal(t, len(log), previewed.Lost()+previewed.Summary.V.Counts[reconcile.Matched])
	assert.Equal(t, results(previewed), results(lossy.post(previewed.ID)))
	assert.Equal(t, whole.Balance(apptest.Acme), lossy.Balance(apptest.Acme))

	lossy.twilio.DeliverAll(dropped)
	require.Equal(t, whole.books(), lossy.books())
	lossy.RequireBalanced()
}

func TestEachRowFindsItsClass(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	_, err := movein.Import(t.Context(), d.DB, apptest.Actor, movein.Settled, strings.NewReader("source,message_id\ntwilio,"+sid("old")))
	require.NoError(t, err)
	held, early := callback("held", event.Sent), callback("early", event.Sent)
	held.From, early.OccurredAt = "+12025550177", time.Now().Add(-2*time.Hour)
	for _, sample := range []provider.Sample{
		callback("plain", event.Sent), callback("long", event.Sent), callback("unlogged", event.Sent), callback("queued", event.Queued), held, early,
	} {
		d.twilio.Deliver(sample)
	}
	delivered := func(name string, segments int) string { return logRow(callback(name, event.Delivered), segments) }
	found := d.compare(
		logRow(callback("plain", event.Sent), 1), delivered("plain", 1), delivered("long", 3), delivered("queued", 1), delivered("lost", 2),
		delivered("old", 1), logRow(held, 1), logRow(early, 1), logRow(callback("failed", event.Failed), 0),
	)

	for class, want := range map[reconcile.Class][]string{
		reconcile.Matched:     {sid("plain"), sid("old") + "settled"},
		reconcile.Lost:        {sid("queued") + "never_billed", sid("lost"), sid("failed")},
		reconcile.NotInLog:    {sid("unlogged")},
		reconcile.ListedTwice: {sid("plain")},
		reconcile.Differs:     {sid("long") + "segments", sid("held") + "held"},
	} {
		var got []string
		for page := query.First(2); len(got) == 0 || page.Cursor != ""; {
			list, err := reconcile.Rows(t.Context(), d.DB, found.ID, class, page)
			require.NoError(t, err)
			require.NotEmpty(t, list.Rows, class)
			for _, row := range list.Rows {
				got = append(got, row.MessageID+string(row.Note))
			}
			page.Cursor = list.Next
		}
		assert.Equal(t, want, got, class)
		assert.Len(t, want, found.Summary.V.Counts[class], class)
	}
	assert.Equal(t, 1, found.Summary.V.OutsideWindow)
	assert.Equal(t, "0.036", found.Summary.V.Totals["USD"].String())
	assert.Equal(t, []string{"debited 2 -0.03", "filed 1 0.00"}, results(found))
	assert.Equal(t, "-0.04", d.Balance(apptest.Acme), "a preview moves nothing")
}

func TestLostMessagesArePostedOnceWhateverElseHappens(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	stranger := callback("stranger", event.Sent)
	stranger.From = "+12025550177"
	log := []string{
		logRow(callback("out", event.Delivered), 2), logRow(callback("in", event.Received), 1),
		logRow(callback("meanwhile", event.Sent), 1), logRow(stranger, 1),
	}
	first, second := d.compare(log...), d.compare(log...)
	d.twilio.Deliver(callback("meanwhile", event.Sent))

	// The worker fails between intake's writes and its own.
	d.Exec(`ALTER TABLE bulk_items ADD CONSTRAINT broken CHECK (subject IS NOT NULL)`)
	require.NoError(t, reconcile.PostLost(t.Context(), d.DB, apptest.Actor, first.ID, false, "lost in an outage"))
	d.AwaitCount(1, "bulk_actions WHERE problem <> ''")
	assert.Equal(t, 1, d.Count("messages"), "a step that fails leaves nothing")
	d.Exec(`ALTER TABLE bulk_items DROP CONSTRAINT broken`)
	want := []string{"debited 2 -0.025", "known 1 0.00", "unknown_account 1 0.00"}
	assert.Equal(t, want, results(d.await(first.ID)))
	assert.Zero(t, d.Count("bulk_items WHERE action = $1 AND subject IS NOT NULL", first.ID), "texts are not kept twice")
	assert.Equal(t, want, results(d.post(first.ID)))

	assert.Equal(t, want, results(d.post(first.ID)))
	assert.Equal(t, []string{"known 3 0.00", "unknown_account 1 0.00"}, results(d.post(second.ID)))
	d.twilio.DeliverAll([]provider.Sample{callback("out", event.Delivered), callback("out", event.Queued), callback("out", event.Sent), callback("in", event.Received)})
	d.Account("globex", stranger.From)
	d.AwaitCount(0, "holds")
	assert.Equal(t, []string{"-0.035", "-0.01"}, []string{d.Balance(apptest.Acme), d.Balance("globex")})
	assert.Equal(t, 4, d.Count("messages"))
	assert.Zero(t, d.compare(log...).Lost())
	d.RequireBalanced()
}

func TestDestinationsHearOfLostMessagesOnlyIfAsked(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	responder := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(responder.Close)
	_, _, err := destination.Create(t.Context(), d.DB, d.Box, apptest.Actor,
		destination.Draft{Name: "responder", URL: responder.URL, Types: []string{"message.received"}, AllowPrivate: true})
	require.NoError(t, err)

	d.post(d.compare(logRow(callback("quiet", event.Received), 1)).ID)
	d.twilio.Deliver(callback("quiet", event.Received))
	assert.Zero(t, d.Count("notifications"))

	told := d.compare(logRow(callback("told", event.Received), 1))
	require.NoError(t, reconcile.PostLost(t.Context(), d.DB, apptest.Actor, told.ID, true, "they wait for an answer"))
	d.await(told.ID)
	assert.Equal(t, 1, d.Count("notifications"))
}

func TestAnotherProvidersLogIsReadByPickedColumns(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	carrier := d.Source("carrier", standard.Name, func(draft *source.Draft) { draft.Pricing = string(event.PricingRates) })
	carrier.Deliver(apptest.Message("e1", "m1", event.Sent))
	request := reconcile.Request{Source: carrier.Source, Window: aroundNow()}
	picked := map[string]string{
		"column_message_id": "Ref", "column_time": "Wann", "column_from": "Von", "column_to": "An", "column_direction": "Richtung",
		"column_cost": "Betrag", "log_currency": "usd",
	}
	require.NoError(t, request.Pick(func(field string) string { return picked[field] }))
	row := ";" + time.Now().UTC().Format("02.01.2006 15:04") + ";+12025550100;+12025550101;MT;0,0080;kaputt\n"
	found := d.compareAs(request, "Ref;Wann;Von;An;Richtung;Betrag;Status\nm1"+row+"m2"+row)
	assert.Equal(t, map[reconcile.Class]int{reconcile.Differs: 1, reconcile.Lost: 1}, found.Summary.V.Counts)
	assert.Equal(t, []string{"debited 1 -0.01"}, results(d.post(found.ID)))
	assert.Equal(t, 1, d.Count("messages WHERE message_id = 'm2' AND cost = 0.008"))
}

func TestAnOldPreviewForgetsItsTextsAndCannotBePosted(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	stale, fresh := d.compare(logRow(callback("a", event.Sent), 1)), d.compare(logRow(callback("b", event.Sent), 1))
	d.Exec(`UPDATE bulk_actions SET previewed_at = now() - interval '8 days' WHERE id = $1`, stale.ID)
	require.NoError(t, reconcile.LostMessages.Expire(t.Context(), d.DB))
	assert.Equal(t, 1, d.Count("bulk_items WHERE subject IS NOT NULL"))
	assert.True(t, fault.Is(reconcile.PostLost(t.Context(), d.DB, apptest.Actor, stale.ID, false, "late"), fault.KindGone))
	assert.Equal(t, []string{"debited 1 -0.01"}, results(d.post(fresh.ID)))
}

func TestALostMessageIsPostedAsPreviewedOrPassedOver(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const moving address.Address = "+12025550188"
	d.Account("before", moving)
	d.Account("after")
	dearer, moved, mended := callback("dearer", event.Sent), callback("moved", event.Sent), callback("mended", event.Sent)
	dearer.To, moved.From, mended.From = "+447700900123", moving, "+12025550177"
	log := []string{logRow(callback("same", event.Sent), 1), logRow(dearer, 1), logRow(moved, 1), logRow(mended, 1)}
	previewed := d.compare(log...)
	require.Equal(t, []string{"debited 3 -0.03", "unknown_account 1 0.00"}, results(previewed))

	d.Rate(event.Outbound, event.SMS, "44", "0.5")
	_, err := account.MoveNumber(t.Context(), d.DB, apptest.Actor, string(moving), "after", time.Now().Add(-time.Hour))
	require.NoError(t, err)
	d.Account("globex", mended.From)
	assert.Equal(t, []string{"debited 1 -0.01", "changed 3 0.00"}, results(d.post(previewed.ID)))
	assert.Equal(t, []int{1, 1, 1}, []int{d.Count("entries"), d.Count("events"), d.Count("deliveries")}, "what is passed over leaves no trace")
	assert.Zero(t, d.Count("reconciliations r WHERE "+reconcile.NothingLeft), "and so closes no outage")

	again := d.compare(log...)
	assert.Equal(t, []string{"debited 3 -0.52"}, results(d.post(again.ID)))
	assert.Equal(t, 1, d.Count("reconciliations r WHERE "+reconcile.NothingLeft))
	d.RequireBalanced()
}

func TestLostMessagesWithLongTextsTakeSeveralSteps(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	var log []string
	for i := range 30 {
		log = append(log, strings.Replace(logRow(callback(fmt.Sprint(i), event.Sent), 1), "Hello", strings.Repeat("a", 100<<10), 1))
	}
	assert.Equal(t, []string{"debited 30 -0.30"}, results(d.post(d.compare(log...).ID)))
	assert.Equal(t, 2, d.Count("(SELECT DISTINCT received_at FROM deliveries) steps"))
}
