package api_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	st "github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/value/event"
)

// shop has the accounts acme and globex, and a Stripe source whose customer cus_acme is acme's payer.
func shop(c client) *apptest.Source {
	c.app.Account("acme")
	c.app.Account("globex")
	c.app.Payer("cus_acme", "acme")
	return c.app.Source("shop", "stripe")
}

func walkPayments(admin client) {
	c, stripe := admin.as(auth.Finance), shop(admin)
	stripe.Pay(st.Intent(6000), st.Refund("re_1", 3000), st.Checkout(5000, 1000, 0).Naming("globex"), st.Intent(700).Of("pi_2"))
	c.get("/payments/re_1").has("payment_id", "pi_1", "account", "globex", "paid", "60.00", "tax", "10.00", "refunded", "30.00", "disputed", "0.00", "worth", "25.00",
		"entries.#.amount", []string{"60.00", "-30.00", "-30.00", "25.00"}, "entries.#.account", []string{"acme", "acme", "acme", "globex"},
		"entries.#.payment_id", []string{"pi_1", "re_1", "pi_1", "pi_1"})
	c.get("/payments").has("data.#.payment_id", []string{"pi_2", "pi_1"}, "data.0.entries.#", 1)
	c.get("/payments?view=refunded&account=globex&source=shop&payment_id=re_1&from=2026-01-15").has("data.#.worth", []string{"25.00"})
	c.exports("/payments", "account=acme", "pi_2")
	c.call("GET", "/payments/pi_3", "").is(404)
	c.app.RequireVerified()

	second := "/payments/" + c.get("/payments/pi_2").text("id")
	c.post(second+"/correct", why).is(409)
	for _, choice := range []string{"/correct", "/leave"} {
		c.app.Exec(`UPDATE payments SET review = 'differs', story = story::jsonb || jsonb_build_object('tax', $1::int) WHERE payment_id = 'pi_2'`, len(choice)-5)
		c.post(second+choice, why).is(200).has("credited", "4.00")
	}
	c.get(second).has("review", "left", "worth", "6.00")
}

func TestATopUpByHandTakesItsPaymentsKey(t *testing.T) {
	t.Parallel()
	c := start(t)
	stripe := shop(c)
	byHand := func(account, amount, payment string) reply {
		return c.post("/accounts/"+account+"/topups", `{"amount": "`+amount+`", "source": "shop", "payment_id": "`+payment+`"}`)
	}
	first := byHand("globex", "60", "pi_1").is(201).has("payment_id", "pi_1", "kind", "topup", "event", nil)
	c.get("/search?q=pi_1").has("exact.payment", c.get("/payments/pi_1").text("id"))
	assert.Equal(t, []event.Outcome{event.Duplicate, event.Accepted}, stripe.Pay(st.Intent(6000), st.Checkout(5000, 1000, 0)))
	for _, amount := range []string{"60", "50"} {
		again := byHand("globex", amount, "pi_1").is(201).has("id", first.text("id"))
		assert.Equal(t, "true", again.header.Get("Idempotent-Replayed"))
	}
	assert.Contains(t, byHand("globex", "55", "pi_1").is(409).text("detail"), "a credit of USD 50.00")
	byHand("acme", "60", "pi_1").is(409)

	// The other order: staff outrank the payer, but not a name.
	stripe.Pay(st.Intent(1000).Of("pi_2"), st.Intent(500).Of("pi_3").Naming("acme"))
	byHand("globex", "10", "pi_2").is(201).has("account", "globex")
	assert.Contains(t, byHand("globex", "5", "pi_3").is(409).text("detail"), "belongs to the account acme")

	// A refund that waited for the payment follows it.
	stripe.Pay(st.Refund("re_4", 100).Of("pi_4"))
	byHand("acme", "3", "pi_4").is(201)
	c.app.AwaitCount(0, "holds")
	assert.Equal(t, []string{"7.00", "60.00"}, []string{c.app.Balance("acme"), c.app.Balance("globex")})

	byHand("acme", "3", "ch_5").blames("payment_id")
	c.post("/accounts/acme/topups", `{"amount": "3", "payment_id": "pi_5"}`).blames("source")
	c.post("/accounts/acme/topups", `{"amount": "3", "source": "shop", "payment_id": "pi_5", "purpose": "promotion"}`).blames("purpose")
	c.app.RequireVerified()
}

func TestAnAccountTakesAReferenceOnceWhoeverSendsIt(t *testing.T) {
	t.Parallel()
	admin := start(t)
	shop(admin)
	const wire = `{"amount": "10", "reference": "wire-7", "description": "Transfer of 3 May"}`
	var senders sync.WaitGroup
	for range 6 {
		sender := admin.as(auth.Finance)
		senders.Go(func() {
			sender.post("/accounts/acme/topups", wire, key, "a").is(201).has("description", "Transfer of 3 May", "purpose", "payment")
		})
	}
	senders.Wait()
	assert.Equal(t, "10.00", admin.app.Balance("acme"))
	admin.post("/accounts/globex/topups", wire).is(201)
	admin.post("/accounts/acme/topups", `{"amount": "11", "reference": "wire-7"}`).is(409)
	admin.post("/accounts/acme/adjustments", `{"amount": "10", "reference": "wire-7", "reason": "x"}`).is(409)
	admin.post("/accounts/acme/adjustments", `{"amount": "-1", "reference": "rent", "reason": "x", "purpose": "Fee"}`).is(201).has("purpose", "fee", "description", "Fee")
	admin.post("/accounts/acme/adjustments", `{"amount": "1", "reference": "gift", "reason": "x", "purpose": "promotion"}`).blames("purpose")
}

func TestARetryAcrossTheRotationOfAnAPIKeyCreditsOnce(t *testing.T) {
	t.Parallel()
	admin := start(t)
	shop(admin)
	first := admin.as(auth.Finance).post("/accounts/acme/topups", `{"amount": "10"}`, key, "order-1").is(201)
	admin.app.Exec(`UPDATE api_keys SET disabled = true WHERE name = 'finance'`)
	rotated := admin.as(auth.Finance)
	require.Equal(t, first.body, rotated.post("/accounts/acme/topups", `{"amount": "10"}`, key, "order-1").is(201).body)
	assert.Equal(t, "10.00", admin.app.Balance("acme"))
}
