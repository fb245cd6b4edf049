package readback_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/twiliotest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const globexNumber address.Address = "+12025550199"

// desk is a server with a Twilio source that has no API key yet, and Twilio's stand-in.
type desk struct {
	*apptest.App
	t      *testing.T
	source *apptest.Source
	twilio *twiliotest.Server
}

func newDesk(t *testing.T, pageLimit int) desk {
	twilio := twiliotest.Start(t, pageLimit)
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Account("globex", globexNumber)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	app.Rate(event.Inbound, event.SMS, "", "0.005")
	return desk{app, t, app.Source("twilio", "twilio"), twilio}
}

func (d desk) setKey(key provider.APIKey) {
	_, err := source.Update(d.t.Context(), d.DB, d.Box, apptest.Actor, d.source.Name(), source.Options{APIKey: &key})
	require.NoError(d.t, err)
}

func (d desk) await(word string) (state readback.State) {
	d.t.Helper()
	apptest.Eventually(d.t, "the read-back is "+word, func() bool {
		states, err := readback.States(d.t.Context(), d.DB)
		require.NoError(d.t, err)
		state = states[d.source.Name()]
		return state.Word() == word
	})
	return state
}

func (d desk) readNow() readback.State {
	d.t.Helper()
	require.NoError(d.t, readback.RunNow(d.t.Context(), d.DB, apptest.Actor, d.source.Name(), 0))
	return d.await("idle")
}

// skipAhead lets the waits of the schedule pass.
func (d desk) skipAhead() readback.State {
	d.t.Helper()
	d.Exec(`WITH due AS (UPDATE readback_windows SET due_at = now()) UPDATE readbacks SET next_at = now(), read_at = NULL`)
	return d.await("idle")
}

func (d desk) confirm(id reconcile.ID) {
	d.t.Helper()
	d.AwaitCount(1, "bulk_actions WHERE id = $1 AND state = 'ready'", id)
	require.NoError(d.t, reconcile.PostLost(d.t.Context(), d.DB, apptest.Actor, id, false, "lost callbacks"))
	d.AwaitCount(1, "bulk_actions WHERE id = $1 AND state = 'finished'", id)
}

// sms was sent some minutes ago.
func sms(name string, segments, minutesAgo int) twiliotest.Message {
	return twiliotest.Message{
		Sid: "SM" + provider.HexID(name), Status: "delivered", From: apptest.Own, To: apptest.Outside, Segments: segments, Price: "-0.00790",
		Body: name + strings.Repeat(".", 150*(segments-1)+20*min(segments-1, 1)), Sent: time.Now().Add(time.Duration(-minutesAgo) * time.Minute),
	}
}

// callback is as Twilio sends it, with no count or text unless the message is inbound.
func callback(m twiliotest.Message, status event.Status) provider.Sample {
	sample := provider.Sample{SubjectID: m.Sid, Type: event.Type("message." + status), From: m.From, To: m.To}
	if status == event.Received {
		sample.Text, sample.Segments = m.Body, m.Segments
	}
	return sample
}

func (d desk) books() []string {
	lines, err := postgres.Select[string](d.t.Context(), d.DB, `
		WITH m AS MATERIALIZED (SELECT id, message_id, account, thread, direction, status FROM messages)
		SELECT concat_ws(' ', message_id, account, thread, direction, status, (SELECT trim_scale(sum(amount)) FROM entries WHERE message = m.id)) FROM m
		UNION ALL SELECT concat_ws(' ', id, trim_scale(balance)) FROM accounts ORDER BY 1`)
	require.NoError(d.t, err)
	return lines
}

