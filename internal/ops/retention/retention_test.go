package retention_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/ops/retention"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	usual   = retention.Policy{Requests: 90, Text: retention.Forever}
	erasing = retention.Policy{Requests: 90, Text: 30}
)

func start(t *testing.T) (*apptest.App, *apptest.Source) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	return app, app.Source("relay", standard.Name)
}

// after applies a policy as it would be that many days from now.
func after(t *testing.T, app *apptest.App, days int, policy retention.Policy) retention.Report {
	t.Helper()
	report, err := retention.Apply(t.Context(), app.DB, policy, time.Now().AddDate(0, 0, days).Add(2*time.Hour))
	require.NoError(t, err)
	return report
}

func saying(text string, sample provider.Sample) provider.Sample {
	sample.Text = text
	return sample
}

func TestAResendAfterItsRequestExpiredIsADuplicate(t *testing.T) {
	app, relay := start(t)
	sent, paid := apptest.Message("e1", "m1", event.Sent), apptest.Payment("e2", "p1", "10")
	first := relay.Deliver(sent)
	relay.Deliver(paid)

	require.Zero(t, after(t, app, 31, usual))
	require.Equal(t, event.Duplicate, relay.Deliver(sent).Outcome)
	require.Zero(t, after(t, app, 89, usual))
	require.Zero(t, after(t, app, 9000, retention.Policy{Requests: retention.Forever}))
	require.Equal(t, retention.Report{Requests: 3}, after(t, app, 90, usual))

	delivery, err := journal.GetDelivery(t.Context(), app.DB, first.Delivery)
	require.NoError(t, err)
	_, err = journal.RequestOf(t.Context(), app.DB, delivery)
	require.True(t, fault.Is(err, fault.KindGone))
	require.Equal(t, event.SignalEventID, relay.Deliver(sent).Signal)
	require.Equal(t, event.SignalEventID, relay.Deliver(paid).Signal)
	require.Equal(t, event.SignalMessageID, relay.Deliver(apptest.Message("e3", "m1", event.Sent)).Signal)
	require.Equal(t, 1, app.Count("messages WHERE text = 'Hello'"))
	require.Equal(t, "9.9925", app.Balance(apptest.Acme))
	app.RequireBalanced()
}

func TestARequestStaysWhileItsEventIsHeld(t *testing.T) {
	app, relay := start(t)
	stray := apptest.Message("e1", "m1", event.Sent)
	stray.Account = "late"
	require.Equal(t, event.Held, relay.Deliver(stray).Outcome)
	relay.Deliver(stray)
	relay.Deliver(apptest.Message("e2", "m2", event.Sent))

	require.Equal(t, 1, after(t, app, 90, usual).Requests)
	require.Equal(t, 2, app.Count("requests"))
	app.Account("late")
	app.AwaitCount(0, "holds")
	require.Equal(t, 2, after(t, app, 90, usual).Requests)
}

func TestRefusalsGoAfterAWeekUnlessRecovered(t *testing.T) {
	app, relay := start(t)
	forged := app.Post(sender.Tamper(relay.Signed(apptest.Message("e1", "m1", event.Sent))))
	mistyped := relay.Deliver(provider.Sample{EventID: "e2", Type: "message.sent"})
	stale := apptest.Message("e3", "m3", event.Sent)
	stale.SignedAt = time.Now().Add(-time.Hour)
	require.Equal(t, event.RejectedWindow, relay.Deliver(stale).Outcome)
	require.Equal(t, event.RejectedSignature, forged.Outcome)
	require.Equal(t, event.RejectedMalformed, mistyped.Outcome)

	key := standard.Provider{}.NewKey()
	relay.Key = key.Signing
	early := relay.Deliver(apptest.Message("e4", "m4", event.Sent))
	_, err := source.AddSecret(t.Context(), app.DB, app.Box, apptest.Actor, relay.Name(), source.Rotation{Secret: key.Verifying})
	require.NoError(t, err)
	for _, id := range []ident.Delivery{early.Delivery, forged.Delivery} {
		_, err = app.Intake.ReplayDelivery(t.Context(), apptest.Actor, id, "the secret is right now")
		require.NoError(t, err)
	}

	require.Zero(t, after(t, app, 6, usual))
	require.Equal(t, retention.Report{Requests: 3, RefusedDeliveries: 3}, after(t, app, 7, usual))
	require.Equal(t, 1, app.Count("requests WHERE id = (SELECT request FROM deliveries WHERE id = $1)", early.Delivery))
	require.Equal(t, 2, app.Count("replays JOIN deliveries ON id = delivery"))
	require.Equal(t, 4, app.Count("counters, generate_series(1, count) WHERE origin = 'provider'"))
	require.Zero(t, app.Count("refusal_budgets"))
	require.Zero(t, app.Count("committers"))
	require.Equal(t, event.Duplicate, relay.Deliver(apptest.Message("e4", "m4", event.Sent)).Outcome)
}

