package web_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func savedSheet(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "export.csv")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestBrowserFinanceMovesIn(t *testing.T) {
	app, b := financeDesk(t)
	app.Source("carrier", standard.Name)
	b.Visit("/move-in")
	b.Audit("move-in")
	assert.Contains(t, b.Fetch("Template"), "source,message_id,payment_id")

	b.Upload("File of settled IDs", savedSheet(t, "source,message_id\ncarrier,m1\n"))
	b.Click("Preview IDs")
	b.See("1 message ID and 0 payment IDs")
	b.Click("Confirm import")
	b.See("Imported export.csv: 1 new")

	const accounts = "account,name,currency,opening_balance,numbers\nacme,שלום בע״מ,USD,125.50,+12025550100\nglobex,บริษัท สวัสดี,USD,%s,\n"
	b.Upload("File of accounts", savedSheet(t, fmt.Sprintf(accounts, "n/a")))
	b.Click("Preview accounts")
	b.See(`row 3, column "opening_balance": "n/a" is not a number`)
	b.Audit("move-in-refused")
	b.Upload("File of accounts", savedSheet(t, fmt.Sprintf(accounts, "-3.20")))
	b.Click("Preview accounts")
	b.See("2 accounts to import.", "122.30")
	b.Audit("move-in-preview")
	require.Zero(t, app.Count("accounts"))
	b.Click("Confirm import")
	assert.Equal(t, "-3.20", app.Balance("globex"))

	b.Upload("File of accounts", savedSheet(t, fmt.Sprintf(accounts, "-3.20")))
	b.Click("Preview accounts")
	b.See("Everything in this file was imported before.")
}

func TestBrowserFinanceReconcilesAnOutageAndCorrectsSegments(t *testing.T) {
	app, b := financeDesk(t)
	b.Visit("/reconcile")
	b.Audit("reconcile-empty")
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	app.Source("twilio", twilio.Name).Deliver(apptest.Message("", "long", event.Sent))
	app.Exec(`UPDATE sources SET created_at = now() - interval '1 day'`)
	app.Exec(`INSERT INTO outages VALUES ('gap_1', date_trunc('second', now()) - interval '9 minutes', date_trunc('second', now()))`)
	row := func(name string, from string, segments int) string {
		return fmt.Sprintf("%s,+12025550101,Hi,delivered,%s,%d,SM%s,outbound-api,-0.0079,USD\n",
			from, time.Now().Add(-5*time.Minute).Format(time.RFC3339), segments, provider.HexID(name))
	}
	log := "From,To,Body,Status,SentDate,NumSegments,Sid,Direction,Price,PriceUnit\n" +
		row("long", "+12025550100", 3) + row("lost", "+12025550100", 2) + row("stranger", "+12025550177", 1)

	b.Visit("/reconcile")
	b.Click("Reconcile twilio")
	b.Audit("reconcile")
	b.Upload("Message log", savedSheet(t, log))
	b.Click("Compare")
	b.See("Found 2 lost messages.", "What posting would do", "-0.02", "Held: unknown account")
	b.Visit(b.Path())
	b.Audit("reconciliation")
	assert.Contains(t, b.Fetch("Export CSV"), "lost,SM"+provider.HexID("lost"))
	b.Click("Post lost messages")
	b.Fill("Reason", "Outage")
	b.Click("Post lost messages")
	b.See("Posted 2 lost messages, with 1 held.")
	assert.Equal(t, "-0.03", app.Balance(apptest.Acme))

	b.Visit(b.Path() + "?class=differs")
	b.Audit("reconciliation-differs")
	b.Click("Correct the debits")
	b.Audit("corrections")
	b.Click("Preview correction")
	b.See("1 of 1 debit would be corrected.", "Post adjustments")
	b.Audit("correction")
	b.Click("Post adjustments")
	b.Fill("Reason", "Segments from the log")
	b.Click("Post adjustments")
	b.See("Corrected 1 debit.", "Export CSV")
	assert.Equal(t, "-0.05", app.Balance(apptest.Acme))

	b.Visit("/reconcile")
	b.NotSee("Outages to reconcile")
	b.Upload("Message log", savedSheet(t, strings.Replace(log, "Sid", "Key", 1)))
	b.Fill("from", time.Now().UTC().Add(-time.Hour).Format("2006-01-02T15:04"))
	b.Fill("to", time.Now().UTC().Add(time.Hour).Format("2006-01-02T15:04"))
	b.Click("Compare")
	b.Click("Compare")
	b.See("is required; pick it")
	b.Audit("reconcile-columns")
	b.Fill("Message ID", "Key")
	b.Click("Compare")
	b.See("The log and the books agree.")
	b.Visit("/reconcile")
	b.Audit("reconcile-list")
}

