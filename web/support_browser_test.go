package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/cli/demo"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func deskOf(t *testing.T, app *apptest.App, roles ...auth.Role) *browsertest.Browser {
	t.Helper()
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(roles...), apptest.Password)
	return b
}

func startDemoDesk(t *testing.T, roles ...auth.Role) (*apptest.App, *browsertest.Browser) {
	t.Helper()
	app := apptest.Start(t)
	b := deskOf(t, app, roles...)
	require.NoError(t, demo.Run(t.Context(), app.DB, app.Box, app.PublicURL, app.URL))
	return app, b
}

func forceReplay(b *browsertest.Browser, reason string) {
	b.Click("Force replay")
	b.Fill("Reason", reason)
	b.Click("Force replay")
}

func TestTheMainJob(t *testing.T) {
	t.Parallel()
	app, b := startDemoDesk(t, auth.Admin)
	b.Visit("/")
	counters, entries := b.Text("#counters"), app.Count("entries")

	b.Search(demo.TicketEventID)
	b.See("Arrived 3 times. Debited once. Filed once.", "USD -0.0079", "Your order is ready for collection.")
	b.Audit("event")
	forceReplay(b, "The customer says they paid twice")
	b.See("Outcome: Duplicate.", "Debits 1 1 Unchanged", "Inbox rows 1 1 Unchanged", "Filed once. Replayed once by staff.")
	b.Click("Raw request")
	b.See("Webhook-Id: " + demo.TicketEventID)
	b.Audit("event-replayed")
	require.Equal(t, entries, app.Count("entries"))
	app.RequireBalanced()

	b.Click("Overview")
	require.Equal(t, counters, b.Text("#counters"), "a replay is not the provider's traffic")
	const duplicates = `deliveries WHERE origin = 'provider' AND outcome = 'duplicate'`
	b.See(fmt.Sprintf("Duplicate %d Already known", app.Count(duplicates)), "Rejected signature 1 ", "Rejected window 1 ")
	b.See("Forced replays Duplicate 1", "2 held events", "1 conflict to review")
	b.Audit("overview")
	b.Fill("Source", "demo-standard")
	b.Click("Filter")
	b.See(fmt.Sprintf("Duplicate %d Already known", app.Count(duplicates+` AND source = 'demo-standard'`)))
	b.Click("Rejected window")
	require.Equal(t, 1, strings.Count(b.Text("tbody"), "Rejected window"))
	b.See("demo-stale")
	b.NotSee("demo-forged")
}

func TestTheChargedTwiceTicket(t *testing.T) {
	t.Parallel()
	_, b := startDemoDesk(t, auth.Support)
	b.Search("(202) 555-0142")
	b.See("Thread with +12025550142")
	b.Click("Debited 0.0079")
	b.See("Arrived 3 times. Debited once. Filed once.", "2 arrivals were duplicates")
	ticket := b.Text("#ticket pre")
	require.Contains(t, ticket, "charged once; a report was repeated twice, which changed nothing")
	require.NotContains(t, ticket, "demo-m-ticket")
	b.Click("Copy for the ticket")
	b.See("Copied")

	b.Search("demo-in-1")
	b.See("Needs the operator or admin role")
	b.Search("+44 7700 900101")
	b.See("שלום, ההזמנה שלי מוכנה?", "Yes, we are open until six.")
	b.Audit("thread")
	b.Click("Debited 0.004")
	b.See("Arrived twice, as 2 events. Debited once.", "1 segment × 0.004")
	b.Audit("message")

	b.Click("Inbox")
	b.Fill("Account", "demo-bakery")
	b.Click("Filter")
	b.Audit("inbox")
	b.Fill("Text contains", "ร้านเปิด")
	b.Click("Filter")
	b.See("+447700900102")
	b.NotSee("+447700900101")
	b.Click("Threads")
	b.See("+447700900101")
	b.Audit("threads")
}