func TestOldTextIsErasedEverywhere(t *testing.T) {
	app, relay := start(t)
	crm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Got 90210-X") }))
	t.Cleanup(crm.Close)
	_, _, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor,
		destination.Draft{URL: crm.URL, Types: []string{"message.received"}, AllowPrivate: true})
	require.NoError(t, err)
	code := saying("Your code is 90210-X", apptest.Message("e1", "m1", event.Received))
	relay.Deliver(code)
	require.Equal(t, event.Conflict, relay.Deliver(saying("No, 90210-X again", code)).Outcome)
	stray := saying("Dismissed 90210-X", apptest.Message("e2", "m2", event.Sent))
	stray.Account = "nobody"
	require.NoError(t, journal.Dismiss(t.Context(), app.DB, apptest.Actor, relay.Deliver(stray).Event, "not ours"))
	relay.Deliver(apptest.Payment("e3", "p1", "1"))
	const picture = `[{"url": "https://media.example.test/90210-X"}]`
	app.Exec(`UPDATE messages SET attachments = $1`, picture)
	app.Exec(`UPDATE events SET facts = jsonb_set(facts::jsonb, '{message,attachments}', $1) WHERE subject_id = 'm1'`, picture)

	app.AwaitCount(1, "notifications WHERE state = 'sent'")
	require.Zero(t, after(t, app, 29, erasing))
	require.Subset(t, app.TablesWith("90210-X"), []string{"delivery_rows", "events", "messages", "notifications", "requests"})
	require.Equal(t, retention.Report{Requests: 4, Texts: 2}, after(t, app, 30, erasing))
	require.Empty(t, app.TablesWith("90210-X"))
	require.Zero(t, after(t, app, 30, erasing))

	require.Equal(t, event.SignalEventID, relay.Deliver(code).Signal)
	code.EventID = "e4"
	require.Equal(t, event.SignalMessageID, relay.Deliver(code).Signal)
	require.Equal(t, 1, app.Count("messages WHERE text = '' AND text_erased AND attachments IS NULL"))
	require.Equal(t, 1, after(t, app, 90, erasing).Notifications)
	require.Equal(t, "0.9925", app.Balance(apptest.Acme))
	app.RequireBalanced()
}

func TestTextThatComesLateIsErasedInItsTurn(t *testing.T) {
	app, relay := start(t)
	relay.Deliver(saying("", apptest.Message("e1", "m1", event.Sent)))
	require.Zero(t, after(t, app, 30, erasing).Texts)
	relay.Deliver(saying("90210-X", apptest.Message("e2", "m1", event.Delivered)))
	require.Equal(t, 1, after(t, app, 30, erasing).Texts)
	require.Empty(t, app.TablesWith("90210-X"))
}

func TestErasingChangesNoPrice(t *testing.T) {
	app, relay := start(t)
	threeSegments := strings.Repeat("90210-X ", 40)
	send := func(messageID string, status event.Status, text string) event.Outcome {
		sample := saying(text, apptest.Message(messageID+string(status), messageID, status))
		sample.Amount = nil
		return relay.Deliver(sample).Outcome
	}
	require.Equal(t, event.Held, send("held", event.Sent, threeSegments))
	require.Equal(t, event.Accepted, send("filed", event.Queued, threeSegments))
	require.Equal(t, event.Held, send("filed", event.Sent, ""))
	require.Equal(t, event.Accepted, send("slow", event.Queued, threeSegments))

	require.Equal(t, 1, after(t, app, 30, erasing).Texts)
	app.Rate(event.Outbound, event.SMS, "1", "0.01")
	app.AwaitCount(0, "holds")
	require.Equal(t, event.Accepted, send("slow", event.Sent, ""))
	require.Equal(t, 3, app.Count("entries WHERE amount = -0.03 AND segments = 3 AND NOT segments_assumed"))

	require.Equal(t, 2, after(t, app, 30, erasing).Texts)
	require.Empty(t, app.TablesWith("90210-X"))
	require.Zero(t, app.Count("erasures_put_off"))
}