func TestAfterReadBackAndOneConfirmationTheBooksAreThoseOfARunThatKnewEverything(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 13))
	stories := [][]event.Status{{event.Sent, event.Delivered}, {event.Delivered}, {event.Received}, {event.Queued, event.Undelivered}, {event.Queued, event.Failed}}
	var listed []twiliotest.Message
	var callbacks, counted []provider.Sample
	for i := 0; len(callbacks) < 10_000; i++ {
		message, story := sms(fmt.Sprint(i), 1, 0), stories[i%len(stories)]
		if i%3 == 0 {
			message = sms(fmt.Sprint(i), 2+random.IntN(4), 0)
		}
		if i%7 == 0 {
			message.From = globexNumber
		}
		if message.Status = string(story[len(story)-1]); story[0] == event.Received {
			message.From, message.To = message.To, message.From
		}
		for _, status := range story {
			knowing := callback(message, status)
			knowing.Segments = message.Segments
			callbacks, counted = append(callbacks, callback(message, status)), append(counted, knowing)
		}
		listed = append(listed, message)
	}
	random.Shuffle(len(callbacks), func(i, j int) { callbacks[i], callbacks[j] = callbacks[j], callbacks[i] })
	dropped, arrived := callbacks[:len(callbacks)/100], callbacks[len(callbacks)/100:]

	whole, lossy := newDesk(t, 1000), newDesk(t, 1000)
	whole.source.DeliverAll(counted)
	lossy.source.DeliverAll(arrived)
	lossy.twilio.Hold(listed...)
	lossy.setKey(lossy.twilio.APIKey())
	state := lossy.readNow()
	require.NotEqual(t, whole.Balance(apptest.Acme), lossy.Balance(apptest.Acme), "lost messages wait for finance")
	assert.Positive(t, state.Waiting)
	assert.Greater(t, state.Corrected, 1000)

	lossy.confirm(state.Reconciliation)
	require.Equal(t, whole.books(), lossy.books())
	assert.Zero(t, lossy.Count("messages WHERE text = '' OR cost IS DISTINCT FROM 0.0079"))

	entries := lossy.Count("entries")
	lossy.source.DeliverAll(dropped)
	assert.Equal(t, entries, lossy.Count("entries"), "late callbacks add nothing")
	require.Equal(t, whole.books(), lossy.books())
	assert.Zero(t, lossy.Count("deliveries WHERE outcome = 'conflict'"))
	lossy.RequireVerified()
}

func TestALatePriceIsReadAgainAndNothingElseIs(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	priced, unpriced, fresh := sms("priced", 3, 50), sms("unpriced", 2, 40), sms("fresh", 2, 0)
	unpriced.Price = ""
	d.source.DeliverAll([]provider.Sample{callback(priced, event.Sent), callback(unpriced, event.Sent)})
	d.twilio.Hold(priced, unpriced, fresh)
	d.setKey(d.twilio.APIKey())
	assert.Zero(t, d.await("idle").Waiting, "a callback of the last minutes may still come")
	assert.Equal(t, "-0.05", d.Balance(apptest.Acme))
	assert.Equal(t, 2, d.Count("messages WHERE status = 'delivered' AND text <> ''"))

	events := d.Count("events")
	d.skipAhead()
	assert.Equal(t, events, d.Count("events"), "the same again is no event")
	unpriced.Price = "-0.0158"
	d.twilio.Hold(priced, unpriced)
	d.skipAhead()
	assert.Equal(t, 1, d.Count("messages WHERE cost = 0.0158"))
	assert.Zero(t, d.Count("readback_windows WHERE starts < now() - interval '30 minutes'"))
	assert.Equal(t, "-0.05", d.Balance(apptest.Acme))
}

func TestAnOutageIsReadOverAndClosesOnceItsLostMessagesArePosted(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	d.Exec(`UPDATE sources SET created_at = now() - interval '9 days'`)
	d.setKey(d.twilio.APIKey())
	d.await("idle")
	d.Exec(`WITH stopped AS (UPDATE readbacks SET through = now() - interval '3 days') INSERT INTO outages VALUES ('gap_1', now() - interval '3 days', now() - interval '1 hour')`)
	open := func() int {
		gaps, err := outage.Open(t.Context(), d.DB)
		require.NoError(t, err)
		return len(gaps)
	}
	require.Equal(t, 1, open())

	d.twilio.Hold(sms("first", 2, 48*60))
	first := d.skipAhead()
	assert.Equal(t, []int{1, 1}, []int{first.Waiting, open()})
	d.twilio.Hold(sms("first", 2, 48*60), sms("second", 1, 3))
	assert.Equal(t, first.Reconciliation, d.skipAhead().Reconciliation, "a list does not change while finance may be reading it")
	both := d.readNow()
	assert.Equal(t, []int{2, 1}, []int{both.Waiting, d.Count("reconciliations")})

	d.confirm(both.Reconciliation)
	assert.Equal(t, "-0.03", d.Balance(apptest.Acme))
	assert.Equal(t, []int{0, 0}, []int{d.readNow().Waiting, open()})
	assert.Zero(t, d.Count("readback_findings WHERE facts IS NOT NULL"), "texts are not kept twice")
}

