package api_test

import (
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func walkInbox(c client) {
	c.post("/accounts", `{"id": "acme", "name": "Acme Ltd", "currency": "USD"}`).is(201)
	c.post("/numbers", `{"address": "+12025550100", "account": "acme"}`).is(201)
	from, start := c.app.Source("main", "standard"), time.Date(2026, time.January, 5, 14, 0, 0, 0, time.UTC)
	for _, minute := range []int{5, 6, 4} {
		at := start.Add(time.Duration(minute) * time.Minute)
		sample := apptest.Message(at.Format("e1504"), at.Format("m1504"), event.Received)
		sample.OccurredAt, sample.Text = at, at.Format("=15:04")
		from.Deliver(sample)
	}
	c.get("/inbox").has("data.#.message_id", []string{"m1404", "m1406", "m1405"})
	for _, filter := range []string{"", "&account=ACME", "&account=acme+ltd", "&number=202-555-0101"} {
		first := c.get("/inbox?order=occurred&limit=2"+filter).has("data.#.message_id", []string{"m1406", "m1405"})
		c.get("/inbox?order=occurred&cursor="+first.text("next")+filter).has("data.#.message_id", []string{"m1404"})
		c.call("GET", "/inbox?cursor="+first.text("next"), "").blames("cursor")
	}
	c.get("/inbox?order=occurred&from=2026-01-05&to=2026-01-05T14:05").has("data.#.message_id", []string{"m1404"})
	c.get("/threads").has("data.0.last_message.message_id", "m1406")
	lines := strings.Split(c.get("/inbox.csv?order=occurred").body, "\n")
	assert.Len(c.t, lines, 5)
	assert.Contains(c.t, lines[1], ",'=14:06,")
	assert.Len(c.t, c.get("/inbox.xlsx?text=14:04").cells(), 2)

	for body, field := range map[string]string{
		`{"reason": "x"}`: "address", `{"address": "202-555-0101", "reason": "x"}`: "address", `{"address": "+12025550100", "reason": "x"}`: "address",
		`{"address": "+12025550101"}`: "reason", `{"address": "+12025550101", "account": "nobody", "reason": "x"}`: "account",
	} {
		c.post("/erasures", body).blames(field)
	}
	c.post("/erasures?preview=true", `{"address": "+1 202 555 0101"}`).is(200).has("preview", true, "messages", 3, "raw_requests", 3)
	c.get("/inbox?number=%2B12025550101").has("data.#", 3)
	c.post("/erasures", `{"address": "+12025550101", "reason": "ticket 4711"}`).is(200).has("preview", false, "accounts.0.threads", 1)
	c.get("/inbox?number=%2B12025550101").has("data.#", 0)
	c.get("/inbox").has("data.#.text_erased", []bool{true, true, true})
	c.post("/erasures", `{"address": "+12025550101", "reason": "again"}`).is(200).has("messages", 0)
}