func TestTheNeverGotItTicket(t *testing.T) {
	t.Parallel()
	app, b := startDemoDesk(t, auth.Support)
	b.Search("202 555 0154")
	b.See("Failed")
	b.Search("+1 202 555 0143")
	b.See("Held demo-standard Unknown account", "Threads")
	b.Audit("search")

	b.Search("m-demo-forged")
	b.See("Refused: its signature was missing or wrong.", "Unverified", app.URL+"/webhooks/demo-standard")
	b.Audit("delivery-refused")
	b.Search("demo-stale")
	b.See("outside the replay window", "before it arrived, and the window is 5m0s")
	b.Search("demo-dropped")
	b.See("Dropped.", "contact.updated")
	b.Search("never-sent")
	b.See("No results")

	b.Click("Conflicts")
	b.Audit("conflicts")
	b.Click("Review")
	b.See("Text Fresh bread at eight. Fresh bread at nine.")
	b.Audit("delivery-conflict")
	b.Click("Mark as reviewed")
	b.Click("Mark as reviewed")
	b.See("Reviewed by support@example.test")
	b.Click("Overview")
	b.NotSee("conflict to review")
	b.Click("Events")
	b.Audit("events")
}

func TestAHeldEventLinksToItsFix(t *testing.T) {
	t.Parallel()
	app, b := startDemoDesk(t, auth.Admin)
	b.Search("+61 491 570 156")
	b.See("Held: the event", "No rate in USD", "It has moved no money yet.")
	b.Audit("event-held")
	b.Click("Add a rate")
	require.Equal(t, []string{"outbound", "sms", "61", "USD"}, []string{b.Value("direction"), b.Value("channel"), b.Value("prefix"), b.Value("currency")})
	b.Fill("price", "0.05")
	b.Click("Set rate")
	app.AwaitCount(1, "holds")
	b.Search("demo-no-rate")
	b.See("Arrived once. Debited once. Filed once.", "1 segment × 0.05, the rate for +61", "Released from hold")

	b.Search("demo-unknown-account")
	b.Click("Assign")
	b.Fill("Account ID", "nobody")
	b.Click("Assign")
	b.See(`There is no account "nobody"`)
	require.Equal(t, "nobody", b.Value("Account ID"))
	b.Fill("Account ID", "demo-clinic")
	b.Click("Assign")
	b.See("Arrived once. Debited once. Filed once.")

	stray := apptest.Message("e1", "m1", event.Sent)
	app.Source("main", "standard").Deliver(stray)
	b.Search("e1")
	b.Click("Dismiss")
	b.Fill("Reason", "Not our customer")
	b.Click("Dismiss")
	b.See("The reason: “Not our customer”.", "It moved no money.")
	app.RequireBalanced()
}

func TestAnEmptyInstallationLeadsThroughItsFirstSteps(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	b := deskOf(t, app, auth.Admin)
	for _, path := range []string{"events", "inbox", "threads", "conflicts", "search"} {
		require.Equal(t, http.StatusOK, b.Visit("/"+path))
		b.Audit(path + "-empty")
	}
	b.Visit("/")
	b.See("First steps", "0 of 6")
	b.Audit("overview-empty")

	from := app.Source("main", "standard")
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "1", "0.01")
	b.Visit("/")
	b.See("4 of 6", "Nothing arrived in this period")
	b.Click("See the URL")
	b.See(app.URL + "/webhooks/main")
	from.Deliver(apptest.Message("e1", "m1", event.Sent))
	b.Visit("/")
	b.See("One step is left", "Accepted 1", "1 overdrawn account")
}

