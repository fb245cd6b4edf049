package destination_test

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func post(t *testing.T, app *apptest.App, to ident.Account, then error, amounts ...string) {
	t.Helper()
	err := postgres.InTx(t.Context(), app.DB, "testing", func(tx *postgres.Tx) error {
		locked, err := ledger.Lock(t.Context(), tx, to)
		require.NoError(t, err)
		var entries []*ledger.Entry
		for _, amount := range amounts {
			entries = append(entries, &ledger.Entry{Account: to, Kind: ledger.Adjustment, Amount: money.Must(amount), Reason: "a staff note", Actor: "clerk"})
		}
		require.NoError(t, ledger.Post(t.Context(), tx, locked, entries...))
		return then
	})
	require.ErrorIs(t, err, then)
}

func TestDuplicatesAndReplaysQueueNothing(t *testing.T) {
	t.Parallel()
	app, gateway := start(t)
	gateway.Deliver(apptest.Payment("p", "p", "20"))
	crm := listen(t, app, destination.Draft{Account: "acme"})

	first := gateway.Deliver(apptest.Message("e1", "in", event.Received))
	gateway.Deliver(apptest.Message("e2", "out", event.Delivered))
	want := []outbox.Type{outbox.MessageReceived, outbox.LedgerPosted, outbox.MessageStatus, outbox.LedgerPosted}
	require.Equal(t, want, queued(t, app, crm))

	require.Equal(t, event.Duplicate, gateway.Deliver(apptest.Message("e1", "in", event.Received)).Outcome)
	require.Equal(t, event.Duplicate, gateway.Deliver(apptest.Message("e3", "in", event.Received)).Outcome)
	require.Equal(t, event.Accepted, gateway.Deliver(apptest.Message("late", "out", event.Sent)).Outcome)
	_, err := app.Intake.ReplayEvent(t.Context(), apptest.Actor, first.Event, "to see")
	require.NoError(t, err)
	require.Equal(t, want, queued(t, app, crm))

	read := gateway.Deliver(apptest.Message("e4", "out", event.Read))
	told, err := destination.OfEvent(t.Context(), app.DB, read.Event)
	require.NoError(t, err)
	require.Len(t, told, 1)
	require.Contains(t, string(told[0].Data), `"status":"read"`)
	require.Contains(t, string(told[0].Data), read.Event)
}

func TestOnlySubscribersHearAndOnlyOfWhatCommitted(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	app.Account("other")
	app.Exec(`INSERT INTO accounts (id, name, currency, sandbox) VALUES ('sandbox', '', 'USD', true)`)
	own, others := listen(t, app, destination.Draft{Account: "acme"}), listen(t, app, destination.Draft{Account: "other"})
	staff, bot := listen(t, app, destination.Draft{}), listen(t, app, destination.Draft{Types: []string{"message.received"}})
	off := listen(t, app, destination.Draft{})
	require.NoError(t, destination.Disable(t.Context(), app.DB, apptest.Actor, off.ID, "retired"))

	post(t, app, apptest.Acme, nil, "5")
	post(t, app, apptest.Acme, errors.New("rolled back"), "6")
	post(t, app, "sandbox", nil, "7")
	for _, hears := range []*receiver{own, staff} {
		require.Equal(t, []outbox.Type{outbox.LedgerPosted}, queued(t, app, hears))
	}
	for _, deaf := range []*receiver{others, bot, off} {
		require.Empty(t, queued(t, app, deaf))
	}
}

func TestCustomersGetAnAllowListAndStaffBothIDs(t *testing.T) {
	t.Parallel()
	app, gateway := start(t)
	customer, staff := listen(t, app, destination.Draft{Account: "acme"}), listen(t, app, destination.Draft{})
	gateway.Deliver(apptest.Payment("carrier-topup", "carrier-payment", "20"))
	reply := gateway.Deliver(apptest.Message("carrier-event", "carrier-message", event.Received))
	post(t, app, apptest.Acme, nil, "-50")

	allowed := map[outbox.Type][]string{
		outbox.MessageReceived: {
			"id", "account", "event", "thread", "direction", "channel", "from", "to", "status", "failure_reason", "text", "text_erased", "attachments", "entry",
			"reservation", "reference", "occurred_at",
		},
		outbox.LedgerPosted: {"id", "account", "kind", "description", "amount", "currency", "balance_after", "event", "message", "linked", "segments", "posted_at"},
		outbox.LowBalance:   {"account", "currency", "balance", "low_balance", "entry", "event"},
		outbox.Exhausted:    {"account", "currency", "balance", "credit_limit", "reserved", "available"},
	}
	for _, got := range customer.await(6) {
		require.ElementsMatch(t, allowed[got.Type], slices.Collect(maps.Keys(got.Data)), got.Type)
		require.NotRegexp(t, "carrier|gateway|standard|staff note|clerk", string(got.body))
		require.WithinDuration(t, time.Now(), got.Timestamp, time.Hour)
	}
	var told []string
	for _, got := range staff.await(6) {
		if got.Data["event"] == reply.Event.String() {
			require.Subset(t, got.Data, map[string]any{"source": "gateway", "provider_event_id": "carrier-event", "message_id": "carrier-message"})
		}
		for _, field := range []string{"message_id", "payment_id", "reason"} {
			if value, _ := got.Data[field].(string); value != "" {
				told = append(told, field+"="+value)
			}
		}
	}
	require.ElementsMatch(t, []string{"message_id=carrier-message", "message_id=carrier-message", "payment_id=carrier-payment", "reason=a staff note"}, told)
}

