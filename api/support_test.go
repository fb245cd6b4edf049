package api_test

import (
	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func walkEvents(admin client) {
	c, operator, t := admin.as(auth.Support), admin.as(auth.Operator), admin.t
	c.app.Account("acme", apptest.Own)
	from := c.app.Source("main", "standard")
	sample := apptest.Message("e-1", "m-1", event.Sent)
	signed := from.Signed(sample)
	hook := func(body string) reply {
		var headers []string
		for name := range signed.Header {
			headers = append(headers, name, signed.Header.Get(name))
		}
		return client{t: t, app: c.app, succeeded: c.succeeded}.send("POST", "/webhooks/main", body, headers...)
	}
	first := hook(string(signed.Body)).is(200).has("outcome", "accepted")
	id := first.text("event")
	hook(string(signed.Body)).is(200).has("outcome", "duplicate", "signal", "event_id")
	forged := hook("<b>forged</b>\x00").is(401).text("delivery")
	sample.Text = "Other"
	conflict := from.Deliver(sample).Delivery.String()

	for _, text := range []string{id, "e-1", "m-1", "%2B12025550101", "+12025550101"} {
		c.get("/events?q="+text).has("data.#.id", []string{id})
	}
	c.get("/search?q=m-1").has("events.#.id", []string{id})
	c.get("/search?q="+id).has("exact.event", id)
	c.get("/search?q=nothing").has("exact", nil, "events", []int{})
	told := c.get("/events/"+id).has("provider_event_id", "e-1", "type", "message.sent", "state", "applied", "hold", nil)
	assert.JSONEq(t, c.get("/ledger").text("data.0"), told.text("entry"))
	assert.JSONEq(t, c.get("/inbox?account=acme&message_id=m-1&thread="+told.text("message.thread")).text("data.0"), told.text("message"))
	assert.JSONEq(t, c.get("/deliveries?event="+id).text("data"), told.text("deliveries"))
	assert.Contains(t, told.text("ticket"), id)
	assert.NotContains(t, told.text("ticket"), "m-1")
	c.get("/inbox/"+told.text("message.id")).has("events.#.id", []string{id}, "entry.amount", "-0.0075", "text", "Hello")
	c.get("/threads?number=2025550101").has("data.#.id", []string{told.text("message.thread")})
	c.get("/threads/"+told.text("message.thread")).has("last_message.message_id", "m-1")

	c.get("/deliveries?source=main&outcome=rejected_signature").has("data.#.id", []string{forged}, "data.0.event", nil, "data.0.origin", "provider")
	c.get("/deliveries/"+forged).has("reason", "no_secret_matches", "unverified", true, "request.url", c.app.URL+"/webhooks/main")
	assert.Equal(t, "<b>forged</b>\x00", c.get("/deliveries/"+forged+"/body").body)
	c.get("/conflicts?state=unreviewed").has("data.#.id", []string{conflict}, "data.0.differences.0.field", "text")
	c.post("/deliveries/"+conflict+"/review", "").is(200).has("count", 1)
	c.get("/conflicts?state=unreviewed").has("data.#", 0)

	once := map[string]int{"debits": 1, "inbox_rows": 1}
	operator.post("/events/"+id+"/replay", "").blames("reason")
	replayed := operator.post("/events/"+id+"/replay", why).is(200).has("outcome", "duplicate", "before", once, "after", once)
	c.get("/deliveries/"+replayed.text("delivery")).has("origin", "replay", "replay.reason", "ticket 4711")
	operator.post("/deliveries/"+forged+"/replay", why).is(200).has("outcome", "rejected_signature")
	c.get("/stats?source=main").has("provider.accepted", 1, "provider.duplicate", 1, "provider.rejected_signature", 1,
		"provider.rejected_window", 0, "replay.duplicate", 1, "worker.accepted", 0)
	c.get("/stats?to=2020-01-01").has("provider.accepted", 0)
	c.get("/sources/main/health").has("arrived", 4, "refused", 1)

	c.app.Exec(`DELETE FROM requests`)
	operator.post("/events/"+id+"/replay", why).is(410)
	operator.post("/deliveries/"+first.text("delivery")+"/replay", why).is(410)
	c.get("/deliveries/"+forged).has("request", nil)
}