func TestWhatOnlyFinanceMayDecideIsListedOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	miscounted, held, earlier, odd := sms("miscounted", 3, 0), sms("held", 2, 0), sms("an earlier system's", 1, 5*60), sms("odd", 1, 0)
	held.From, odd.Segments = "+12025550177", -1
	stated := callback(miscounted, event.Sent)
	stated.Segments = 2
	d.source.Deliver(stated)
	d.source.Deliver(callback(held, event.Sent))
	d.twilio.Hold(miscounted, held, earlier, odd)
	d.setKey(d.twilio.APIKey())
	state := d.readNow()
	found, err := reconcile.Get(t.Context(), d.DB, state.Reconciliation)
	require.NoError(t, err)
	assert.Equal(t, map[reconcile.Class]int{reconcile.Differs: 1}, found.Summary.V.Counts)
	assert.Contains(t, state.OddMessage, odd.Sid+": num_segments")
	assert.Equal(t, state.Reconciliation, d.readNow().Reconciliation)
	assert.Equal(t, "-0.02", d.Balance(apptest.Acme))

	d.Account("initech", held.From)
	d.AwaitCount(0, "holds")
	assert.Equal(t, "-0.02", d.Balance("initech"), "a held message is released with its count")
}

// stillOpen is for the time up to the last reading.
func (d desk) stillOpen() (kinds []period.OpenKind) {
	items, err := period.StillOpen(d.t.Context(), d.DB, query.Window{From: time.Now().Add(-time.Hour), To: time.Now().Add(-3 * time.Minute)})
	require.NoError(d.t, err)
	for _, item := range items {
		kinds = append(kinds, item.Kind)
	}
	return kinds
}

func TestAPeriodStaysOpenForAFailedDebitAndForASourceThatIsNotRead(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	sibling, failed := d.Source("subaccount", "twilio"), sms("failed", 1, 10)
	d.Exec(`UPDATE sources SET created_at = now() - interval '2 hours'`)
	failed.Status = "failed"
	d.source.Deliver(callback(failed, event.Sent))
	d.twilio.Hold(failed)
	d.setKey(d.twilio.APIKey())
	d.await("idle")
	assert.Equal(t, []period.OpenKind{period.RowsNeedingALook}, d.stillOpen())

	debit, err := postgres.Get[ident.Entry](t.Context(), d.DB, `SELECT id FROM entries`)
	require.NoError(t, err)
	require.NoError(t, postgres.InTx(t.Context(), d.DB, "refunding", func(tx *postgres.Tx) error {
		_, err := ledger.RefundInTx(t.Context(), tx, apptest.Actor, debit, "it failed")
		return err
	}))
	assert.Empty(t, d.stillOpen())
	sibling.Deliver(callback(sms("of another account", 1, 0), event.Sent))
	assert.Equal(t, []period.OpenKind{period.NotReconciled}, d.stillOpen())
}

func TestAMessageThatCannotBeReadLeavesItsPeriodOpen(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	d.Exec(`UPDATE sources SET created_at = now() - interval '2 hours'`)
	known, odd := sms("known", 1, 10), sms("odd", 1, 10)
	odd.Segments = -1
	d.source.Deliver(callback(known, event.Delivered))
	d.twilio.Hold(known, odd)
	d.setKey(d.twilio.APIKey())
	d.await("idle")
	assert.Equal(t, []period.OpenKind{period.NotReconciled}, d.stillOpen())
}

