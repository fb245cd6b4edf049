package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	st "github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/testkit/twiliotest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestBrowserFinanceFollowsPaymentsAndReconcilesStripe(t *testing.T) {
	app, b := financeDesk(t)
	b.Visit("/payments")
	b.Audit("payments-empty")
	app.Account(apptest.Acme)
	app.Payer("cus_acme", apptest.Acme)
	shop := app.Source("shop", "stripe")
	shop.Pay(st.Intent(6000), st.Checkout(5000, 1000, 0), st.Refund("re_1", 3000), st.Intent(2000).Of("pi_2"), st.Intent(1200).Of("pi_old"))

	b.Visit("/accounts/acme")
	b.Click("Top up")
	b.Fill("amount", "15")
	b.Fill("Description", "Card payment by phone")
	b.Fill("source", "shop")
	b.Fill("Payment ID", "pi_phone")
	b.Audit("topup-payment")
	b.Click("Top up")
	b.See("Posted USD 15.00.")
	b.Audit("account-statement")
	statement := b.Fetch("Export CSV")
	assert.Contains(t, statement, "Card payment by phone")
	assert.NotContains(t, statement, "pi_")

	app.Exec(`UPDATE payments SET review = 'unread', story = story::jsonb || '{"tax": 2}' WHERE payment_id = 'pi_old'`)
	assert.NoError(t, intake.RereadPayments(t.Context(), app.DB))
	b.Visit("/")
	b.Click("1 earlier payment to review")
	b.Audit("payments-differing")
	b.Click("pi_old")
	b.See("Worth USD 10.00 to acme. acme was credited 12.00.")
	b.Audit("payment-differing")
	b.Click("Post the difference")
	b.Fill("Reason", "Tax")
	b.Click("Post the difference")
	b.See("The difference is posted.")

	b.Visit("/payments")
	assert.Contains(t, b.Text("tbody"), "USD 60.00 10.00 30.00 0.00 25.00")
	b.Audit("payments")
	b.Click("pi_1")
	b.See("Worth USD 25.00 to acme.", "Tax and shipping are not credit", "Payment refunded")
	b.Audit("payment")

	b.Visit("/reconcile?source=shop&from=2026-01-01&to=2026-02-01")
	b.Upload("file", savedSheet(t, "PaymentIntent ID,Created date (UTC),Amount,Amount Refunded,Currency,Status,Customer ID,Invoice ID,Checkout Session ID\n"+
		"pi_1,2026-01-15 12:00:00,60.00,0.00,usd,Paid,cus_acme,,cs_1\npi_2,2026-01-15 12:00:00,20.00,5.00,usd,Paid,cus_acme,,\n"+
		"pi_3,2026-01-16 09:30:00,100.00,0.00,usd,Paid,cus_acme,,\npi_4,2026-01-17 09:30:00,lots,0.00,usd,Paid,cus_acme,,\n"))
	b.Click("Compare")
	b.See("Found 2 lost payments. Nothing is posted yet. 3 other rows need a look.", "To credit", "To reverse", "Differs from the export")
	b.Visit(b.Path())
	b.Audit("reconciliation-payments")
	b.Click("Post lost payments")
	b.Fill("Reason", "Missed webhooks")
	b.Click("Post lost payments")
	b.See("Posted 2 lost payments.")
	assert.Equal(t, "165.00", app.Balance(apptest.Acme))
	b.Visit(b.Path() + "?class=unreadable")
	b.See(`"lots" is not a number`)
	b.Audit("reconciliation-unreadable")
}

func TestBrowserAnExportedPaymentThatMayHaveTaxWaitsToBeAssigned(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	app.Payer("cus_acme", apptest.Acme)
	app.Source("shop", "stripe")
	b := deskOf(t, app, auth.Admin)
	b.Visit("/reconcile?source=shop&from=2026-01-01&to=2026-02-01")
	b.Upload("file", savedSheet(t, "PaymentIntent ID,Created date (UTC),Amount,Amount Refunded,Currency,Status,Customer ID,Checkout Session ID\n"+
		"pi_1,2026-01-15 12:00:00,60.00,0.00,usd,Paid,cus_acme,cs_1\n"))
	b.Click("Compare")
	b.See("Found 1 lost payment.", "Post lost payments")
	b.Visit(b.Path())
	b.Audit("reconciliation-in-doubt")
	b.Click("Post lost payments")
	b.Fill("Reason", "Missed webhooks")
	b.Click("Post lost payments")
	app.AwaitCount(1, "holds")

	b.Visit("/held")
	b.Audit("held-in-doubt")
	b.Click("Assign or dismiss it")
	b.See("The export states no tax", "Assign it only if it has no tax.")
	b.Audit("event-in-doubt")
	assert.Zero(t, app.Count("entries"))
	b.Click("Assign")
	b.Fill("Account ID", "acme")
	b.Click("Assign")
	app.AwaitCount(0, "holds")
	assert.Equal(t, "60.00", app.Balance(apptest.Acme))
}

func TestBrowserAnAdminSetsUpTwilioWithAKeyAndFinancePostsWhatItFinds(t *testing.T) {
	t.Parallel()
	twilio, app := twiliotest.Start(t, 10), apptest.Start(t)
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Admin), apptest.Password)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	app.Source("first", "twilio").Deliver(provider.Sample{SubjectID: "long", Type: "message.sent", From: apptest.Own, To: apptest.Outside})
	b.Visit("/sources/first")
	b.See("This source has no API key,")
	b.Audit("source-no-key")
	listed := func(name string) twiliotest.Message {
		return twiliotest.Message{
			Sid: "SM" + provider.HexID(name), Status: "delivered", From: apptest.Own, To: apptest.Outside,
			Segments: 3, Body: strings.Repeat("Your order is ready. ", 16), Price: "-0.0237", Sent: time.Now().Add(-10 * time.Minute),
		}
	}
	twilio.Hold(listed("long"), listed("lost"))

	b.Visit("/sources?add=twilio")
	b.Fill("Name", "second")
	b.Fill("Account SID", twiliotest.Account)
	b.Fill("API key SID", twiliotest.Key)
	b.Fill("API key secret", "mistyped")
	b.Fill("API URL", twilio.URL)
	b.Audit("source-add-twilio")
	b.Click("Add source")
	b.See("Twilio refused the API key")
	b.Visit("/")
	b.Click("second cannot be read back")
	b.Audit("source-readback-failing")
	b.Click("Change API key")
	b.Fill("API key secret", twiliotest.Secret)
	b.Click("Change API key")
	b.See("Idle", "1 waiting for finance.")
	b.Visit("/sources/second")
	b.Audit("source-readback")

	b.Visit("/ledger?kind=debit")
	b.See("corrected to -0.03")
	b.NotSee("segments assumed")
	b.Visit("/")
	b.Click("1 lost message waits for finance")
	b.See("Read-back of second", "To debit", "1 message was sent before this source was added.")
	b.Visit(b.Path())
	b.Audit("reconciliation-readback")
	b.Click("Post lost messages")
	b.Fill("Reason", "Lost callbacks")
	b.Click("Post lost messages")
	b.See("Posted 1 lost message.")
	assert.Equal(t, "-0.06", app.Balance(apptest.Acme))
	b.Search(listed("long").Sid)
	b.See("After corrections USD -0.03 for 3 segments")
	b.Audit("message-corrected")
}