func TestAttachmentsAndErrorCodesAreForStaffOnly(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	customer, staff := listen(t, app, destination.Draft{Account: "acme"}), listen(t, app, destination.Draft{})
	message := inbox.Message{ID: "msg_1", Account: apptest.Acme, Direction: event.Outbound, ErrorCode: "carrier-30007"}
	message.Attachments.V = []event.Attachment{{URL: "https://carrier.example/1", MediaID: "carrier-1", ContentType: "image/png"}}
	require.NoError(t, postgres.InTx(t.Context(), app.DB, "testing", func(tx *postgres.Tx) error {
		locked, err := ledger.Lock(t.Context(), tx, apptest.Acme)
		require.NoError(t, err)
		return inbox.Save(t.Context(), tx, inbox.Changes{News: []inbox.News{{Message: message}}}, locked.Subscribers)
	}))
	require.Contains(t, string(customer.await(1)[0].body), `"attachments":[{"content_type":"image/png"}]`)
	require.NotContains(t, string(customer.await(1)[0].body), "carrier")
	require.Contains(t, string(staff.await(1)[0].body), "https://carrier.example/1")
	require.Equal(t, "carrier-30007", staff.await(1)[0].Data["error_code"])
}

func TestEachCrossingIsToldOnce(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	post(t, app, apptest.Acme, nil, "10")
	_, err := account.Edit(t.Context(), app.DB, apptest.Actor, apptest.Acme, account.Changes{LowBalance: new("5")})
	require.NoError(t, err)
	crm := listen(t, app, destination.Draft{Account: "acme", Types: []string{"account.low_balance", "account.recovered"}})

	post(t, app, apptest.Acme, nil, "-5")
	require.Empty(t, queued(t, app, crm), "the threshold itself is not low")
	post(t, app, apptest.Acme, nil, "-0.01", "-9", "1")
	post(t, app, apptest.Acme, nil, "8.01", "1", "-2")
	require.Equal(t, []outbox.Type{outbox.LowBalance, outbox.BalanceRecovered, outbox.LowBalance}, queued(t, app, crm))
	var balances []any
	for _, got := range crm.await(3) {
		balances = append(balances, got.Data["balance"])
	}
	require.ElementsMatch(t, []any{"4.99", "5.00", "4.00"}, balances)
}

func TestABalanceThatWasNeverAboveItsThresholdIsToldOnceItFalls(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	setThreshold := func(amount string) {
		_, err := account.Edit(t.Context(), app.DB, apptest.Actor, apptest.Acme, account.Changes{LowBalance: &amount})
		require.NoError(t, err)
	}
	setThreshold("10")
	crm := listen(t, app, destination.Draft{Account: "acme", Types: []string{"account.low_balance", "account.recovered"}})
	post(t, app, apptest.Acme, nil, "5", "-3")
	post(t, app, apptest.Acme, nil, "-3")
	require.Equal(t, []outbox.Type{outbox.LowBalance}, queued(t, app, crm))

	post(t, app, apptest.Acme, nil, "21")
	setThreshold("50")
	post(t, app, apptest.Acme, nil, "-1", "-1")
	require.Equal(t, []outbox.Type{outbox.LowBalance, outbox.BalanceRecovered, outbox.LowBalance}, queued(t, app, crm), "also after the threshold was raised")
}

func TestRetentionErasesTextAndSparesWhatWaits(t *testing.T) {
	t.Parallel()
	app, gateway := start(t)
	crm := listen(t, app, destination.Draft{Account: "acme", Types: []string{"message.received"}})
	for i := range 3 {
		gateway.Deliver(apptest.Message(strconv.Itoa(i), strconv.Itoa(i), event.Received))
	}
	app.AwaitCount(3, `notifications WHERE state = 'sent'`)
	app.Stop()
	app.Exec(`UPDATE notifications SET state = 'waiting', attempts = '[{"reply": "Hello"}]' WHERE id = $1`, outbox.NotificationID(crm.heard()[0].id))
	waiting, err := destination.TotalBacklog(t.Context(), app.DB)
	require.NoError(t, err)
	require.Equal(t, 1, waiting.Waiting)
	require.NotNil(t, waiting.Oldest)

	counted := func(count int, err error) int {
		require.NoError(t, err)
		return count
	}
	earlier, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	require.Zero(t, counted(destination.EraseText(t.Context(), app.DB, earlier)))
	require.Zero(t, counted(destination.Prune(t.Context(), app.DB, earlier)))
	require.Equal(t, 3, counted(destination.EraseText(t.Context(), app.DB, later)))
	require.Zero(t, app.Count(`notifications n WHERE n::text LIKE '%Hello%' OR data->>'text_erased' <> 'true'`))
	require.Equal(t, 2, counted(destination.Prune(t.Context(), app.DB, later)))
	require.Equal(t, 1, app.Count(`notifications WHERE state = 'waiting'`))
}
