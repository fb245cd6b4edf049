package web_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// columnSum fails on a cell that is text, as that has quotation marks.
func columnSum(t *testing.T, rows [][]string, header string) (sum money.Amount) {
	place := slices.Index(rows[0], `"`+header+`"`)
	require.GreaterOrEqual(t, place, 0, header)
	for _, row := range rows[1:] {
		amount, err := money.Parse(header, row[place])
		require.NoError(t, err)
		sum = sum.Add(amount)
	}
	return sum
}

func TestBrowserFinanceClosesAMonthThatAddsUpToTheLedger(t *testing.T) {
	app, b := financeDesk(t)
	app.Account(apptest.Acme)
	app.Account("globex")
	// Posting times come from the database's clock, so a past month's entries are written directly.
	app.Exec(`
		INSERT INTO entries (id, account, kind, purpose, amount, currency, balance_after, posted_at, message, linked, reference, reason, actor, segments, segments_assumed, rate_prefix)
		SELECT stored_id('ent_' || n), account, kind, purpose, amount, 'USD', sum(amount) OVER (PARTITION BY account ORDER BY n), at::timestamptz,
			CASE WHEN kind IN ('debit', 'refund') THEN stored_id('msg_' || n) END, CASE kind WHEN 'refund' THEN stored_id('ent_4') END, '', '', 'test', 0, false, ''
		FROM (VALUES (1, 'acme', 'opening', '', 100, '2024-12-31 23:59:59.999999Z'), (2, 'acme', 'topup', 'payment', 50, '2025-01-01Z'),
			(3, 'acme', 'debit', '', -0.0075, '2025-01-05Z'), (4, 'acme', 'debit', '', -2.5, '2025-01-06Z'), (5, 'acme', 'refund', '', 2.5, '2025-01-07Z'),
			(6, 'acme', 'reversal', 'payment', -20, '2025-01-08Z'), (7, 'acme', 'adjustment', 'fee', -1.15, '2025-01-31 23:59:59.999999Z'),
			(8, 'acme', 'debit', '', -9, '2025-02-01Z'), (9, 'globex', 'opening', '', 1, '2025-01-10Z'), (10, 'globex', 'debit', '', -7.25, '2025-01-11Z'),
			(11, 'globex', 'topup', 'promotion', 3, '2025-01-12Z')) posted (n, account, kind, purpose, amount, at)`)
	app.Exec(`INSERT INTO payment_entries VALUES (stored_id('ent_2'), 'pay_1', 10, 0), (stored_id('ent_6'), 'pay_1', -4, 0)`)
	held := apptest.Message("e1", "m1", event.Sent)
	held.Account, held.OccurredAt = "nobody", held.OccurredAt.AddDate(-5, 0, 0)
	app.Source("carrier", "standard").Deliver(held)

	b.Visit("/close")
	b.Fill("Month", "2025-01")
	b.Click("Report the month")
	b.See("January 2025", "Not closed yet. 1 thing is still open.", "1 event is held")
	b.Audit("close-open")
	require.Zero(t, app.Count("period_reports"), "reading keeps nothing")
	b.Click("Close the period")
	b.See("These stay open:")
	b.Audit("close-confirm")
	b.Click("Close the period")
	b.See("Closed. These figures will not change.", "What was open when it was closed", "No costs have been reported")
	assert.Contains(t, b.Text(".tiles"), "Prepaid liability, USD 128.8425")
	assert.Contains(t, b.Text(".tiles"), "Overdrawn, USD -3.25")
	assert.Contains(t, b.Text(`[aria-label="Accounts"] tbody`), "acme USD 100.00 0.00 50.00 -20.00 -2.5075 2.50 -1.15 128.8425")
	assert.Contains(t, b.Text(`[aria-label="Journal"] tbody`), "USD Cash 36.00 USD Tax collected 6.00 USD Promotions 3.00 USD Usage 7.2575 USD Fees 1.15")
	b.Audit("close-report")

	const january = `posted_at >= '2025-01-01Z' AND posted_at < '2025-02-01Z' AND `
	for _, link := range []string{"Accounts as xlsx", "Totals as xlsx"} {
		rows := b.OpenInCalc(link)
		for column, entries := range map[string]string{
			"opening": `posted_at < '2025-01-01Z'`, "closing": `posted_at < '2025-02-01Z'`, "imported": january + `kind = 'opening'`,
			"topups": january + `kind = 'topup'`, "reversals": january + `kind = 'reversal'`, "usage": january + `kind = 'debit'`,
			"refunds": january + `kind = 'refund'`, "adjustments": january + `kind = 'adjustment'`, "payments": january + `purpose = 'payment'`,
			"promotions": january + `purpose = 'promotion'`, "fees": january + `purpose = 'fee'`, "net_usage": january + `message IS NOT NULL`,
		} {
			assert.Equal(t, 1, app.Count(`(SELECT sum(amount) FROM entries WHERE `+entries+`) ledger WHERE sum = $1`, columnSum(t, rows, column)), "%s: %s", link, column)
		}
		assert.Equal(t, "36.00 6.00", columnSum(t, rows, "cash").String()+" "+columnSum(t, rows, "tax").String(), link)
	}
	journal := b.OpenInCalc("Journal as xlsx")
	assert.Equal(t, "40.00 40.00", columnSum(t, journal, "debit").String()+" "+columnSum(t, journal, "credit").String())
	assert.Contains(t, b.Fetch("Totals as CSV"), "2,USD,100.00,1.00,53.00,-20.00,-9.7575,2.50,-1.15,125.5925,128.8425,-3.25")

	b.Click("List them")
	b.Audit("close-late")
	b.Visit("/close")
	b.See("January 2025")
	b.Audit("close")
}
