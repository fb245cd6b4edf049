package api_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// twoCustomers gives acme and its rival traffic from every provider. It returns all that acme must never read.
func twoCustomers(admin client) (forbidden []string) {
	app, t := admin.app, admin.t
	app.Account("acme", apptest.Own)
	app.Account("hidden-rival", "+447700900777")
	app.TopUp("acme", "9")
	app.TopUp("hidden-rival", "9")
	for _, rate := range []string{
		`"prefix": "1", "price": "0.02"`, `"prefix": "1", "price": "0.03", "channel": "whatsapp"`, `"prefix": "1", "price": "0.0999", "account": "hidden-rival"`,
	} {
		admin.post("/rates", `{"direction": "outbound", "channel": "sms", "currency": "USD", `+rate+`}`).is(200)
	}
	forbidden = []string{hidden, "447700900777", "12025550177", "0.0999", "0.00417", "30007", "cost"}
	for _, format := range catalog.All() {
		name := format.Traits().Name
		from := app.Source("hidden-"+string(name), name)
		forbidden = append(forbidden, string(name)+`"`, format.Traits().Title)
		for owner, parties := range map[ident.Account][2]address.Address{"acme": {apptest.Own, apptest.Outside}, "hidden-rival": {"+447700900777", "+12025550177"}} {
			seed := fmt.Sprint(hidden, name, owner)
			if name == "stripe" {
				paid := apptest.Payment(seed, seed, "5")
				paid.Account = owner
				from.Deliver(paid)
				continue
			}
			for _, status := range []event.Status{event.Sent, event.Delivered, event.Failed} {
				sample := apptest.Message(seed+string(status), seed+string(status), status)
				sample.Account, sample.From, sample.To, sample.Amount = owner, parties[0], parties[1], nil
				if status == event.Delivered {
					reserved := app.Platform().Reserve(owner, "ref-"+owner.String()+provider.HexID(seed), `"to": "`+string(parties[1])+`"`)
					app.Platform().Link(reserved.ID, from.Name(), "hidden-link-"+seed)
					sample.Reservation = reserved.ID
				}
				require.Equal(t, event.Accepted, from.Deliver(sample).Outcome, seed)
			}
		}
	}
	app.Exec(`UPDATE messages SET cost = $1, cost_currency = 'USD', error_code = '30007', attachments = '[{"url": "https://hidden.example"}]'`, money.Must("0.00417"))
	admin.post("/ledger/"+admin.get("/ledger?account=acme&kind=debit").text("data.0.id")+"/refund", `{"reason": "hidden"}`, key, "a").is(201)
	stored, err := postgres.Select[string](t.Context(), app.DB, `
		SELECT unnest(ARRAY[provider_event_id, subject_id]) FROM events
		UNION SELECT unnest(ARRAY[shown_id('msg', id), shown_id('thr', thread), shown_id('evt', event)]) FROM messages WHERE account <> 'acme'
		UNION SELECT shown_id('ent', id) FROM entries WHERE account <> 'acme'
		UNION SELECT id FROM reservations WHERE account <> 'acme'`)
	require.NoError(t, err)
	return append(forbidden, stored...)
}

// readable is all that a reply holds, with its cursor and a workbook's cells spelled out.
func (r reply) readable() string {
	if strings.Contains(r.asked, ".xlsx") && r.status == 200 {
		return fmt.Sprint(r.cells())
	}
	cursor, _ := base64.RawURLEncoding.DecodeString(gjson.Get(r.body, "next").String())
	return strings.ReplaceAll(r.body, `"channel":"whatsapp"`, "") + string(cursor)
}

