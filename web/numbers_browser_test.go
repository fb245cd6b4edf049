package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/views"
)

func TestBrowserFinanceMovesANumberAndPutsAMistakeRight(t *testing.T) {
	app, b := financeDesk(t)
	app.Account("acme")
	app.Account("bolt")
	app.Account("cove")
	b.Visit("/numbers?address=646-555-0101&account=acme")
	b.Click("Add number")
	b.See("+16465550101 (United States) or +6465550101 (New Zealand)")
	b.Audit("number-refused")
	b.Fill("Address", "+1 202 555 0100")
	b.Fill("since", "2025-01-01T00:00")
	b.Click("Add number")
	b.See("Added +12025550100", "No owner", "2025-01-01 00:00:00")

	b.Click("Move number")
	b.Fill("Account", "bolt")
	b.Fill("since", "2999-03-01T00:00")
	b.Click("Move number")
	b.See("is in the future")
	b.Audit("number-move-refused")
	b.Fill("since", "2025-03-01T00:00")
	b.Click("Move number")
	b.See("+12025550100 now belongs to bolt.")
	b.Click("Correct the account")
	b.Fill("Right account", "cove")
	b.Click("Correct the account")
	b.NotSee("bolt")
	require.Equal(t, 1, app.Count(`numbers WHERE account = 'cove' AND since = '2025-03-01Z'`))
	b.Audit("number")

	b.Visit("/numbers")
	b.Audit("numbers-dated")
	b.Click("+12025550100")
	b.Click("Remove number")
	b.Click("Remove number")
	b.Search("(202) 555-0100")
	b.See("was one of ours, and has no owner now")
	b.Click("+12025550100")
	b.See("No account owns this number now", "acme", "cove")
	b.Audit("number-free")
}

func TestBrowserSupportSeesHeldMessagesInTheirThread(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	from := app.Source("carrier", standard.Name)
	held := apptest.Message("e1", "m1", event.Sent)
	held.Text, held.Amount, held.Currency = "ההזמנה שלך <b>מוכנה</b>", nil, ""
	heldEvent := from.Deliver(held).Event
	b := deskOf(t, app, auth.Support)
	for _, list := range []string{"threads", "inbox"} {
		b.Visit("/" + list + "?number=202-555-0101")
		b.See("Held messages with this number", held.Text, "No rate")
	}
	b.Audit("inbox-held")

	from.Deliver(apptest.Message("e2", "m2", event.Received))
	b.Visit(views.PathOf(inbox.ThreadOf(apptest.Acme, apptest.Own, apptest.Outside)))
	b.See(held.Text, "Not in the customer’s inbox yet", "No rate in USD")
	b.Audit("thread-held")
	b.Click("Open the held event")
	require.Equal(t, views.PathOf(heldEvent), b.Path())
}
