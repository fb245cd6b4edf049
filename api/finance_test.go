package api_test

import (
	"encoding/csv"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func walkAccounts(admin client) {
	c := admin.as(auth.Finance)
	c.get("/accounts").has("data", []int{}, "next", nil)
	c.post("/accounts", `{"id": "acme", "name": "Acme", "currency": "usd"}`).is(201).
		has("id", "acme", "name", "Acme", "currency", "USD", "balance", "0.00", "overdrawn", false)
	c.post("/accounts", `{"id": "acme", "name": "Again", "currency": "USD"}`).is(409)
	c.post("/accounts", `{"id": "שלום import", "currency": "ILS"}`).is(201)
	c.get("/accounts/"+url.PathEscape("שלום import")).has("currency", "ILS")
	c.post("/accounts", `{"id": "import", "currency": "USD"}`).is(201)
	c.get("/accounts/import").has("id", "import")
	c.call("PATCH", "/accounts/acme", `{"low_balance": 5}`).is(200).has("name", "Acme", "low_balance", "5.00")
	c.get("/accounts?view=low").has("data.#.id", []string{"acme"})
	first := c.get("/accounts?limit=2").has("data.#.id", []string{"import", "שלום import"})
	c.get("/accounts?limit=2&cursor="+first.text("next")).has("data.#.id", []string{"acme"}, "next", nil)

	c.post("/numbers", `{"address": "+1 (202) 555-0100", "account": "acme"}`).is(201).has("address", "+12025550100")
	c.post("/numbers", `{"address": "+12025550100", "account": "import"}`).is(409)
	c.post("/numbers", `{"address": "+12025550109", "account": "nobody"}`).blames("account")
	c.get("/numbers?account=acme").has("data.#.address", []string{"+12025550100"})
	c.call("DELETE", "/numbers/+12025550100", "").is(204)
	c.call("DELETE", "/numbers/%2B12025550100", "").is(404)
	c.post("/payers", `{"payer": "cus/1", "account": "acme"}`).is(201)
	c.get("/payers").has("data.#.payer", []string{"cus/1"})
	c.call("DELETE", "/payers/cus%2F1", "").is(204)
	admin.get("/audit?action=payer").has("data.#.action", []string{"payer.remove", "payer.add"})
}

func walkMoney(admin client) {
	c, app, t := admin.as(auth.Finance), admin.app, admin.t
	app.Account("acme")
	c.post("/accounts/acme/topups", `{"amount": "10"}`).blames(key)
	first := c.post("/accounts/acme/topups", `{"amount": "10"}`, key, "a").is(201).
		has("kind", "topup", "amount", "10.00", "balance_after", "10.00", "event", nil, "message_id", nil, "status", nil)
	again := c.post("/accounts/acme/topups", `{"amount": "10"}`, key, "a").is(201)
	assert.Equal(t, first.body, again.body)
	assert.Equal(t, "true", again.header.Get("Idempotent-Replayed"))
	c.post("/accounts/acme/topups", `{"amount": "11"}`, key, "a").blames(key)
	c.post("/accounts/acme/adjustments", `{"amount": "10", "reason": "x"}`, key, "a").blames(key)
	c.post("/accounts/nobody/topups", `{"amount": "10"}`, key, "b").is(404)
	// The key is the caller's own, and a float would lose the last digits of this number.
	admin.post("/accounts/acme/topups", `{"amount": 123456789012.00000001}`, key, "a").is(201).has("amount", "123456789012.00000001")
	c.post("/accounts/acme/adjustments", `{"amount": -123456789022.00000001, "reason": "typo"}`, key, "c").is(201).has("balance_after", "0.00")

	sent := app.Source("main", "standard").Deliver(apptest.Message("e-1", "m-1", event.Sent))
	c.get("/accounts/acme").has("balance", "-0.0075", "overdrawn", true)
	debit := c.get("/ledger?account=acme&message_id=m-1&kind=debit&event="+sent.Event.String()).
		has("data.#", 1, "data.0.amount", "-0.0075", "data.0.event", sent.Event, "data.0.message_id", "m-1", "data.0.status", "sent")
	id, postedAt := debit.text("data.0.id"), debit.text("data.0.posted_at")
	c.get("/ledger?from="+postedAt).has("data.#.id", []string{id})
	c.get("/ledger?kind=debit&to="+postedAt).has("data.#", 0)

	c.post("/ledger/"+id+"/refund", why).blames(key)
	refund := c.post("/ledger/"+id+"/refund", why, key, "d").is(201).has("kind", "refund", "amount", "0.0075", "linked", id)
	assert.Equal(t, refund.body, c.post("/ledger/"+id+"/refund", why, key, "d").is(201).body)
	c.post("/ledger/"+id+"/refund", why, key, "e").is(409)
	c.get("/ledger/"+id).has("refundable", "0.00", "corrections.#.id", []string{refund.text("id")})
	c.get("/ledger/totals").has("data.0.entries", 5, "data.0.amount", "0.00", "data.0.kinds.debit.amount", "-0.0075")
	c.get("/accounts/acme/statement?to="+refund.text("posted_at")).has("opening", "0.00", "amount", "-0.0075", "closing", "-0.0075", "from", nil)
	c.get("/accounts/acme/balances").has("data.0.balance", "0.00")
	c.get("/accounts/acme/spend").has("data.0.debited", "0.0075", "data.0.returned", "0.0075")

	lines, err := csv.NewReader(strings.NewReader(c.get("/ledger.csv?kind=debit").body)).ReadAll()
	require.NoError(t, err)
	require.Len(t, lines, 2)
	assert.Subset(t, lines[0], []string{"id", "kind", "amount", "balance_after", "event", "message_id", "status", "posted_at"})
	assert.Subset(t, lines[1], []string{id, sent.Event.String(), "m-1", "-0.0075"})
	assert.Contains(t, c.get("/accounts/acme/statement.csv").body, "closing_balance")
	assert.Len(t, c.get("/ledger.xlsx").cells(), 6)
	assert.Len(t, c.get("/accounts/acme/statement.xlsx").cells(), 8)
	assert.Empty(t, c.call("GET", "/accounts/nobody/statement.csv", "").is(404).header.Get("Content-Disposition"))
}

// cells reads a workbook's first sheet.
func (r reply) cells() [][]string {
	book, err := excelize.OpenReader(strings.NewReader(r.body))
	require.NoError(r.t, err)
	defer book.Close()
	rows, err := book.GetRows(book.GetSheetName(0))
	require.NoError(r.t, err)
	return rows
}

func walkBulkRefund(admin client) {
	c := admin.as(auth.Finance)
	c.app.Account("acme")
	from := c.app.Source("main", "standard")
	from.Deliver(apptest.Message("e-1", "m-1", event.Undelivered))
	from.Deliver(apptest.Message("e-2", "m-2", event.Undelivered))
	from.Deliver(apptest.Message("e-3", "m-3", event.Delivered))

	c.post("/refunds", `{"view": "debited_but_failed"}`).blames("view")
	path := "/refunds/" + c.post("/refunds?view=debited_but_failed", "").is(201).has("debits", 2, "totals.0.previewed", "0.015").text("id")
	c.get("/accounts/acme").has("balance", "-0.0225")
	for range 2 {
		c.post(path+"/confirm", why).is(200).has("totals.0.refunded", "0.015")
	}
	c.get(path).has("done", 2, "confirmed", true)
	c.get("/accounts/acme").has("balance", "-0.0075")
}

func walkRates(admin client) {
	c := admin.as(auth.Finance)
	const card = "direction,channel,prefix,price,currency\noutbound,sms,+44,0.04,USD\ninbound,sms,1,0.0075,USD\n"
	c.post("/rates/import?preview=true", card).is(200).has("preview", true, "new", 2, "totals.USD", "0.0475")
	assert.Contains(c.t, c.post("/rates/import", card+"outbound,sms,49,lots,USD\n").is(422).text("detail"), "4")
	c.get("/rates").has("data.#", 0)
	c.post("/rates/import", card, "Content-Type", "application/x-www-form-urlencoded").is(200).has("new", 2)
	c.post("/rates/import", card, "Content-Type", "application/json").is(200).has("unchanged", 2)
	c.get("/rates?direction=outbound").has("data.#", 1, "data.0.prefix", "44", "data.0.price", "0.04", "data.0.account", nil, "data.0.starts", nil)

	id := c.post("/rates", `{"direction": "outbound", "channel": "sms", "prefix": 49, "price": 0.1, "currency": "USD", "starts": "2030-01-01"}`).
		is(200).has("price", "0.10", "starts", "2030-01-01T00:00:00Z").text("id")
	c.post("/rates/import", c.get("/rates.csv").body).is(200).has("unchanged", 3)
	c.post("/rates/import", c.get("/rates.xlsx").body).is(200).has("unchanged", 3)
	c.call("DELETE", "/rates/"+id, "").is(204)
	c.call("DELETE", "/rates/"+id, "").is(404)
}

func walkMoveIn(admin client) {
	c := admin.as(auth.Finance)
	const accounts = "id,name,currency,opening_balance\nacme,Acme,USD,12.5\n"
	c.post("/accounts/import?preview=true", accounts).is(200).has("new", 1, "totals.USD", "12.50")
	c.call("GET", "/accounts/acme", "").is(404)
	c.post("/accounts/import", accounts).is(200).has("posted.USD", "12.50")
	const rental = "account,amount,reference,reason\nacme,-2,rental-01,Number rental\n"
	c.post("/adjustments/import", rental).is(200).has("new", 1)
	c.post("/adjustments/import", rental).is(200).has("unchanged", 1)

	from := c.app.Source("main", "standard")
	c.post("/settled/import", "source,message_id\nmain,m-1\n").is(200).has("new", 1, "incidents", 0)
	from.Deliver(apptest.Message("e-1", "m-1", event.Sent))
	c.get("/inbox?message_id=m-1").has("data.0.billing", "settled")
	c.get("/accounts/acme").has("balance", "10.50")
}

func TestStaffExportsAreAudited(t *testing.T) {
	t.Parallel()
	admin := start(t)
	admin.app.Account("acme")
	admin.get("/ledger.csv?account=acme")
	admin.as(auth.Customer, "acme").get("/ledger.csv")
	admin.get("/audit?action=export").has("data.#.subject", []string{"/api/v1/ledger.csv"}, "data.0.detail", "account=acme")
}
