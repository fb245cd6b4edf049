package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/stripe"
	"github.com/hookledger/hookledger/internal/intake/rules"
	st "github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/value/money"
)

// fromStripe is nil for an event that is dropped.
func fromStripe(t *testing.T, sent st.Event) *rules.Arrival {
	item := stripe.Provider{}.Parse(provider.Request{Body: sent.Body()}, provider.Settings{Livemode: true})[0]
	require.NoError(t, item.Malformed)
	if item.Facts == nil {
		return nil
	}
	return minted(&rules.Arrival{Delivery: journal.Delivery{Source: "card", ProviderEventID: item.ID}, Namespace: "card", Facts: item.Facts})
}

// balancesAfter gives the events one by one, or as one group with each twice.
func balancesAfter(t *testing.T, events []st.Event, together bool) string {
	w := newWorld()
	var group []*rules.Arrival
	for _, sent := range events {
		switch a := fromStripe(t, sent); {
		case a == nil:
		case together:
			group = append(group, a, fromStripe(t, sent))
		default:
			w.commit(a)
			w.release()
		}
	}
	w.commit(group...)
	w.release()
	return w.balances()
}

func TestEveryOrderOfAPaymentsEventsGivesOneBalance(t *testing.T) {
	inEuros, later := st.Fields{"currency": "eur"}, st.Fields{"created": st.Paid.Unix() + 7200}
	converted := st.Checkout(4600, 920, 0).With(inEuros).With(st.Fields{"currency_conversion": st.Fields{"source_currency": "usd", "amount_subtotal": 5000, "amount_total": 6001}})
	partlyCaptured := st.Intent(10000).With(st.Fields{"amount_received": 6000})
	invoice := st.Intent(6000).As("invoice.paid").With(st.Fields{"id": "in_1", "payment_intent": "pi_1", "amount_paid": 6000, "total": 6000, "tax": 1000}).In(st.December2024)
	for name, story := range map[string]struct {
		want   string
		events []st.Event
	}{
		"refunded in full while disputed":       {"nothing", []st.Event{st.Intent(10000), st.Withdrawn("dp_1", 10000), st.Refund("re_1", 10000), st.Reinstated("dp_1", 10000, 10000, "won")}},
		"a dispute that is won":                 {"acme 70.00", []st.Event{st.Intent(10000), st.Refund("re_1", 3000), st.Withdrawn("dp_1", 7000), st.Reinstated("dp_1", 7000, 7000, "won")}},
		"a dispute that is won in part":         {"acme 40.00", []st.Event{st.Intent(10000), st.Withdrawn("dp_1", 10000), st.Reinstated("dp_1", 10000, 4000, "won")}},
		"a lost dispute after a refund":         {"nothing", []st.Event{st.Intent(10000), st.Refund("re_1", 3000), st.Withdrawn("dp_1", 10000), st.Reinstated("dp_1", 10000, 3000, "lost")}},
		"the same, with no word of how much":    {"nothing", []st.Event{st.Intent(10000), st.Refund("re_1", 3000), st.Withdrawn("dp_1", 10000), st.Reinstated("dp_1", 10000, 10000, "lost")}},
		"the same, with the refund unheard of":  {"nothing", []st.Event{st.Intent(10000), st.Withdrawn("dp_1", 10000), st.Reinstated("dp_1", 10000, 3000, "lost")}},
		"a lost dispute of a part":              {"acme 50.00", []st.Event{st.Intent(10000), st.Refund("re_1", 3000), st.Withdrawn("dp_1", 5000), st.Reinstated("dp_1", 5000, 3000, "lost")}},
		"a dispute above the payment":           {"nothing", []st.Event{st.Intent(10000), st.Withdrawn("dp_1", 10400)}},
		"tax":                                   {"acme 50.00", []st.Event{st.Checkout(5000, 1000, 0), st.Intent(6000)}},
		"tax and a refund":                      {"acme 25.00", []st.Event{st.Checkout(5000, 1000, 0), st.Intent(6000), st.Refund("re_1", 3000)}},
		"tax, shipping and a share that rounds": {"acme 42.31", []st.Event{st.Checkout(5000, 1000, 500), st.Intent(6500), st.Refund("re_1", 1000)}},
		"tax that the PaymentIntent states":     {"acme 50.00", []st.Event{st.Intent(6000).With(st.Fields{"amount_details": st.Fields{"tax": st.Fields{"total_tax_amount": 1000}}})}},
		"a refund that fails":                   {"acme 100.00", []st.Event{st.Intent(10000), st.Refund("re_1", 4000), st.FailedRefund("re_1", 4000)}},
		"and is made again":                     {"acme 60.00", []st.Event{st.Intent(10000), st.Refund("re_1", 4000), st.FailedRefund("re_1", 4000).As("refund.updated"), st.Refund("re_2", 4000)}},
		"a refund that is pending":              {"acme 100.00", []st.Event{st.Intent(10000), st.Refund("re_1", 4000).With(st.Fields{"status": "pending"})}},
		"a capture in part, 2024":               {"acme 60.00", []st.Event{partlyCaptured.In(st.December2024), st.Refund("re_1", 4000).In(st.December2024)}},
		"and a real refund of the same size":    {"acme 20.00", []st.Event{partlyCaptured.In(st.December2024), st.Refund("re_1", 4000).In(st.December2024), st.Refund("re_2", 4000).In(st.December2024)}},
		"a capture in part and a refund, today": {"acme 20.00", []st.Event{partlyCaptured, st.Refund("re_1", 4000)}},
		"a capture in part, as running totals": {"acme 50.00", []st.Event{
			partlyCaptured.In(st.June2024), st.RefundedCharge(10000, 4000).With(st.Fields{"amount_captured": 6000}), st.RefundedCharge(10000, 5000).With(st.Fields{"amount_captured": 6000}),
		}},
		"running totals beside their refunds": {"acme 50.00", []st.Event{
			st.Intent(10000), st.RefundedCharge(10000, 3000).After(1), st.RefundedCharge(10000, 5000).After(2), st.Refund("re_1", 3000).As("charge.refund.updated").In(st.June2024),
		}},
		"a running total whose refund fails, and is made again": {"acme 60.00", []st.Event{
			st.Intent(10000), st.RefundedCharge(10000, 4000).After(1), st.FailedRefund("re_1", 4000).As("charge.refund.updated").After(2), st.RefundedCharge(10000, 4000).After(3),
		}},
		"a running total whose refund fails":     {"acme 100.00", []st.Event{st.Intent(10000), st.RefundedCharge(10000, 4000).After(1), st.FailedRefund("re_1", 4000).After(2)}},
		"a converted currency, before 2025":      {"acme 25.00", []st.Event{converted, st.Intent(5520).With(inEuros), st.Refund("re_1", 2760).With(inEuros)}},
		"and with no refund":                     {"acme 50.00", []st.Event{converted, st.Intent(5520).With(inEuros)}},
		"a converted currency, today":            {"acme 50.00", []st.Event{st.Intent(5000).With(st.Fields{"presentment_details": st.Fields{"presentment_amount": 4600, "presentment_currency": "eur"}})}},
		"a Checkout names another account":       {"globex 25.00", []st.Event{st.Intent(6000), st.Checkout(5000, 1000, 0).Naming("globex"), st.Refund("re_1", 3000)}},
		"its reference does":                     {"globex 50.00", []st.Event{st.Intent(5000), st.Checkout(5000, 0, 0).With(st.Fields{"client_reference_id": "globex"})}},
		"metadata outranks a reference":          {"acme 50.00", []st.Event{st.Intent(6000).Naming("acme"), st.Checkout(5000, 1000, 0).With(st.Fields{"client_reference_id": "order-17"})}},
		"it names an account that is not there":  {"nothing", []st.Event{st.Intent(5000), st.Checkout(5000, 0, 0).Naming("acmee")}},
		"a subscription, 2024":                   {"nothing", []st.Event{st.Intent(5000).With(st.Fields{"invoice": "in_1"}).In(st.December2024)}},
		"a subscription, by its description":     {"nothing", []st.Event{st.Intent(5000).With(st.Fields{"description": "Subscription update"})}},
		"an invoice, by its reference":           {"nothing", []st.Event{st.Intent(5000).With(st.Fields{"payment_details": st.Fields{"order_reference": "in_1"}})}},
		"an invoice, told apart":                 {"nothing", []st.Event{st.Intent(5000), st.InvoicePayment(5000), st.Refund("re_1", 1000)}},
		"an invoice that names its account":      {"globex 50.00", []st.Event{st.Intent(6000).With(st.Fields{"invoice": "in_1"}), invoice.Naming("globex")}},
		"the same, today":                        {"globex 25.00", []st.Event{st.Intent(6000), st.Invoice(5000, 1000, "globex"), st.InvoicePayment(6000), st.Refund("re_1", 3000)}},
		"an invoice's tax, today":                {"acme 50.00", []st.Event{st.Intent(6000).Naming("acme").With(st.Fields{"payment_details": st.Fields{"order_reference": "in_1"}}), st.Invoice(5000, 1000, "")}},
		"an invoice that is paid in parts":       {"nothing", []st.Event{st.Intent(3000), st.Invoice(5000, 1000, "globex"), st.InvoicePayment(3000)}},
		"a reference that is a cart's":           {"acme 50.00", []st.Event{st.Intent(6000), st.Checkout(5000, 1000, 0).With(st.Fields{"client_reference_id": "order-17", "customer": nil})}},
		"a payment outranks its Checkout":        {"acme 50.00", []st.Event{st.Intent(6000).Naming("acme"), st.Checkout(5000, 1000, 0).Naming("globex")}},
		"a dispute that is lost, and then won":   {"acme 70.00", []st.Event{st.Intent(10000), st.Refund("re_1", 3000), st.Reinstated("dp_1", 10000, 3000, "lost"), st.Reinstated("dp_1", 10000, 10000, "won").After(9)}},
		"a refund after a total of unheard ones": {"acme 50.00", []st.Event{st.Intent(10000), st.RefundedCharge(10000, 3000).After(1), st.Refund("re_2", 2000).With(later)}},
		"a total's own refund, dated after it":   {"acme 70.00", []st.Event{st.Intent(10000), st.RefundedCharge(10000, 3000).After(1), st.Refund("re_1", 3000).With(later)}},
		"a purchase with an invoice as receipt":  {"acme 50.00", []st.Event{st.Intent(5000), st.Checkout(5000, 0, 0), st.InvoicePayment(5000)}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, order := range everyOrder(story.events) {
				require.Equal(t, story.want, balancesAfter(t, order, false), "one by one: %v", order)
				require.Equal(t, story.want, balancesAfter(t, order, true), "as a group: %v", order)
			}
		})
	}
}

