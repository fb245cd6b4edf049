package web_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/views"
)

func TestBrowserFinanceSeesWhatWasCorrectedSoldAtALossOrNotBilled(t *testing.T) {
	app, b := financeDesk(t)
	app.Account(apptest.Acme, apptest.Own)
	_, err := rates.Set(t.Context(), app.DB, apptest.Actor, rates.Form{Direction: "outbound", Channel: "sms", Country: "US", Price: "0.01", Currency: "USD"})
	require.NoError(t, err)
	carrier := app.Source("carrier", standard.Name, func(draft *source.Draft) { draft.Pricing = string(event.PricingRates) })

	// Both cost 0.02, which the long one's correction covers.
	short, long := apptest.Message("e1", "short-one", event.Sent), apptest.Message("e2", "long-one", event.Sent)
	short.Amount, long.Amount, long.Text = new(money.Must("0.02")), new(money.Must("0.02")), ""
	carrier.Deliver(short)
	debited := carrier.Deliver(long)
	long.EventID, long.Type, long.Segments = "e3", "message.delivered", 3
	carrier.Deliver(long)

	b.Visit(views.PathOf(debited.Event))
	b.See("Debited once.", "the rate for United States", "-0.02", "A later event stated a segment count of 3.")
	b.Audit("event-corrected")
	b.Visit("/ledger")
	b.Click("Below cost")
	b.See("short-one", "cost 0.02")
	b.NotSee("long-one")
	b.Audit("ledger-below-cost")

	// Meta's delivery of a message whose terms never come.
	meta := app.Source("meta", whatsapp.Name)
	termless := meta.Signed(apptest.Message("", "termless", event.Delivered))
	termless.Body = bytes.Replace(termless.Body, []byte(`"pricing":`), []byte(`"other":`), 1)
	mac := hmac.New(sha256.New, []byte(meta.Verifying))
	mac.Write(termless.Body)
	termless.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	require.Equal(t, http.StatusOK, app.Post(termless).Status)
	app.Exec(`UPDATE messages SET filed_at = filed_at - interval '2 minutes'`)
	b.Visit("/")
	b.Audit("overview-awaiting-terms")
	b.Click("1 delivered message not billed")
	require.Equal(t, 1, strings.Count(b.Text("main table"), "msg_"), "of three messages")
	b.Audit("inbox-awaiting-terms")
}

func TestBrowserFinancePostsAFallBackThatOnlyTheLogTells(t *testing.T) {
	app, b := financeDesk(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	app.Rate(event.Outbound, event.RCS, "", "0.05")
	rich := apptest.Message("", "rich", event.Sent)
	rich.From = "rcs:agent"
	app.Source("twilio", twilio.Name).Deliver(rich)
	require.Equal(t, "-0.05", app.Balance(apptest.Acme))

	now := time.Now().UTC()
	b.Visit(views.URL("/reconcile", "source", "twilio", "from", views.Stamp(now.Add(-time.Hour)), "to", views.Stamp(now.Add(time.Hour))))
	b.Upload("Log or export", savedSheet(t, "Sid,SentDate,From,To,Status,NumSegments\n"+
		"SM"+provider.HexID("rich")+","+now.Format(time.RFC3339)+",+12025550100,+12025550101,delivered,2\n"))
	b.Click("Compare")
	b.See("What posting would do", "To correct", "0.03")
	b.Visit(b.Path())
	b.See("Sent on a different channel")
	b.Audit("reconciliation-corrected")
	b.Click("Post lost messages")
	b.Fill("Reason", "Outage")
	b.Click("Post lost messages")
	b.See("Posted 1 lost message.")
	require.Equal(t, "-0.02", app.Balance(apptest.Acme))
}