func TestBrowserFinanceClosesAMonthThatAddsUpToTheLedger(t *testing.T) {
	app, b := financeDesk(t)
	app.Account(apptest.Acme)
	app.Account("globex")
	// Posting times come from the database's clock, so a past month's entries are written directly.
	app.Exec(`
		INSERT INTO entries (id, account, kind, amount, currency, balance_after, posted_at, message, linked, reference, reason, actor, segments, segments_assumed, rate_prefix)
		SELECT 'ent_' || n, account, kind, amount, 'USD', sum(amount) OVER (PARTITION BY account ORDER BY n), at::timestamptz,
			CASE kind WHEN 'debit' THEN 'msg_' || n END, CASE kind WHEN 'refund' THEN 'ent_4' END, '', '', 'test', 0, false, ''
		FROM (VALUES (1, 'acme', 'opening', 100, '2024-12-31 23:59:59.999999Z'), (2, 'acme', 'topup', 50, '2025-01-01Z'),
			(3, 'acme', 'debit', -0.0075, '2025-01-05Z'), (4, 'acme', 'debit', -2.5, '2025-01-06Z'), (5, 'acme', 'refund', 2.5, '2025-01-07Z'),
			(6, 'acme', 'reversal', -20, '2025-01-08Z'), (7, 'acme', 'adjustment', -1.15, '2025-01-31 23:59:59.999999Z'), (8, 'acme', 'debit', -9, '2025-02-01Z'),
			(9, 'globex', 'opening', 1, '2025-01-10Z'), (10, 'globex', 'debit', -4.25, '2025-01-11Z')) posted (n, account, kind, amount, at)`)

	b.Visit("/close")
	b.Fill("Month", "2025-01")
	b.Click("Report the month")
	b.See("January 2025", "Closed. These figures will not change.", "No cost has been learned")
	assert.Contains(t, b.Text(".tiles"), "Prepaid liability, USD 128.8425")
	assert.Contains(t, b.Text(".tiles"), "Overdrawn, USD -3.25")
	assert.Contains(t, b.Text(`[aria-label="Accounts"] tbody`), "acme USD 100.00 0.00 50.00 -20.00 -2.5075 2.50 -1.15 128.8425")
	b.Audit("close-report")

	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(b.Fetch("Accounts as CSV"), "\ufeff"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	const opening = 3
	kinds := []string{"opening", "topup", "reversal", "debit", "refund", "adjustment"}
	for _, row := range rows[1:] {
		sum := money.Must(row[opening])
		for i, kind := range kinds {
			moved := row[opening+1+i]
			sum = sum.Add(money.Must(moved))
			assert.Equal(t, 1, app.Count(`(SELECT coalesce(sum(amount), 0) AS sum FROM entries WHERE account = $1 AND kind = $2
				AND posted_at >= '2025-01-01Z' AND posted_at < '2025-02-01Z') ledger WHERE sum = $3`, row[0], kind, moved), "%s's %s", row[0], kind)
		}
		assert.Equal(t, row[opening+1+len(kinds)], sum.String(), "%s's closing", row[0])
	}
	assert.Contains(t, b.Fetch("Totals as CSV"), "2,USD,100.00,1.00,50.00,-20.00,-6.7575,2.50,-1.15,125.5925,128.8425,-3.25")
	assert.True(t, strings.HasPrefix(b.Fetch("Accounts as xlsx"), "PK"))

	b.Click("List them")
	b.Audit("close-late")
	b.Visit("/close")
	b.See("January 2025")
	b.Audit("close")
}