func TestAConversionThatTheFirstReleaseHeldWaitsToBeAssigned(t *testing.T) {
	w := newWorld()
	held := fromStripe(t, st.Checkout(4600, 0, 0).With(st.Fields{"currency": "eur", "currency_conversion": st.Fields{"source_currency": "usd", "amount_total": 5000}}))
	held.Facts.Payment.Converted.Unconfirmed = true
	w.commit(held)
	w.release()
	require.Equal(t, "nothing", w.balances())
	w.known.Holds[0].Assigned = "acme"
	w.release()
	assert.Equal(t, "acme 50.00", w.balances())
}

// randomPayment is a payment's events, and what it is worth in cents to whom, worked out from what happened and not from the events.
func randomPayment(random *rand.Rand) (events []st.Event, owner string, worth float64) {
	bought, tax := 100*(1+random.IntN(200)), 100*random.IntN(3)*random.IntN(20)
	paid, owner := bought+tax, "acme"
	checkout := st.Checkout(bought, tax, 0)
	if random.IntN(3) == 0 {
		owner, checkout = "globex", checkout.Naming("globex")
	}
	events = []st.Event{checkout, st.Intent(paid)}
	refunded := 0
	for i := range random.IntN(4) {
		id, cents, hour := fmt.Sprint("re_", i), 1+random.IntN(paid/3), 10*i
		made := st.Fields{"created": st.Paid.Unix() + int64(hour)*3600}
		events = append(events, st.Refund(id, cents).With(made).After(hour))
		if random.IntN(2) == 0 {
			events = append(events, st.RefundedCharge(paid, refunded+cents).After(hour))
		}
		if random.IntN(3) == 0 {
			events = append(events, st.FailedRefund(id, cents).With(made).After(hour+5))
		} else {
			refunded += cents
		}
	}
	taken := refunded
	switch random.IntN(4) {
	case 0:
		events, taken = append(events, st.Withdrawn("dp_1", paid)), paid
	case 1:
		events = append(events, st.Withdrawn("dp_1", paid), st.Reinstated("dp_1", paid, paid, "won"))
	case 2:
		events, taken = append(events, st.Withdrawn("dp_1", paid), st.Reinstated("dp_1", paid, max(refunded, 1), "lost")), paid
	}
	return events, owner, float64(bought) * float64(paid-taken) / float64(paid)
}

func TestRandomPaymentsAreWorthTheSameInAnyOrderWithAnyRepeats(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 13))
		events, owner, worth := randomPayment(random)
		want := balancesAfter(t, events, false)
		if cents := int64(worth + 0.5); want != "nothing" || cents > 1 {
			near := func(off int64) string { return fmt.Sprint(owner, " ", money.FromMinor(cents+off, 2)) }
			require.Contains(t, []string{near(0), near(-1)}, want, "seed %d", seed)
		}
		for range 5 {
			order := slices.Clone(events)
			for range random.IntN(4) {
				// Stripe sends some facts under two event IDs.
				again := events[random.IntN(len(events))]
				if again.Type == "refund.created" {
					again = again.As("refund.updated")
				}
				order = append(order, again)
			}
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			assert.Equal(t, want, balancesAfter(t, order, random.IntN(2) == 0), "seed %d: %v", seed, order)
		}
	}
}