func TestALostMessageWaitsUntilItIsPostedOrItsCallbackComes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	late, lost := sms("late", 3, 0), sms("lost", 2, 0)
	d.twilio.Hold(late, lost)
	d.setKey(d.twilio.APIKey())
	first := d.readNow()
	d.twilio.Hold()
	d.source.Deliver(callback(late, event.Delivered))
	assert.Equal(t, []int{2, 1}, []int{first.Waiting, d.skipAhead().Waiting})
	assert.Equal(t, "-0.03", d.Balance(apptest.Acme), "the count that was read corrects the debit")

	d.AwaitCount(1, "bulk_actions WHERE state = 'ready'")
	d.Exec(`UPDATE bulk_actions SET state = 'expired'`)
	const withText = "readback_findings WHERE facts -> 'message' -> 'text' IS NOT NULL"
	require.Equal(t, 1, d.Count(withText))
	require.NoError(t, readback.EraseText(t.Context(), d.DB, time.Now().Add(time.Minute)))
	assert.Zero(t, d.Count(withText))
	d.confirm(d.readNow().Reconciliation)
	assert.Equal(t, "-0.05", d.Balance(apptest.Acme))
	d.RequireVerified()
}

func TestANewKeyIsNotBlamedForTheLastOnesFailure(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	asked, replaced := make(chan struct{}), make(chan struct{})
	d.twilio.Before(func(_ http.ResponseWriter, r *http.Request) bool {
		if _, secret, _ := r.BasicAuth(); secret != twiliotest.Secret {
			close(asked)
			<-replaced
		}
		return false
	})
	mistyped := d.twilio.APIKey()
	mistyped.Secret = "mistyped"
	d.setKey(mistyped)
	<-asked
	d.setKey(d.twilio.APIKey())
	d.await("idle")
	close(replaced)
	d.AwaitCount(0, "river_job WHERE kind = 'readback' AND state = 'running'")
	assert.Zero(t, d.Count("readbacks WHERE problem <> ''"))
}

func TestReadingWaitsOutA429AndGoesOnAtItsPageAfterACrash(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	var listed []twiliotest.Message
	for i := range 8 {
		listed = append(listed, sms(fmt.Sprint(i), 2, 30+i))
		d.source.Deliver(callback(listed[i], event.Sent))
	}
	d.twilio.Hold(listed...)
	var throttledAt atomic.Pointer[time.Time]
	var firstPages atomic.Int32
	var crashed atomic.Bool
	hanging := make(chan struct{})
	d.twilio.Before(func(w http.ResponseWriter, r *http.Request) bool {
		switch page := r.URL.Query().Get("Page"); {
		case page == "" && r.URL.Query().Get("DateSent>") < time.Now().Add(-time.Hour).UTC().Format(time.RFC3339):
			firstPages.Add(1)
		case page == "1" && throttledAt.CompareAndSwap(nil, new(time.Now())):
			w.Header().Set("Retry-After", "3")
			twiliotest.Refuse(w, http.StatusTooManyRequests)
			return true
		case page == "1":
			assert.GreaterOrEqual(t, time.Since(*throttledAt.Load()), 3*time.Second)
		case page == "2" && crashed.CompareAndSwap(false, true):
			close(hanging)
			<-r.Context().Done()
			return true
		}
		return false
	})
	d.setKey(d.twilio.APIKey())
	<-hanging
	assert.Equal(t, event.Accepted, d.source.Deliver(callback(sms("live", 1, 0), event.Sent)).Outcome, "webhooks do not wait for Twilio")
	d.Stop()
	assert.Equal(t, "-0.13", d.Balance(apptest.Acme))

	d.App = apptest.Start(t, apptest.On(d.Server.URL))
	d.Exec(`UPDATE readbacks SET next_at = now()`)
	d.await("idle")
	assert.Equal(t, "-0.17", d.Balance(apptest.Acme))
	assert.EqualValues(t, 1, firstPages.Load())
}

