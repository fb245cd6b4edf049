package web_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestBrowserADoubleBillingIsPausedRefundedAndResumed(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.AwaitFirstCheck()
	app.Account(apptest.Acme)
	hook := app.Source("hook", "standard")
	hook.Deliver(apptest.Payment("p", "p1", "20"))
	hook.Deliver(apptest.Message("e1", "m1", event.Sent))
	finance := browsertest.New(t, app.URL)
	finance.SignIn(app.User(auth.Finance), apptest.Password)
	finance.Visit("/incidents")
	finance.See("The books are clean", "No incidents")
	finance.Audit("incidents-empty")

	app.PostAgain("m1")
	finance.Click("Check now")
	finance.See("1 incident is open.", "no longer enforces one debit per message")
	require.Equal(t, event.Held, hook.Deliver(apptest.Message("e2", "m1", event.Delivered)).Outcome)
	require.Equal(t, event.Held, hook.Deliver(apptest.Message("e3", "m2", event.Sent)).Outcome)
	finance.Click("Message m1 was debited twice.")
	finance.See("The source hook is paused.")
	finance.Audit("incident-open")
	finance.Click("Refund extra debit")
	finance.Fill("Reason", "Billed twice after a restore")
	finance.Click("Refund extra debit")
	finance.See("Closed: finance@example.test refunded it.", "Needs the operator or admin role")
	require.Equal(t, "19.9925", app.Balance(apptest.Acme))

	operator := browsertest.New(t, app.URL)
	operator.SignIn(app.User(auth.Operator), apptest.Password)
	operator.Visit(finance.Path())
	operator.Audit("incident-closed")
	operator.Click("Resume source")
	operator.Fill("Reason", "Finance has refunded it")
	operator.Click("Resume source")
	app.AwaitCount(0, `holds`)
	require.Equal(t, "19.985", app.Balance(apptest.Acme), "m1 and m2, once each")

	app.Exec(`INSERT INTO settled VALUES ('m2', 'hook', 'message'), ('p1', 'hook', 'payment')`)
	finance.Visit("/incidents")
	finance.Click("Check now")
	finance.See("2 incidents are open.")
	finance.Audit("incidents")
	finance.Click("Dismiss all")
	finance.Fill("Reason", "The old system never posted these")
	finance.Click("Dismiss all")
	finance.See("Dismissed 2 incidents.")
	require.Equal(t, "19.985", app.Balance(apptest.Acme))
}

func TestBrowserASmokeTestReadiesASourceAndUnblocksItsReview(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	app.Rate(event.Outbound, event.SMS, "1", "45")
	counted := apptest.Message("e1", "m1", event.Sent)
	counted.Segments = 1
	debited := app.Source("carrier", "twilio").Deliver(counted)
	require.Equal(t, event.Accepted, debited.Outcome)
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Finance, auth.Operator), apptest.Password)
	b.Visit("/reviews")
	b.See("No reviews")
	b.Audit("reviews-empty")
	b.Click("Set threshold")
	b.Fill("Currency", "usd")
	b.Fill("Amount", "50")
	b.Click("Set threshold")
	b.See("Reviews now open at 80% of USD 50.00.")
	b.Audit("reviews")
	b.Click(b.Text("tbody th a"))
	b.See("On the source carrier, the smoke test has never been run.")
	b.Audit("review-blocked")
	reviewPage := b.Path()

	b.Click("Readiness")
	b.See("Draft: the answer to 5 of the 6 questions is no.", "a resent request is caught only by its IDs")
	b.Audit("readiness-draft")
	b.Click("Run smoke test")
	b.See("Green.", "to exactly 19.9575", "Twilio signs no timestamp")
	b.Audit("smoke-green")
	require.Equal(t, 1+app.Count(`deliveries WHERE origin = 'smoke'`), strings.Count(b.Fetch("Download evidence"), "\n"))
	require.Equal(t, 1, app.Count(`audit_log WHERE action = 'export.request'`))
	b.Click("Readiness")
	b.Click("a real event that has its entry")
	b.Click("Force replay")
	b.Fill("Reason", "Readiness")
	b.Click("Force replay")
	b.Visit("/sources/carrier/readiness")
	b.See("Ready: the answer to all 6 questions is yes.")
	b.Audit("readiness-ready")

	b.Visit(reviewPage)
	b.Click("Approve")
	b.Fill("Reason", "A planned campaign")
	b.Click("Approve")
	b.See("Approved by finance-operator@example.test", "A planned campaign")
}
