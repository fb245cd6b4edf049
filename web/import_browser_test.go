package web_test

import (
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
	b.Upload("Log or export", savedSheet(t, log))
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
	b.Upload("Log or export", savedSheet(t, strings.Replace(log, "Sid", "Key", 1)))
	b.Fill("from", time.Now().UTC().Add(-time.Hour).Format("2006-01-02T15:04"))
	b.Fill("to", time.Now().UTC().Add(time.Hour).Format("2006-01-02T15:04"))
	b.Click("Compare")
	b.Click("Compare")
	b.See("is required; pick it")
	b.Audit("reconcile-columns")
	b.Fill("Message ID", "Key")
	b.Click("Compare")
	b.See("1 row needs a look.")
	b.Click("See why they are held")
	b.See("no account owns +12025550177")
	b.Audit("held-by-reconciliation")
	b.Visit("/reconcile")
	b.Audit("reconcile-list")
}