func TestNoCustomerRouteTellsOfAnotherAccountOrOfAProvider(t *testing.T) {
	t.Parallel()
	admin := start(t)
	forbidden, c := twoCustomers(admin), admin.as(auth.Customer, "acme")
	idsOf := func(owner string) map[string]string {
		message := admin.get("/inbox?status=delivered&account=" + owner)
		return map[string]string{
			"reservations": message.text("data.0.reservation"),
			"accounts":     owner, "inbox": message.text("data.0.id"), "threads": message.text("data.0.thread"), "ledger": admin.get("/ledger?account=" + owner).text("data.0.id"),
		}
	}
	own, rivals := idsOf("acme"), idsOf("hidden-rival")
	probes := map[string][]string{
		"account": {"hidden-rival", "HIDDEN-RIVAL"}, "thread": {rivals["threads"]}, "number": {"%2B12025550177", "%2B447700900777"}, "q": {"7700900777"},
		"reference":  {admin.get("/reservations/" + rivals["reservations"]).text("reference")},
		"message_id": {rivals["inbox"], admin.get("/inbox/" + own["inbox"]).text("message_id")},
		"event":      {admin.get("/inbox/" + rivals["inbox"]).text("event"), admin.get("/inbox/" + own["inbox"]).text("events.0.provider_event_id")},
	}
	// A time's seconds can spell a forbidden amount or code.
	times := regexp.MustCompile(`\d\d:\d\d:\d\d\.\d+`)
	clean := func(got reply) reply {
		t.Helper()
		said := times.ReplaceAllString(got.readable(), "")
		for _, word := range forbidden {
			assert.NotContains(t, said, word, got.asked)
		}
		return got
	}

	var tried int
	for _, route := range operations(t) {
		if roles, _ := route.Operation.Extensions["x-roles"].([]any); !slices.Contains(roles, any("customer")) {
			continue
		}
		tried++
		require.Equal(t, "GET", route.Method)
		path := strings.TrimPrefix(route.Path, "/api/v1")
		area, _, _ := strings.Cut(path[1:], "/")
		whole := clean(c.get(strings.Replace(path, "{id}", own[area], 1)))
		if strings.Contains(path, "{id}") {
			other := clean(c.call("GET", strings.Replace(path, "{id}", rivals[area], 1), "")).is(404)
			assert.Equal(t, c.call("GET", strings.Replace(path, "{id}", "nothing", 1), "").body, other.body, path)
			continue
		}
		assert.Regexp(t, `acme|0\.02`, whole.readable(), "%s has nothing to leak", path)
		for _, parameter := range route.Operation.Parameters {
			name := parameter.Value.Name
			if name == "limit" {
				clean(c.get(path + "?limit=1"))
			}
			for _, probe := range probes[name] {
				// What exists is answered just as what does not.
				got := clean(c.call("GET", path+"?"+name+"="+probe, ""))
				assert.Equal(t, c.call("GET", path+"?"+name+"=nothing", "").readable(), got.readable(), got.asked)
			}
		}
	}
	require.Greater(t, tried, 15)
	c.get("/numbers").has("data.#", 1, "data.0.@keys", []string{"address", "account", "since", "created_at"})
	c.get("/rates").has("data.0.@keys", []string{"id", "account", "direction", "channel", "prefix", "country", "category", "price", "currency", "starts", "ends", "state"})
}

func TestACustomersRatesAreThoseThatPriceIt(t *testing.T) {
	t.Parallel()
	admin := start(t)
	admin.app.Account("acme")
	for _, rate := range []string{
		`"prefix": "44", "price": "1"`, `"prefix": "447", "price": "2"`, `"prefix": "4915", "price": "3"`, `"prefix": "33", "price": "4"`, `"prefix": "33", "price": "5"`,
		`"prefix": "34", "price": "6", "currency": "EUR"`, `"prefix": "1", "price": "7"`, `"prefix": "447", "price": "8", "channel": "mms"`,
		`"prefix": "44", "price": "11", "account": "acme"`, `"country": "DE", "price": "12", "account": "acme"`, `"country": "CA", "price": "13", "account": "acme"`,
	} {
		admin.post("/rates", `{"direction": "outbound", "channel": "sms", "currency": "USD", `+rate+`}`).is(200)
	}
	admin.as(auth.Customer, "acme").get("/rates").has("data.#.price", []string{"13.00", "12.00", "11.00", "8.00", "7.00", "5.00"})

	// 120 has Canada's 204 too, and an own category prices its variants.
	admin.app.Account("globex")
	for _, rate := range []string{
		`"country": "US", "price": "21", "account": "globex"`, `"prefix": "120", "price": "22"`, `"prefix": "1202", "price": "23"`,
		`"prefix": "7", "category": "marketing", "price": "24", "account": "globex"`, `"prefix": "7", "category": "marketing_lite", "price": "25"`,
	} {
		admin.post("/rates", `{"direction": "inbound", "channel": "sms", "currency": "USD", `+rate+`}`).is(200)
	}
	admin.as(auth.Customer, "globex").get("/rates?direction=inbound").has("data.#.price", []string{"24.00", "22.00", "21.00"})
}

func TestAFailureIsInOurWords(t *testing.T) {
	t.Parallel()
	admin := start(t)
	admin.app.Account("acme", apptest.Own)
	admin.app.Rate(event.Outbound, event.SMS, "", "0.01")
	twilio := admin.app.Source("main", "twilio")
	for _, sent := range []struct{ status, code string }{{"undelivered", "30003"}, {"failed", "21610"}, {"undelivered", "30008"}, {"delivered", ""}} {
		sample := apptest.Message("", sent.status+sent.code, event.Status(sent.status))
		sample.ErrorCode = sent.code
		twilio.Deliver(sample)
	}
	admin.as(auth.Customer, "acme").get("/inbox").has("data.#.failure_reason", []any{nil, "not_delivered", "opted_out", "unreachable"})
}
