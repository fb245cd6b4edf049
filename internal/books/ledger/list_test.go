package ledger_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func TestAMessageThatFailedInPartIsListedAsFailed(t *testing.T) {
	b := openBooks(t)
	for id, statuses := range map[string][]event.Status{
		"failed first": {event.Undelivered, event.Delivered}, "failed last": {event.Delivered, event.Undelivered}, "whole": {event.Sent, event.Delivered},
	} {
		for _, status := range statuses {
			b.send(id, status)
		}
	}
	var listed []string
	for _, row := range b.list("view=debited_but_failed") {
		listed = append(listed, row.MessageID)
	}
	assert.ElementsMatch(t, []string{"failed first", "failed last"}, listed)
	assert.Len(t, b.list("view=debited_but_failed&message_id=failed last"), 1)
}

func TestFilters(t *testing.T) {
	b := openBooks(t)
	b.Rate(event.Outbound, event.SMS, "1", "0.01")
	b.sandbox()
	b.source.Deliver(apptest.Payment("paid", "p1", "10"))
	b.source.Deliver(apptest.Payment("paid-again", "p1", "10"))
	queued := b.send("failed", event.Queued)
	failed := b.debit("failed")
	b.send("failed", event.Failed)
	differs := b.debit("differs")
	b.send("differs", event.Delivered, func(s *provider.Sample) { s.Amount = new(money.Must("0.02")) })
	b.send("assumed", event.Sent, func(s *provider.Sample) { s.Amount, s.Text = nil, "" })
	_, err := ledger.PostRefund(t.Context(), b.DB, fresh(), failed.ID, "never arrived")
	require.NoError(t, err)

	const topUp, refund = "topup p1", "refund failed"
	at := differs.PostedAt.Format(time.RFC3339Nano)
	for parameters, want := range map[string][]string{
		"":                                       {refund, "debit assumed", "debit differs", "debit failed", topUp},
		"event=failed:sent":                      {refund, "debit failed"},
		"event=" + queued.String():               {refund, "debit failed"},
		"event=differs:delivered":                {"debit differs"},
		"event=paid-again":                       {topUp},
		"event=failed:sent&message_id=differs":   nil,
		"event=unknown":                          nil,
		"message_id=failed&kind=debit":           {"debit failed"},
		"message_id=" + differs.Message.String(): {"debit differs"},
		"status=delivered":                       {"debit differs"},
		"view=debited_but_failed":                {"debit failed"},
		"view=amount_differs":                    {"debit differs"},
		"view=segments_assumed":                  {"debit assumed"},
		"refunded=true":                          {"debit failed"},
		"refunded=false":                         {"debit assumed", "debit differs"},
		"from=" + at:                             {refund, "debit assumed", "debit differs"},
		"account=acme&to=" + at:                  {"debit failed", topUp},
		"account=sandbox":                        {"debit "},
	} {
		var got []string
		for _, row := range b.list(parameters) {
			got = append(got, string(row.Kind)+" "+row.MessageID+row.PaymentID)
		}
		assert.Equal(t, want, got, parameters)
	}

	for filter, want := range map[ledger.Filter]int{
		{Event: "differs:sent"}: 0, {MessageID: "differs"}: 0, {Event: differs.Event.String()}: 1, {MessageID: differs.Message.String()}: 1,
	} {
		filter.OurIDsOnly = true
		list, err := ledger.List(t.Context(), b.DB, filter, query.First(10))
		require.NoError(t, err)
		assert.Len(t, list.Rows, want, "%+v", filter)
	}
}

