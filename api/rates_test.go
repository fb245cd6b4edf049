package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/platform/auth"
)

func TestRatesKeepTheirHistory(t *testing.T) {
	c := start(t).as(auth.Finance)
	const canada = `{"direction": "outbound", "channel": "sms", "currency": "USD", "country": "Canada", `
	c.post("/rates", canada+`"price": 0.01}`).is(200).has("country", "CA", "prefix", "", "starts", nil, "state", "present")
	rise := c.post("/rates", canada+`"price": 0.02, "starts": "2099-02-01"}`).is(200).has("state", "future").text("id")
	c.post("/rates", canada+`"price": 0.02, "starts": "2099-03-01", "replaces": "`+rise+`"}`).is(200)
	present := c.post("/rates", canada+`"price": 0.015}`).is(200).has("ends", "2099-03-01T00:00:00Z").text("id")
	c.get("/rates?country=ca").has("data.#", 3, "data.0.state", "present", "data.1.state", "future", "data.2.state", "past")

	c.call("DELETE", "/rates/"+present+"?retroactive=true", "").is(204)
	c.get("/rates?state=present").has("data.#", 1, "data.0.price", "0.01")
	c.post("/rates", canada+`"price": 0.03, "retroactive": true}`).is(200).has("starts", nil)
	c.post("/rates?retroactive=true", canada+`"price": 0.04}`).is(200).has("starts", nil)
	c.post("/rates", canada+`"price": 0.03, "prefix": "44"}`).blames("country")
}

func TestAProvidersListIsImportedWithOptions(t *testing.T) {
	c := start(t).as(auth.Finance)
	c.app.Account("acme")
	const path = "/rates/import?direction=outbound&channel=sms&currency=usd"
	const list = "ISO,Country,Description,Price / msg\n,Unknown,Ships,0.9\nNG,Nigeria,One,0.2\nNG,Nigeria,Two,0.3\n"
	assert.Contains(t, c.post(path, list).is(422).text("detail"), "several=highest")
	c.post(path+"&markup=much", list).is(422)
	c.post(path+"&several=highest&markup=10", list).is(200).
		has("new", 1, "changes.0.country", "NG", "changes.0.price", "0.33", "passed_over_count", 1, "passed_over.0.row", "row 2")
	c.post(path+"&preview=true", "account,prefix,price\nacme,,0.01\n").is(200).
		has("changes.0.unusual", "catch_all", "hidden_count", 1, "hidden.0.by.account", "acme", "hidden.0.dearer.country", "NG")
}
