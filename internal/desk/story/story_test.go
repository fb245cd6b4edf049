package story_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func tell(t *testing.T, app *apptest.App, id ident.Event) story.Event {
	t.Helper()
	found, err := story.OfEvent(t.Context(), app.DB, id, query.First(3))
	require.NoError(t, err)
	return found
}

func TestAnEventsAnswerCountsEachCauseApart(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from, sample := app.Source("main", "standard"), apptest.Message("e1", "m1", event.Sent)
	app.Post(sender.Tamper(from.Signed(sample)))
	id := from.Deliver(sample).Event
	require.Equal(t, "Arrived once. Debited once. Filed once.", tell(t, app, id).Answer().String())

	from.Deliver(sample)
	from.Deliver(sample)
	sample.Text = "Other"
	from.Deliver(sample)
	_, err := app.Intake.ReplayEvent(t.Context(), apptest.Actor, id, "checking")
	require.NoError(t, err)
	found := tell(t, app, id)
	require.Equal(t, "Arrived 3 times. Debited once. Filed once. Replayed once by staff.", found.Answer().Counts)
	require.Equal(t, story.Arrivals{Sent: 3, Duplicates: 2, Replays: 1}, found.Arrivals)
	require.Equal(t, "checking", found.LastReplay().Reason)
	require.Len(t, found.Claims, 1)
	rest, err := story.OfEvent(t.Context(), app.DB, id, query.Page{Limit: 3, Cursor: found.Deliveries.Next})
	require.NoError(t, err)
	require.Len(t, rest.Deliveries.Rows, 2)

	later := tell(t, app, from.Deliver(apptest.Message("e2", "m1", event.Delivered)).Event)
	require.Equal(t, found.Entry.ID, later.Entry.ID)
	message, err := story.OfMessage(t.Context(), app.DB, later.Message.ID, query.First(20))
	require.NoError(t, err)
	require.Equal(t, "Arrived 4 times, as 2 events. Debited once. Filed once. Replayed once by staff.", message.Answer().Counts)

	// The earlier system turns out to have charged it too, so the customer must not be told "once".
	app.Exec(`INSERT INTO settled (subject_id, namespace, kind) VALUES ('m1', 'main', 'message')`)
	_, err = incident.DetectSettled(t.Context(), app.DB)
	require.NoError(t, err)
	require.NotEmpty(t, tell(t, app, id).Incidents)
	require.NotContains(t, tell(t, app, id).Ticket(), "charged once")

	// The answer is counted, not assumed: without the constraint, a second debit shows.
	app.Exec(`DROP INDEX entries_one_debit_per_message`)
	app.Exec(`INSERT INTO entries SELECT copied.* FROM entries, json_populate_record(entries, json_build_object('id', gen_random_uuid(), 'posted_at', now())) copied`)
	require.Contains(t, tell(t, app, id).Answer().String(), "Debited twice.")

	require.Nil(t, found.Unreplayable)
	app.Exec(`DELETE FROM requests`)
	require.Equal(t, fault.KindGone, tell(t, app, id).Unreplayable.Kind)
}

func TestAnswersWithoutADebit(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from := app.Source("main", "standard")
	require.Equal(t, "Arrived once. Not debited. Filed once.", tell(t, app, from.Deliver(apptest.Message("e1", "m1", event.Queued)).Event).Answer().String())
	require.Equal(t, "Arrived once. Credited once.", tell(t, app, from.Deliver(apptest.Payment("e2", "p1", "5")).Event).Answer().String())

	unrated := apptest.Message("e3", "m1", event.Sent)
	unrated.Amount = nil
	id := from.Deliver(unrated).Event
	held := tell(t, app, id)
	require.Equal(t, "Held", held.Answer().Findings[0].Badge)
	require.Equal(t, event.NoRate, held.Hold.Reason)
	require.Equal(t, apptest.Acme, held.Payer.ID)
	message, err := story.OfMessage(t.Context(), app.DB, held.Message.ID, query.First(20))
	require.NoError(t, err)
	require.Len(t, message.Events, 2)

	require.NoError(t, journal.Dismiss(t.Context(), app.DB, apptest.Actor, id, "a staff note"))
	require.Equal(t, "Dismissed: the event “sent”. The reason: “a staff note”. Arrived once. Not debited. Filed once.", tell(t, app, id).Answer().String())
	require.NotContains(t, tell(t, app, id).Ticket(), "staff note")
}

func TestATicketIsWhiteLabelled(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "1", "0.02")
	sample := apptest.Message("e1", "m1", event.Undelivered)
	sample.Amount = new(money.Must("0.0041"))
	id := app.Source("carrier-one", "telnyx").Deliver(sample).Event
	app.Exec(`UPDATE messages SET error_code = 'code-40008'`)
	refund, err := ledger.PostRefund(t.Context(), app.DB, ledger.Request{Actor: "desk@example.test", Caller: "desk", Key: "k"}, tell(t, app, id).Entry.ID, "a staff note")
	require.NoError(t, err)

	found := tell(t, app, id)
	require.Equal(t, "It was sent, but did not reach the recipient. Arrived once. Debited once. Refunded. Filed once.", found.Answer().String())
	message, err := story.OfMessage(t.Context(), app.DB, found.Message.ID, query.First(1))
	require.NoError(t, err)
	for _, ticket := range []string{found.Ticket(), message.Ticket()} {
		for _, shown := range []string{found.Message.ID.String(), "Charge: USD 0.02 at", found.Entry.ID.String(), refund.ID.String(), "charged once, refunded"} {
			require.Contains(t, ticket, shown)
		}
		for _, hidden := range []string{
			"telnyx", "carrier-one", found.Event.ProviderEventID, found.Message.MessageID, "code-40008", found.Message.Cost.String(), "staff note", "desk@",
		} {
			require.NotContains(t, ticket, hidden)
		}
	}
}

func TestRefusalsThatClaimAMessageAreCountedByWhetherTheyAreOpen(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from := app.Source("main", "standard")
	for _, claimed := range []string{"e1", "e2", "e3", "e1", "e4"} {
		app.Post(sender.Tamper(from.Signed(apptest.Message(claimed, "m1", event.Sent))))
	}
	app.Post(sender.Tamper(from.Signed(apptest.Message("e5", "m2", event.Sent))))
	filed := tell(t, app, from.Deliver(apptest.Message("e1", "m1", event.Sent)).Event).Message.ID

	message, err := story.OfMessage(t.Context(), app.DB, filed, query.First(1))
	require.NoError(t, err)
	var found []string
	for _, rejection := range message.Rejections {
		found = append(found, fmt.Sprint(rejection.ProviderEventID, " ", rejection.Count, " ", rejection.Open))
	}
	require.Equal(t, []string{"e4 3 true", "e1 2 false"}, found)
}