func TestErasingDoesNotWaitForAMessageInUse(t *testing.T) {
	app, relay := start(t)
	relay.Deliver(apptest.Message("e1", "m1", event.Sent))
	relay.Deliver(apptest.Message("e2", "m2", event.Sent))
	require.NoError(t, postgres.InTx(t.Context(), app.DB, "testing", func(tx *postgres.Tx) error {
		_, err := tx.ExecContext(t.Context(), `UPDATE messages SET status = 'delivered' WHERE message_id = 'm1'`)
		require.Equal(t, 1, after(t, app, 30, erasing).Texts)
		return err
	}))
	require.Equal(t, 1, after(t, app, 30, erasing).Texts)
	require.Empty(t, app.TablesWith("Hello"))
}

func TestTheServerWorksThroughABacklog(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	db := pgtest.Open(t, url)
	for age, count := range map[int]int{3: 10_300, 1: 5} {
		_, err := db.Exec(`
			INSERT INTO requests SELECT (left($1, 12) || lpad(n::text, 20, '0'))::uuid, 'relay', now(), '', '', '{}', '', false FROM generate_series(1, $2) n`,
			ident.Floor[ident.Request](time.Now().AddDate(0, 0, -age)), count)
		require.NoError(t, err)
	}
	server := apptest.Serve(t, append(apptest.Env(url), "HOOKLEDGER_KEEP_REQUESTS_DAYS=2"))
	apptest.Eventually(t, "retention has run", func() bool { return strings.Contains(server.Output(), `"requests":10300`) })
	left, err := postgres.Get[int](t.Context(), db, `SELECT count(*) FROM requests`)
	require.NoError(t, err)
	require.Equal(t, 5, left)
}

func TestAWrongLimitIsRefusedInASentence(t *testing.T) {
	t.Parallel()
	for _, wrong := range []string{"0", "-1", "30d", "1.5", "99999999999"} {
		env := []string{"HOOKLEDGER_KEEP_TEXT_DAYS=" + wrong, "HOOKLEDGER_ADDR=127.0.0.1:0", "HOOKLEDGER_DATA_DIR=" + t.TempDir()}
		output, err := apptest.Command(t, env, "serve").CombinedOutput()
		require.Error(t, err)
		require.Regexp(t, `^hookledger: .*whole number of days.*HOOKLEDGER_KEEP_TEXT_DAYS.*\n$`, string(output))
	}
}

func TestAReservationsTextGoesWithItsMessagesAndItsPriceStays(t *testing.T) {
	app, relay := start(t)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	app.TopUp(apptest.Acme, "1")
	platform, text := app.Platform(), `"text": "`+strings.Repeat("private ", 30)+`"`
	carrying := func(reference string) provider.Sample {
		sample := saying("", apptest.Message(reference, reference, event.Sent))
		sample.Reservation = platform.Reserve(apptest.Acme, reference, text).ID
		return sample
	}
	relay.Deliver(carrying("settled"))
	late := carrying("expired")
	app.PassSeconds(apptest.Acme, 900)
	platform.Reserve(apptest.Acme, "open", `"text": "scheduled"`)

	after(t, app, 29, erasing)
	require.ElementsMatch(t, []string{"reservations", "messages"}, app.TablesWith("private"))
	after(t, app, 30, erasing)
	require.Empty(t, app.TablesWith("private"))
	require.Equal(t, []string{"reservations"}, app.TablesWith("scheduled"), "its message is still to come")
	require.Equal(t, late.Reservation, platform.Reserve(apptest.Acme, "expired", text).ID)
	relay.Deliver(late)
	require.Equal(t, "balance 0.96, reserved 0.01, available 0.95", app.Funds(apptest.Acme))
	app.RequireVerified()
}
