package api_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Whatever a customer must not see is spelled with this word.
const hidden = "hidden"

func TestCustomerSeesOneAccountWhiteLabelled(t *testing.T) {
	t.Parallel()
	admin := start(t)
	admin.app.Account("acme")
	admin.app.Account("hidden-rival")
	from := admin.app.Source("hidden-source", "standard")
	own := from.Deliver(apptest.Message("hidden-e1", "hidden-m1", event.Undelivered)).Event.String()
	from.Deliver(apptest.Message("hidden-e2", "hidden-m2", event.Received))
	from.Deliver(apptest.Payment("hidden-e3", "hidden-p1", "5"))
	theirs := apptest.Message("hidden-e4", "hidden-m4", event.Sent)
	theirs.Account, theirs.Text = "hidden-rival", hidden
	rival := admin.get("/events/" + from.Deliver(theirs).Event.String())
	admin.app.Exec(`UPDATE messages SET error_code = 'hidden', attachments = '[{"url": "https://hidden.example", "media_id": "hidden", "content_type": "image/png"}]'`)
	mine := admin.get("/events/" + own)
	admin.post("/ledger/"+mine.text("entry.id")+"/refund", `{"reason": "hidden note"}`, key, "a").is(201)
	admin.call("PATCH", "/accounts/acme", `{"name": "hidden nickname", "suspended": true, "reason": "hidden suspicion"}`).is(200)

	c := admin.as(auth.Customer, "acme")
	clean := func(got reply) reply {
		t.Helper()
		assert.NotContains(t, got.body, hidden, got.asked)
		return got
	}
	clean(c.get("/accounts/acme")).has("balance", "4.9925", "@keys", []string{
		"id", "currency", "balance", "available", "reserved", "credit_limit", "suspended", "overdrawn", "low_balance",
	})
	clean(c.get("/ledger?account=acme")).has("data.#", 4, "data.0.@keys", []string{
		"id", "account", "kind", "description", "amount", "currency", "balance_after", "event", "message", "linked", "segments", "posted_at", "status",
	})
	clean(c.get("/inbox")).has("data.#", 2, "data.0.@keys", []string{
		"id", "account", "event", "thread", "direction", "channel", "from", "to", "status", "failure_reason", "text", "text_erased", "attachments", "entry",
		"reservation", "reference", "occurred_at",
	})
	clean(c.get("/ledger/"+mine.text("entry.id"))).has("status", "undelivered")
	clean(c.get("/inbox/"+mine.text("message.id"))).has("text", "Hello")
	assert.Equal(t, 5, strings.Count(clean(c.get("/ledger.csv")).body, "\n"))
	assert.NotContains(t, fmt.Sprint(c.get("/ledger.xlsx").cells()), hidden)
	statement := clean(c.get("/accounts/acme/statement.csv")).body
	assert.Contains(t, statement, ",Message,'+12025550100,'+12025550101,sms,1,,-0.0075,USD,")
	assert.Contains(t, statement, ",Message refunded,")
	assert.Equal(t, statement, admin.get("/accounts/acme/statement.csv?audience=customer").body)
	assert.NotContains(t, fmt.Sprint(c.get("/accounts/acme/statement.xlsx").cells()), hidden)
	clean(c.get("/accounts/acme/statement")).has("closing", "4.9925")
	c.call("GET", "/accounts/acme/statement.csv?audience=staff", "").blames("audience")
	for _, form := range []string{"", ".csv"} {
		c.call("GET", "/accounts/hidden-rival/statement"+form, "").is(404)
	}
	for _, list := range []string{"/ledger", "/inbox"} {
		cursor, err := base64.RawURLEncoding.DecodeString(c.get(list + "?limit=1").text("next"))
		require.NoError(t, err)
		assert.NotContains(t, string(cursor), hidden)
	}

	c.get("/ledger?event="+own).has("data.#", 2)
	c.get("/inbox?message_id="+mine.text("message.id")).has("data.#", 1)
	for _, probe := range []string{
		"/ledger?message_id=hidden-m1", "/ledger?event=hidden-e1", "/ledger?event=" + rival.text("id"), "/ledger?message_id=" + rival.text("message.id"),
		"/inbox?message_id=hidden-m1", "/inbox?message_id=" + rival.text("message.id"), "/inbox?thread=" + rival.text("message.thread"), "/inbox?text=hidden",
	} {
		c.get(probe).has("data.#", 0)
	}
	assert.Equal(t, 1, strings.Count(c.get("/ledger.csv?message_id=hidden-m1").body, "\n"))
	c.call("GET", "/ledger?view=amount_differs", "").blames("view")

	// What exists for another account is refused in the very words of what does not exist.
	for _, probe := range []struct {
		path, real string
		status     int
	}{
		{"/accounts/", "hidden-rival", 404}, {"/ledger/", rival.text("entry.id"), 404}, {"/inbox/", rival.text("message.id"), 404},
		{"/ledger?account=", "hidden-rival", 403}, {"/ledger.csv?account=", "hidden-rival", 403}, {"/inbox?account=", "hidden-rival", 403},
	} {
		assert.Equal(t, c.call("GET", probe.path+"nothing", "").body, clean(c.call("GET", probe.path+probe.real, "")).is(probe.status).body)
	}
}
