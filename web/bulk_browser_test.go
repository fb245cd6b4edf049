package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestBrowserSaysWhatWasSkippedAndWhyWorkWaits(t *testing.T) {
	app, b := financeDesk(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	log, now := "Sid,SentDate,From,To,Status\n", time.Now().UTC()
	for _, to := range []string{"+12025550101", "+12025550102", "+447700900123"} {
		log += fmt.Sprintf("SM%s,%s,%s,%s,delivered\n", provider.HexID(to), now.Format(time.RFC3339), apptest.Own, to)
	}
	request := reconcile.Request{Source: app.Source("twilio", twilio.Name).Source, Window: query.Window{From: now.Add(-time.Hour), To: now.Add(time.Hour)}}
	compared, err := reconcile.Compare(t.Context(), app.DB, apptest.Actor, request, "log.csv", strings.NewReader(log))
	require.NoError(t, err)

	b.Visit("/reconcile/" + compared.ID.String())
	b.See("What posting would do", "-0.03")
	app.Rate(event.Outbound, event.SMS, "44", "0.5")
	b.Click("Post lost messages")
	b.Fill("Reason", "Outage")
	b.Click("Post lost messages")
	b.See("Posted 2 of 3 lost messages, and skipped 1.", "Skipped: changed", "compare the log again")
	b.Audit("reconciliation-skipped")

	b.Visit("/ledger")
	b.Click("Preview refund")
	b.See("2 debits will be refunded: USD 0.02.")
	debit, err := postgres.Get[ident.Entry](t.Context(), app.DB, `SELECT min(id) FROM entries`)
	require.NoError(t, err)
	_, err = ledger.PostRefund(t.Context(), app.DB, ledger.Request{Actor: apptest.Actor, Caller: "test", Key: "by hand"}, debit, "goodwill")
	require.NoError(t, err)
	app.Exec(`ALTER TABLE entries ADD CONSTRAINT broken CHECK (false) NOT VALID`)
	b.Fill("Reason", "Outage")
	b.Click("Refund 2 debits")
	b.See("Refunding 2 debits.", "The last step failed, and will be tried again.")
	b.Audit("bulk-refund-waiting")
	app.Exec(`ALTER TABLE entries DROP CONSTRAINT broken`)
	app.AwaitCount(0, "bulk_actions WHERE state = 'running'")
	b.See("Refunded 1 of 2 debits: USD 0.01.", "Skipped because they were refunded or corrected after the preview: 1.")
	b.Audit("bulk-refund-skipped")
}
