package api_test

import "github.com/hookledger/hookledger/internal/platform/auth"

func walkNumbers(admin client) {
	c, app := admin.as(auth.Finance), admin.app
	app.Account("acme")
	app.Account("bolt")
	const number, march = "/numbers/+12025550100", "2025-03-01T00:00:00Z"
	c.call("GET", number, "").is(404)
	c.post("/numbers", `{"address": "+12025550100", "account": "acme", "since": "2999-01-01"}`).blames("since")
	c.post("/numbers", `{"address": "+12025550100", "account": "acme", "since": "March"}`).blames("since")
	c.post("/numbers", `{"address": "646-555-0101", "account": "acme"}`).blames("address")
	c.post("/numbers", `{"address": "+12025550100", "account": "acme"}`).is(201).has("since", nil)
	c.get(number).has("account", "acme", "since", nil, "earlier_owners", []int{})

	c.post(number+"/move", `{"account": "acme"}`).is(409)
	c.post(number+"/move", `{"account": "bolt", "since": "2025-03-01T01:00:00+01:00"}`).is(200).has("account", "bolt", "since", march)
	c.get("/numbers").has("data.#.since", []string{march})
	c.get(number).has("account", "bolt", "since", march, "earlier_owners.#.account", []string{"acme"}, "earlier_owners.0.until", march)

	c.call("DELETE", number, "").is(204)
	c.get(number).has("account", nil, "earlier_owners.#.account", []string{"bolt", "acme"})
	c.post(number+"/move", `{"account": "acme"}`).is(404)
	c.post("/numbers", `{"address": "+12025550100", "account": "acme", "since": "beginning"}`).is(201).has("since", nil)
	c.get(number).has("earlier_owners", []int{})

	app.Exec(`INSERT INTO tenures (address, account) VALUES ('n/a', 'acme')`)
	c.get("/search?q=n/a").has("numbers.#.address", []string{"n/a"})
	c.get("/numbers/n%2Fa").has("account", "acme")
	c.call("DELETE", "/numbers/n%2Fa", "").is(204)
}