func TestABadKeyOrASilentTwilioIsShownAndAlerted(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(desk, *provider.APIKey){
		"refused the API key (401)": func(_ desk, key *provider.APIKey) { key.Secret = "mistyped" },
		"secret has characters":     func(_ desk, key *provider.APIKey) { key.Secret = "half of-it" },
		"no such account":           func(_ desk, key *provider.APIKey) { key.Account = "AC2" },
		"answered 503":              func(d desk, _ *provider.APIKey) { d.answer(http.StatusServiceUnavailable, "") },
		"answered 302":              func(d desk, _ *provider.APIKey) { d.answer(http.StatusFound, "") },
		"not Twilio's list":         func(d desk, _ *provider.APIKey) { d.answer(http.StatusOK, "{}") },
		"could not be read":         func(d desk, _ *provider.APIKey) { d.answer(http.StatusOK, "<html>") },
		"did not answer": func(d desk, _ *provider.APIKey) {
			d.twilio.Before(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, 10)
			pager := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			t.Cleanup(pager.Close)
			_, _, err := destination.Create(t.Context(), d.DB, d.Box, apptest.Actor, destination.Draft{URL: pager.URL, Types: []string{"source.readback_failing"}, AllowPrivate: true})
			require.NoError(t, err)
			key := d.twilio.APIKey()
			spoil(d, &key)
			d.setKey(key)
			assert.Contains(t, d.await("failing").Problem, cause)
			d.AwaitCount(1, "readbacks WHERE alarming")
			for range 2 {
				require.NoError(t, destination.Watch(t.Context(), d.DB))
			}
			assert.Equal(t, 1, d.Count("notifications"))

			d.twilio.Before(nil)
			d.setKey(d.twilio.APIKey())
			d.await("idle")
		})
	}
}

func (d desk) answer(status int, body string) {
	d.twilio.Before(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Location", d.twilio.URL+"/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	})
}

func TestASourceWhoseDebitsStayAssumedIsNotReady(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	message := sms("m", 1, 5)
	d.Smoke(d.source.Name())
	report := func() readiness.Report {
		found, err := readiness.Of(t.Context(), d.DB, d.PublicURL, d.source.Name())
		require.NoError(t, err)
		return found
	}
	d.source.Deliver(callback(message, event.Sent))
	_, err := d.Intake.ReplayEvent(t.Context(), apptest.Actor, report().Replayable, "readiness")
	require.NoError(t, err)
	require.False(t, report().Ready())
	assert.Contains(t, report().Answers[6].Proofs[0].Text, "API key")

	wrong := d.twilio.APIKey()
	wrong.Secret = "mistyped"
	d.setKey(wrong)
	d.await("failing")
	require.False(t, report().Ready())

	d.twilio.Hold(message)
	d.setKey(d.twilio.APIKey())
	d.await("idle")
	require.NoError(t, source.RemoveAPIKey(t.Context(), d.DB, apptest.Actor, d.source.Name()))
	assert.True(t, report().Ready(), "the count is confirmed, though it moved no money")
}

func TestReadingBackLeavesAQuoteAloneAndBillsALostLinkedMessageByItsOwn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 10)
	d.TopUp("globex", "1")
	platform := d.Platform()
	counted, uncounted, lost := sms("counted", 3, 30), sms("uncounted", 3, 30), sms("lost", 3, 30)
	for ask, m := range map[string]twiliotest.Message{`"segments": 2`: counted, `"from": ""`: uncounted} {
		sent := callback(m, event.Delivered)
		sent.Reservation = platform.Reserve("globex", m.Sid, ask).ID
		d.source.Deliver(sent)
	}
	platform.Link(platform.Reserve("globex", "lost", `"segments": 4`).ID, d.source.Name(), lost.Sid)
	d.twilio.Hold(counted, uncounted, lost)
	d.setKey(d.twilio.APIKey())
	state := d.readNow()
	require.Equal(t, "balance 0.97, reserved 0.04, available 0.93", d.Funds("globex"))
	require.Equal(t, 2, d.Count("messages WHERE other_amount = 0.03"))
	d.confirm(state.Reconciliation)
	require.Equal(t, "balance 0.93, reserved 0.00, available 0.93", d.Funds("globex"))
	require.Equal(t, "0.00", d.Balance(apptest.Acme))
	d.RequireVerified()
}
