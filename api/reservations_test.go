package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// asking is the body of a reservation for acme. A later member overrides an earlier one.
func asking(reference string, more ...string) string {
	return `{` + strings.Join(append([]string{fmt.Sprintf(`"account": "acme", "to": %q, "reference": %q`, apptest.Outside, reference)}, more...), ", ") + `}`
}

func walkReservations(admin client) {
	app, platform := admin.app, admin.as(auth.Sender)
	admin.post("/accounts", `{"id": "acme", "currency": "USD", "credit_limit": 0.02}`).is(201).has("available", "0.02", "reserved", "0.00", "suspended", false)
	app.Rate(event.Outbound, event.SMS, "1", "0.01")
	twilio, hooks := app.Source("main", "twilio"), app.Source("hooks", "standard")
	app.Source("shop", "stripe")
	quote := func(members string) reply {
		return platform.post("/quotes", `{"account": "acme", `+members+`}`).is(200)
	}
	quote(`"to": "+12025550101", "text": "`+strings.Repeat("a", 161)+`"`).has("amount", "0.02", "currency", "USD", "segments", 2, "allowed", true, "reason", nil)
	quote(`"to": "+12025550101", "segments": 3`).has("amount", "0.03", "allowed", false, "reason", "insufficient_funds")
	quote(`"to": "+447700900123"`).has("amount", nil, "allowed", false, "reason", "no_rate")

	first := platform.post("/reservations", asking("order-1", `"text": "Hi"`)).is(201).has("state", "open", "amount", "0.01", "message", nil)
	id := first.text("id")
	first.has("pass_to_provider.#.field", []string{"data.reservation", "StatusCallback"},
		"pass_to_provider.0.value", id, "pass_to_provider.1.value", app.URL+"/webhooks/main?reservation="+id+"#rc=5&rp=all")
	again := platform.post("/reservations", asking("order-1", `"text": "Hi"`, `"channel": "SMS"`, `"expires_in_seconds": 900`)).is(201)
	assert.Equal(admin.t, []string{first.body, "true"}, []string{again.body, again.header.Get("Idempotent-Replayed")})
	for _, other := range []string{
		`"text": "Ho"`, `"to": "+12025550102"`, `"from": "ACME"`, `"channel": "mms"`, `"category": "otp"`, `"segments": 2`, `"expires_in_seconds": 60`,
	} {
		assert.Contains(admin.t, platform.post("/reservations", asking("order-1", `"text": "Hi"`, other)).is(409).text("detail"), "differs in: "+strings.Split(other, `"`)[1])
	}
	platform.post("/reservations", asking("order-2", `"segments": 2`)).is(402).has("reason", "insufficient_funds")
	platform.post("/reservations", asking("order-2", `"to": "+447700900123"`)).is(422).has("reason", "no_rate")
	admin.call("PATCH", "/accounts/acme", `{"suspended": true, "reason": "fraud check"}`).is(200).
		has("suspended", true, "suspension_reason", "fraud check", "reserved", "0.01", "available", "0.01", "balance", "0.00")
	admin.call("PATCH", "/accounts/acme", `{"suspended": true, "reason": "fraud"}`).has("suspension_reason", "fraud")
	platform.post("/reservations", asking("order-2")).is(402).has("reason", "suspended")
	admin.get("/accounts?view=suspended").has("data.#.reserved", []string{"0.01"})
	admin.get("/reservations").has("data.#.id", []string{id})

	sent := apptest.Message("", "m1", event.Sent)
	sent.Account, sent.Reservation = "", ident.Reservation(id)
	twilio.Deliver(sent)
	message := platform.get("/reservations/"+id).has("state", "settled").text("message")
	admin.get("/inbox?reference=order-1").has("data.#.id", []string{message}, "data.0.reservation", id, "data.0.text", "Hi")
	admin.get("/search?q=order-1").has("exact.reservation", id, "reservations.0.message", message)
	admin.get("/search?q="+id).has("exact.reservation", id)
	platform.post("/reservations/"+id+"/release", "").is(200).has("state", "settled")

	admin.call("PATCH", "/accounts/acme", `{"suspended": false, "credit_limit": "1"}`).is(200).has("suspension_reason", nil, "available", "0.99")
	second := platform.post("/reservations", asking("order-2", `"segments": 2`)).is(201).text("id")
	hooks.Deliver(apptest.Message("e2", "m2", event.Sent))
	platform.post("/reservations/"+second+"/link", `{"source": "hooks", "message_id": "m2"}`).is(200).has("state", "settled")
	admin.get("/ledger?message_id=m2").has("data.#.amount", []string{"-0.0125", "-0.0075"}, "data.0.actor", "key:sender")
	third := platform.post("/reservations", asking("order-3")).is(201).text("id")
	platform.get("/reservations?state=open&account=acme").has("data.#.id", []string{third})
	platform.post("/reservations/"+third+"/release", "").is(200).has("state", "released")
	platform.post("/reservations", asking("order-4")).is(201)
	app.PassSeconds("acme", 900)
	for state, references := range map[string][]string{"open": {}, "settled": {"order-2", "order-1"}, "released": {"order-3"}, "expired": {"order-4"}} {
		platform.get("/reservations?state="+state).has("data.#.reference", references)
	}
	admin.as(auth.Customer, "acme").get("/accounts/acme").has("available", "0.97", "credit_limit", "1.00")
	app.RequireVerified()
}