func TestPagesOfUnusualMessagesAreTheLedgersOwnRowsInItsOrder(t *testing.T) {
	b := openBooks(t)
	statuses := []event.Status{event.Failed, event.Delivered, event.Undelivered, event.Read}
	const messages = 16
	// Filed in one order and debited in the other.
	for n := range messages {
		b.send(fmt.Sprint("m", n), event.Queued)
	}
	for n := messages - 1; n >= 0; n-- {
		debit := b.debit(fmt.Sprint("m", n))
		b.send(debit.MessageID, statuses[n%len(statuses)], func(s *provider.Sample) {
			if n%3 == 0 {
				s.Amount = new(money.Must("0.02"))
			}
		})
		if n%5 < 2 {
			_, err := ledger.PostRefund(t.Context(), b.DB, fresh(), debit.ID, "never arrived")
			require.NoError(t, err)
		}
	}
	all := b.list("")
	middle := all[len(all)/2].PostedAt
	failed := func(row ledger.Row) bool {
		return row.Kind == ledger.Debit && (row.Status == event.Failed || row.Status == event.Undelivered)
	}
	for filter, matches := range map[ledger.Filter]func(ledger.Row) bool{
		{Status: event.Failed}:                      func(row ledger.Row) bool { return row.Status == event.Failed },
		{Status: event.Failed, Kind: ledger.Refund}: func(row ledger.Row) bool { return row.Status == event.Failed && row.Kind == ledger.Refund },
		{Status: event.Read, Window: query.Window{To: middle}}: func(row ledger.Row) bool {
			return row.Status == event.Read && row.PostedAt.Before(middle)
		},
		{View: ledger.DebitedButFailed, Account: apptest.Acme}:     failed,
		{View: ledger.DebitedButFailed, Refunded: new(false)}:      func(row ledger.Row) bool { return failed(row) && row.RefundedBy == "" },
		{View: ledger.DebitedButFailed, Status: event.Undelivered}: func(row ledger.Row) bool { return failed(row) && row.Status != event.Failed },
		{Status: event.Delivered, Account: apptest.Acme}:           func(row ledger.Row) bool { return row.Status == event.Delivered },
		{View: ledger.AmountDiffers}:                               func(row ledger.Row) bool { return row.Kind == ledger.Debit && row.OtherAmount != nil },
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(row ledger.Row) bool { return !matches(row) })
		require.NotEmpty(t, want, "%+v", filter)
		assert.Equal(t, want, b.everyPage(filter), "%+v", filter)
		totals, err := ledger.Totals(t.Context(), b.DB, filter)
		require.NoError(t, err)
		assert.Equal(t, len(want), totals[0].Entries, "%+v", filter)
	}
}

func TestAFilterThatTakesSeveralStepsCountsEachEntryOnce(t *testing.T) {
	b := openBooks(t)
	b.debit("model")
	const debits = 2*query.BatchRows + 7
	b.History("busy", debits)
	// Every third is delivered, and of those one in a thousand was sold below its cost.
	b.Exec(`
		WITH model AS MATERIALIZED (SELECT to_jsonb(messages) AS columns FROM messages)
		INSERT INTO messages SELECT copy.* FROM model, (SELECT id, message, posted_at, row_number() OVER (ORDER BY posted_at) AS n FROM entries WHERE account = 'busy') e,
			jsonb_populate_record(NULL::messages, columns || jsonb_build_object('id', message, 'message_id', n::text, 'account', 'busy', 'entry', id, 'debited_at', posted_at,
				'status', CASE n % 3 WHEN 0 THEN 'delivered' ELSE 'sent' END, 'cost', CASE n % 3000 WHEN 0 THEN 1 END, 'cost_currency', 'USD')) copy`)
	b.Exec(`ANALYZE`)
	for filter, want := range map[ledger.Filter]int{
		{Status: event.Sent, Account: "busy"}:             debits - debits/3,
		{Status: event.Delivered}:                         debits / 3,
		{Status: event.Delivered, View: ledger.BelowCost}: debits / 3000,
	} {
		totals, err := ledger.Totals(t.Context(), b.DB, filter)
		require.NoError(t, err)
		assert.Equal(t, want, totals[0].Entries, "%+v", filter)
	}
	assert.Len(t, b.everyPage(ledger.Filter{View: ledger.BelowCost}), debits/3000)
}

func TestAQuietAccountsPageReadsNoOtherAccountsEntries(t *testing.T) {
	b := openBooks(t)
	b.History("quiet", 1000)
	b.History("busy", 4000)
	b.Exec(`ANALYZE entries`)
	read := pgtest.RowsRead(t, b.DB, func(tx *postgres.Tx) error {
		list, err := ledger.List(t.Context(), tx, ledger.Filter{Account: "quiet"}, query.First(5))
		assert.Len(t, list.Rows, 5)
		return err
	})
	assert.Less(t, read, 100)
}

func TestBelowCostGoesByWhatStandsAfterCorrections(t *testing.T) {
	b := openBooks(t)
	for message, cost := range map[string]string{"dear": "0.01", "mended": "0.01", "discounted": "0.005", "cheap": "0.005"} {
		b.debit(message)
		b.Exec(`UPDATE messages SET cost = $2, cost_currency = 'USD' WHERE message_id = $1`, message, cost)
	}
	b.debit("logged")
	b.correct(b.list("message_id=mended")[0], "-0.01")
	b.correct(b.list("message_id=discounted")[0], "0.005")
	listed := func() (messages []string) {
		for _, row := range b.list("view=below_cost") {
			messages = append(messages, row.MessageID)
		}
		return messages
	}
	assert.ElementsMatch(t, []string{"dear", "discounted"}, listed())
	b.Exec(`INSERT INTO logged_messages (message_id, namespace, segments, cost, cost_currency) VALUES ('logged', 'carrier', 1, 0.01, 'USD')`)
	assert.ElementsMatch(t, []string{"dear", "discounted", "logged"}, listed())
}

func (b books) everyPage(filter ledger.Filter) (rows []ledger.Row) {
	b.t.Helper()
	for page := query.First(3); ; {
		list, err := ledger.List(b.t.Context(), b.DB, filter, page)
		require.NoError(b.t, err)
		rows = append(rows, list.Rows...)
		if page.Cursor = list.Next; list.Next == "" {
			return rows
		}
	}
}