func TestARefusalIsRecoveredOnceTheSecretIsRight(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	b := deskOf(t, app, auth.Operator)
	app.Account(apptest.Acme)
	from, key := app.Source("main", "standard"), standard.Provider{}.NewKey()
	from.Key = key.Signing
	crm := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(crm.Close)
	_, _, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor, destination.Draft{Name: "The CRM", URL: crm.URL, AllowPrivate: true})
	require.NoError(t, err)
	refused := from.Deliver(apptest.Message("e1", "m1", event.Sent))

	b.Search("e1")
	forceReplay(b, "Too early")
	b.See("Outcome: Rejected signature.", "It moved no money and filed nothing. Its event ID can still be used.")
	b.Search("e1")
	b.See("This arrived, but was never applied.", "Unverified")
	_, err = source.AddSecret(t.Context(), app.DB, app.Box, apptest.Actor, from.Name(), source.Rotation{Secret: key.Verifying})
	require.NoError(t, err)
	b.Visit("/deliveries/" + refused.Delivery.String())
	forceReplay(b, "The secret was mistyped")
	b.See("Outcome: Accepted.", "Debits 0 1 1 added", "Inbox rows 0 1 1 added")
	b.Click("Open the event")
	b.See("Recovered by a replay. Debited once. Filed once.", "Notifications", "The CRM")

	debits, err := ledger.List(t.Context(), app.DB, ledger.Filter{}, query.First(1))
	require.NoError(t, err)
	_, err = ledger.PostRefund(t.Context(), app.DB, ledger.Request{Actor: apptest.Actor, Caller: "test", Key: "k"}, debits.Rows[0].ID, "Goodwill")
	require.NoError(t, err)
	b.Search("e1")
	b.See("Debited once. Refunded.", "Refund USD 0.0075", "Goodwill")
	b.Audit("event-refunded")
	from.Deliver(apptest.Payment("e2", "p1", "25"))
	b.Search("p1")
	b.See("Arrived once. Credited once.", "USD 25.00")
	forceReplay(b, "The customer says it was credited twice")
	b.See("Outcome: Duplicate.", "The ledger has 1 entry for this payment, posted before the replay.")
	b.Audit("event-payment")
}

func TestOutsideBytesStayText(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	b := deskOf(t, app, auth.Operator)
	app.Account(apptest.Acme)
	from, sample := app.Source("main", "standard"), apptest.Message("e1", "m1", event.Received)
	sample.Text = "<b>bold</b> \x00 " + strings.Repeat("ก", 400)
	from.Deliver(sample)
	attachments, err := json.Marshal([]event.Attachment{
		{URL: app.URL + "/cat.jpg", ContentType: "image/jpeg"}, {URL: "javascript:alert(1)"}, {MediaID: "1234"},
	})
	require.NoError(t, err)
	app.Exec(`UPDATE messages SET attachments = $1`, string(attachments))
	b.Search("m1")
	b.See("<b>bold</b>", "javascript:alert(1) not a web link", "Media ID 1234")
	require.Equal(t, app.URL+"/cat.jpg", b.Text(".attachments a"))
	b.Audit("message-attachments")

	body := "\x00\xff<b>\u202e" + strings.Repeat("x", 100_000)
	refused := app.Post(provider.Request{URL: app.URL + "/webhooks/main", Header: http.Header{}, Body: []byte(body)})
	b.Visit("/deliveries/" + refused.Delivery.String())
	b.See(`\x00\xff<b>\u202exxx`, "The first 65,536 of the body’s 100,008 bytes", "The request has no")
	require.True(t, strings.HasSuffix(b.Fetch("Download the exact body"), body[2:]))

	app.Exec(`DELETE FROM requests`)
	b.Search("e1")
	b.See("No request is stored", "The raw request has expired, or was erased.")

	for path, want := range map[string]int{
		"/search?q=%00%ff": 200, "/search?q=a&q=b": 400, "/search?q=" + strings.Repeat("x", 2000): 400,
		"/events?q=%00": 200, "/inbox?text=%00&number=%ff": 200, "/threads?number=%00": 200,
		"/events/%00": 404, "/deliveries/%ff": 404, "/messages/%00": 404, "/threads/%00": 404,
		"/?period=never": 400, "/?source=nope": 400, "/?from=0002-01-01&to=9999-12-31T23:59": 200, "/?from=9999-01-01": 200,
		"/events?cursor=x": 400, "/inbox?status=lost": 400, "/conflicts?to=soon": 400, b.Path() + "?cursor=x": 400,
	} {
		require.Equal(t, want, b.Visit(path), path)
	}
	b.Visit("/?from=yesterday")
	require.Contains(t, b.Text(".field .problem"), `"yesterday" is not a time`)
	require.Equal(t, "yesterday", b.Value("from"))
}
