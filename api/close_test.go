package api_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

// aroundNow is a period that holds the whole test.
func aroundNow() string {
	now := time.Now().UTC()
	return "from=" + now.Add(-time.Hour).Format(time.RFC3339) + "&to=" + now.Add(time.Hour).Format(time.RFC3339)
}

// exports requires a value in both forms of a file.
func (c client) exports(stem, query, value string) {
	c.t.Helper()
	assert.Contains(c.t, c.get(stem+".csv?"+query).body, value)
	assert.Contains(c.t, slices.Concat(c.get(stem+".xlsx?"+query).cells()...), value)
}

func walkClose(admin client) {
	c, period := admin.as(auth.Finance), aroundNow()
	c.app.Account("acme")
	from := c.app.Source("main", "standard")
	from.Deliver(apptest.Payment("e-1", "p-1", "10"))
	late := apptest.Message("e-2", "m-2", event.Sent)
	late.OccurredAt = time.Now().AddDate(0, -2, 0)
	from.Deliver(late)

	c.call("GET", "/close", "").blames("month")
	c.get("/close?"+period).has("final", false, "totals.0.topups", "10.00", "totals.0.liability", "9.9925", "totals.0.margin", nil)
	c.get("/close?"+period).has("totals.0.cash", "10.00", "totals.0.net_usage", "-0.0075", "open.#.kind", []string{"not_reconciled"}, "open.0.source", "main")
	c.post("/close?"+period, "").is(409)
	c.get("/close?month=2020-01").has("final", false)
	c.post("/close?from=2020-01-01&to=2020-02-01", "").is(200).has("final", true, "open.#", 0)
	c.exports("/close/journal", period, "Cash")
	c.get("/close?month=2020-01").has("final", true, "to", "2020-02-01T00:00:00Z")
	c.get("/close/accounts?"+period).has("data.#.account", []string{"acme"}, "data.0.usage", "-0.0075", "data.0.closing", "9.9925")
	c.get("/close/late?"+period).has("data.#.message_id", []string{"m-2"})
	c.exports("/close", period, "USD")
	c.exports("/close/accounts", period, "acme")
	c.exports("/close/late", period, "m-2")
}

func walkReconciliation(admin client) {
	c := admin.as(auth.Finance)
	c.app.Account("acme", apptest.Own)
	c.app.Rate(event.Outbound, event.SMS, "1", "0.01")
	c.app.Source("main", "standard", func(draft *source.Draft) { draft.Pricing = "rates" }).Deliver(apptest.Message("e-1", "m-1", event.Sent))
	row := "," + time.Now().UTC().Format(time.RFC3339) + ",+12025550100,+12025550101,sent\n"
	compare := "/reconciliations?source=main&" + aroundNow()

	c.post(compare+"&column_message_id=Ref&column_time=When&column_from=A&column_to=B&column_status=State", "Ref,When,A,B,State\nm-1"+row).
		is(201).has("counts.matched", 1, "counts.lost", 0)
	path := "/reconciliations/" + c.post(compare, "message_id,time,from,to,status\nm-1"+row+"m-2"+row).is(201).has("counts.lost", 1).text("id")
	c.await(path, "stage", "previewed")
	c.post(path+"/preview", "").is(200)
	c.await(path, "stage", "previewed").has("results.0.result", "debited", "results.0.amount", "-0.01")
	c.get(path+"/rows?class=lost").has("data.#.message_id", []string{"m-2"})
	c.exports(path+"/rows", "class=matched", "m-1")
	c.post(path+"/confirm", why).is(200)
	c.await("/reconciliations", "data.0.stage", "done")
	c.get("/accounts/acme").has("balance", "-0.02")

	c.post("/rates", `{"direction": "outbound", "channel": "sms", "prefix": "1", "price": "0.004", "currency": "USD", "retroactive": true}`).is(200)
	path = "/corrections/" + c.post("/corrections?account=acme", "").is(201).text("id")
	c.await(path, "stage", "previewed").has("matched", 2, "totals.0.debits", 2)
	debit := c.get(path+"/changes").has("data.0.paid", "0.01", "data.0.due", "0.004", "data.0.adjustment", nil).text("data.0.debit")
	c.exports(path+"/changes", "", debit)
	c.post(path+"/confirm", why).is(200)
	c.await("/corrections", "data.0.stage", "done")
	c.get("/accounts/acme").has("balance", "-0.008")

	c.app.Exec(`INSERT INTO outages (id, started_at, ended_at) VALUES ('gap_1', now(), now() + interval '1 minute')`)
	c.get("/outages").has(`data.#(id=="gap_1").sources`, []string{"main"})
	assert.NotContains(c.t, c.post("/outages/gap_1/dismiss", why).is(200).body, "gap_1")
}