func TestPagesAndTotalsCoverEntriesOfTheSameInstant(t *testing.T) {
	b := openBooks(t)
	// An account's next entry follows its last, so all of these post at the same times.
	for i := range 5 {
		id := ident.Account(fmt.Sprint("account-", i))
		b.Account(id)
		b.Exec(`UPDATE accounts SET last_posted_at = '2100-01-01', currency = $2 WHERE id = $1`, id, []string{"USD", "EUR"}[i%2])
		b.post(&ledger.Entry{Account: id, Kind: ledger.TopUp, Amount: money.Must("2")}, &ledger.Entry{Account: id, Kind: ledger.Adjustment, Amount: money.Must("-0.5")})
	}
	paged := b.everyPage(ledger.Filter{})
	require.Len(t, paged, 10)
	require.Equal(t, b.list(""), paged)

	totals, err := ledger.Totals(t.Context(), b.DB, ledger.Filter{})
	require.NoError(t, err)
	require.Equal(t, "[{EUR {4 3.00} map[adjustment:{2 -1.00} topup:{2 4.00}]} {USD {6 4.50} map[adjustment:{3 -1.50} topup:{3 6.00}]}]", fmt.Sprint(totals))

	for _, cursor := range []query.Cursor{"nonsense", "e30", "MTI"} {
		_, err := ledger.List(t.Context(), b.DB, ledger.Filter{}, query.Page{Limit: 3, Cursor: cursor})
		require.True(t, fault.Is(err, fault.KindInvalid), "%s: %v", cursor, err)
	}
}

func TestStatementLeadsFromOpeningToClosing(t *testing.T) {
	b := openBooks(t)
	b.source.Deliver(apptest.Payment("paid", "p1", "10"))
	first, _, third := b.debit("m1"), b.debit("m2"), b.debit("m3")
	b.History("busy", 10)

	between := query.Window{From: first.PostedAt, To: third.PostedAt}
	for window, want := range map[query.Window]string{
		{}:                                   "0.00 9.9775 9.9775",
		between:                              "10.00 -0.015 9.985",
		{From: time.Now().Add(time.Hour)}:    "9.9775 0.00 9.9775",
		{To: time.Now().Add(-1 * time.Hour)}: "0.00 0.00 0.00",
	} {
		statement, err := ledger.GetStatement(t.Context(), b.DB, apptest.Acme, window)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(statement.Opening, statement.Total.Amount, statement.Closing))
		assert.True(t, statement.Balanced())
	}
	empty, err := ledger.GetStatement(t.Context(), b.DB, "busy", query.Window{To: time.Now().AddDate(0, 0, -2)})
	require.NoError(t, err)
	require.Equal(t, "0.00", empty.Closing.String(), "another account's balance must not show through")

	var file bytes.Buffer
	require.NoError(t, ledger.ExportStatement(t.Context(), b.DB, &file, sheet.CSV, apptest.Acme, between, ledger.Staff))
	var lines []string
	for _, line := range readCSV(t, &file) {
		lines = append(lines, line["kind"]+" "+line["amount"]+" "+line["balance_after"])
	}
	require.Equal(t, []string{"opening_balance  10.00", "debit -0.0075 9.9925", "debit -0.0075 9.985", "closing_balance  9.985"}, lines)

	history, err := ledger.BalanceHistory(t.Context(), b.DB, apptest.Acme, query.Window{From: first.PostedAt})
	require.NoError(t, err)
	require.Equal(t, "10.00 9.9775", fmt.Sprint(history[0].Amount, history[len(history)-1].Amount))
}

func TestSpendByCorridor(t *testing.T) {
	b := openBooks(t)
	b.Rate(event.Outbound, event.SMS, "4477", "0.04")
	rated := func(s *provider.Sample) { s.To, s.Amount, s.Segments = "+447700900123", nil, 2 }
	b.send("uk1", event.Sent, rated)
	b.send("uk2", event.Sent, rated)
	b.send("washington", event.Sent)
	b.send("toronto", event.Sent, func(s *provider.Sample) { s.To = "+14165550123" })
	b.send("reply", event.Received, func(s *provider.Sample) { s.From = "12345" })
	_, err := ledger.PostRefund(t.Context(), b.DB, fresh(), b.list("message_id=uk1")[0].ID, "goodwill")
	require.NoError(t, err)

	spend, err := ledger.SpendByCorridor(t.Context(), b.DB, apptest.Acme, query.Window{})
	require.NoError(t, err)
	require.Equal(t, "[{{outbound sms 4477} 2 4 0.16 0.08} {{outbound sms 1} 2 2 0.015 0.00} {{inbound sms } 1 1 0.0075 0.00}]", fmt.Sprint(spend))
}