func TestABadAskNamesItsFieldAndReservesNothing(t *testing.T) {
	t.Parallel()
	admin := start(t)
	admin.app.Account("acme")
	admin.app.TopUp("acme", "1")
	admin.app.Rate(event.Outbound, event.SMS, "", "0.01")
	admin.app.Source("shop", "stripe")
	admin.app.Source("hooks", "standard")
	for _, member := range []string{
		`"account": ""`, `"account": "ghost"`, `"account": "` + admin.app.Smoke("hooks").Sandbox.String() + `"`, `"to": ""`, `"to": "(202) 555-0101"`, `"to": 12025550101`,
		`"from": "+"`, `"channel": "s m s!"`, `"category": "a or b"`, `"segments": 0`, `"segments": 1001`, `"segments": 1.5`,
		`"text": "` + strings.Repeat("a", event.MaxTextBytes+1) + `"`, `"amount": "0.01"`,
		`"reference": " "`, `"reference": "` + strings.Repeat("a", 256) + `"`, `"expires_in_seconds": 0`, `"expires_in_seconds": 99999999999999`,
	} {
		admin.post("/reservations", asking("a", member)).blames(strings.Split(member, `"`)[1])
	}
	admin.get("/reservations").has("data.#", 0)
	link := "/reservations/" + admin.post("/reservations", asking("a")).is(201).text("id") + "/link"
	admin.post(link, `{"source": "hooks"}`).blames("message_id")
	admin.post(link, `{"source": "nothing", "message_id": "m"}`).blames("source")
	admin.post(link, `{"source": "shop", "message_id": "m"}`).blames("source")
	admin.post("/reservations/rsv_nothing/link", `{"source": "hooks", "message_id": "m"}`).is(404)
	admin.call("PATCH", "/accounts/acme", `{"credit_limit": "-1"}`).blames("credit_limit")
}

func TestASendersKeyForOneAccountReachesNoOther(t *testing.T) {
	t.Parallel()
	admin := start(t)
	hooks := admin.app.Source("hooks", "standard")
	admin.app.Rate(event.Outbound, event.SMS, "", "0.01")
	for _, id := range []ident.Account{"acme", "rival"} {
		admin.app.Account(id)
		admin.app.TopUp(id, "1")
	}
	theirs := admin.post("/reservations", asking("a", `"account": "rival"`)).is(201).text("id")
	own := admin.as(auth.Sender, "acme")
	mine := own.post("/reservations", `{"to": "+12025550101", "reference": "a"}`).is(201).has("account", "acme").text("id")
	own.post("/reservations", asking("b", `"account": "rival"`)).is(403)
	own.post("/quotes", `{"account": "rival", "to": "+12025550101"}`).is(403)
	own.call("GET", "/reservations?account=RIVAL", "").is(403)
	own.get("/reservations?reference=a").has("data.#.id", []string{mine})
	own.call("GET", "/reservations/"+theirs, "").is(404)
	own.post("/reservations/"+theirs+"/release", "").is(404)
	own.post("/reservations/"+theirs+"/link", `{"source": "hooks", "message_id": "m"}`).is(404)

	sent := apptest.Message("e1", "m1", event.Sent)
	sent.Account = "rival"
	hooks.Deliver(sent)
	assert.NotContains(t, own.post("/reservations/"+mine+"/link", `{"source": "hooks", "message_id": "m1"}`).is(409).body, "rival")
	admin.get("/reservations").has("data.#.state", []string{"open", "open"})
}

func TestAWebhookThatNamesAnotherAccountThanItsReservationIsAConflictToReview(t *testing.T) {
	t.Parallel()
	admin := start(t)
	hooks := admin.app.Source("hooks", "standard")
	admin.app.Rate(event.Outbound, event.SMS, "", "0")
	admin.app.Account("acme")
	admin.app.Account("rival")
	sent := apptest.Message("e1", "m1", event.Sent)
	sent.Account, sent.Reservation = "rival", ident.Reservation(admin.post("/reservations", asking("a")).is(201).text("id"))
	first := hooks.Deliver(sent)
	assert.Equal(t, event.Conflict, first.Outcome)
	admin.get("/deliveries/"+first.Delivery.String()).has("differences.0.first", "acme", "differences.0.later", "rival")
	admin.post("/deliveries/"+first.Delivery.String()+"/review", why).is(200)
	hooks.Deliver(sent)
	admin.get("/conflicts?state=reviewed").has("data.#", 2)
	assert.Zero(t, admin.app.Count("entries"))
}

func TestFinanceBillsAMessageAsItWentAndThatStands(t *testing.T) {
	t.Parallel()
	admin := start(t)
	hooks := admin.app.Source("hooks", "standard")
	admin.app.Rate(event.Outbound, event.SMS, "", "0.01")
	admin.app.Account("acme")
	admin.app.TopUp("acme", "1")
	sent := apptest.Message("e1", "m1", event.Sent)
	sent.Amount, sent.Currency, sent.Segments = nil, "", 3
	sent.Reservation = ident.Reservation(admin.post("/reservations", asking("a")).is(201).text("id"))
	page := "/events/" + hooks.Deliver(sent).Event.String()
	admin.get("/ledger?view=amount_differs").has("data.#.other_amount", []string{"0.03"})
	assert.Contains(t, admin.get(page).body, "which was not posted")

	path := "/corrections/" + admin.post("/corrections?view=amount_differs", "").is(201).text("id")
	admin.await(path, "stage", "previewed")
	admin.post(path+"/confirm", why).is(200)
	admin.await(path, "stage", "done")
	sent.EventID, sent.Type, sent.OccurredAt = "e2", "message.delivered", time.Now().Add(-time.Minute)
	hooks.Deliver(sent)
	admin.get("/accounts/acme").has("balance", "0.97")
	admin.get("/ledger?view=amount_differs").has("data.#", 0)
	assert.NotContains(t, admin.get(page).body, "which was not posted")
	admin.app.RequireVerified()
}
