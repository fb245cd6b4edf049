package api_test

import (
	"slices"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func walkIncidents(admin client) {
	c, operator := admin.as(auth.Finance), admin.as(auth.Operator)
	c.app.Account("acme")
	from := c.app.Source("main", "standard")
	from.Deliver(apptest.Message("e-1", "m-1", event.Sent))
	from.Deliver(apptest.Message("e-2", "m-2", event.Sent))
	c.post("/verify", "").is(200).has("clean", true, "entries", 2, "findings", []int{})
	c.get("/verify").has("clean", true)

	c.post("/settled/import", "source,message_id\nmain,m-1\nmain,m-2\n").is(200).has("incidents", 2)
	open := c.get("/incidents?state=open").has("data.#.source", []string{"main", "main"}, "data.0.kind", "settled_debit")
	first, second := "/incidents/"+open.text("data.0.id"), "/incidents/"+open.text("data.1.id")
	c.get("/ledger/"+open.text("data.0.extra_entry")).has("kind", "debit")
	c.get("/sources/main").has("paused", true)
	operator.post("/sources/main/resume", why).is(409)

	c.post(first+"/refund", why).is(200).has("state", "closed", "resolution", "refunded")
	c.post(first+"/refund", why).is(409)
	c.post(second+"/dismiss", why).is(200)
	c.get(second).has("resolution", "dismissed", "closing_entry", nil)
	c.get("/incidents?state=closed").has("data.#", 2)
	operator.post("/sources/main/resume", why).is(200)
	c.get("/accounts/acme").has("balance", "-0.0075")
}

func walkReviews(admin client) {
	c, operator := admin.as(auth.Finance), admin.as(auth.Operator)
	c.app.Account("acme")
	sent := c.app.Source("main", "standard").Deliver(apptest.Message("e-1", "m-1", event.Sent))
	c.get("/thresholds").has("data.0.opens_at", "800.00")
	c.post("/thresholds", `{"currency": "USD", "amount": 0.01, "percent": 50}`).is(200).has("opens_at", "0.005")
	path := "/reviews/" + c.get("/reviews?account=acme").has("data.#.state", []string{"open"}).text("data.0.id")
	c.get(path).has("blockers.#", 1)
	c.post(path+"/approve", why).is(409)
	c.get("/sources/main/readiness").has("ready", false, "smoke", "missing", "answers.#", 6)

	counted := c.get("/stats").body
	run := operator.post("/sources/main/smoke", "").is(200).has("result", "green", "steps.0.result", "passed").text("id")
	assert.Equal(c.t, counted, c.get("/stats").body)
	c.get("/sources/main/smoke").has("data.#.id", []string{run})
	entry := c.get("/smoke/" + run).text(`evidence.#(step=="first_event").entry`)
	assert.Contains(c.t, c.get("/smoke/"+run+"/evidence.csv").body, entry)
	assert.Contains(c.t, slices.Concat(c.get("/smoke/"+run+"/evidence.xlsx").cells()...), entry)
	operator.post("/events/"+sent.Event.String()+"/replay", why).is(200)
	c.get("/sources/main/readiness").has("ready", true)
	c.post(path+"/approve", why).is(200).has("state", "approved")
	c.post(path+"/approve", why).is(409)
}
