// Package stripetest builds Stripe's events, as its API versions send them.
package stripetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// The versions on each side of those that changed how refunds and captures are reported.
const (
	June2024     = "2024-06-20"
	December2024 = "2024-12-18.acacia"
	Newest       = "2026-07-29.dahlia"
)

// Paid is when every payment here was made.
var Paid = time.Date(2026, time.January, 15, 12, 0, 0, 0, time.UTC)

// Fields is a JSON object.
type Fields = provider.Object

// Event is one of Stripe's, about the payment pi_1 unless its fields say otherwise. Amounts are in cents.
type Event struct {
	Type, Version string
	Created       time.Time
	Object        Fields
}

func newEvent(kind string, object Fields) Event {
	return Event{kind, Newest, Paid, Fields{"currency": "usd", "payment_intent": "pi_1"}}.With(object)
}

// With sets fields of the event's object.
func (e Event) With(fields Fields) Event {
	e.Object = maps.Clone(e.Object)
	maps.Copy(e.Object, fields)
	return e
}

// In is the event in another API version.
func (e Event) In(version string) Event {
	e.Version = version
	return e
}

// As is the same object under another type.
func (e Event) As(kind string) Event {
	e.Type = kind
	return e
}

// After dates the event some hours after the payment.
func (e Event) After(hours int) Event {
	e.Created = Paid.Add(time.Duration(hours) * time.Hour)
	return e
}

// Naming puts an account in the metadata.
func (e Event) Naming(account string) Event {
	return e.With(Fields{"metadata": Fields{"account": account}})
}

// Of makes the event one of another payment.
func (e Event) Of(intent string) Event {
	if e.Type == "payment_intent.succeeded" {
		return e.With(Fields{"id": intent})
	}
	return e.With(Fields{"payment_intent": intent})
}

// Intent is payment_intent.succeeded, from the customer cus_acme.
func Intent(cents int) Event {
	return newEvent("payment_intent.succeeded", Fields{"id": "pi_1", "payment_intent": nil, "amount": cents, "amount_received": cents, "customer": "cus_acme"})
}

// Checkout is a paid session of cus_acme's.
func Checkout(subtotal, tax, shipping int) Event {
	return newEvent("checkout.session.completed", Fields{
		"id": "cs_1", "mode": "payment", "payment_status": "paid", "customer": "cus_acme", "amount_subtotal": subtotal, "amount_total": subtotal + tax + shipping,
		"total_details": Fields{"amount_discount": 0, "amount_tax": tax, "amount_shipping": shipping},
	})
}

// Refund is one that has succeeded.
func Refund(id string, cents int) Event {
	return newEvent("refund.created", Fields{"id": id, "amount": cents, "status": "succeeded", "created": Paid.Unix()})
}

// FailedRefund is one that has failed since.
func FailedRefund(id string, cents int) Event {
	return Refund(id, cents).As("refund.failed").With(Fields{"status": "failed"})
}

// RefundedCharge is a running total, in a version that has no other event for a refund.
func RefundedCharge(cents, refunded int) Event {
	return newEvent("charge.refunded", Fields{"id": "ch_1", "amount": cents, "amount_captured": cents, "amount_refunded": refunded}).In(June2024)
}

// Withdrawn is a dispute's taking of its funds.
func Withdrawn(id string, cents int) Event {
	return newEvent("charge.dispute.funds_withdrawn", Fields{"id": id, "amount": cents, "status": "needs_response"})
}

// Reinstated gives back some of a dispute's funds.
func Reinstated(id string, cents, back int, status string) Event {
	return Withdrawn(id, cents).As("charge.dispute.funds_reinstated").With(Fields{
		"status": status, "balance_transactions": []Fields{{"amount": -cents, "currency": "usd"}, {"amount": back, "currency": "usd"}},
	})
}

// Invoice is a paid one of a subscription, in the versions where it names no PaymentIntent.
func Invoice(subtotal, tax int, account string) Event {
	return newEvent("invoice.paid", Fields{
		"id": "in_1", "payment_intent": nil, "customer": "cus_acme", "amount_paid": subtotal + tax, "total": subtotal + tax, "total_taxes": []Fields{{"amount": tax}},
		"parent": Fields{"subscription_details": Fields{"metadata": Fields{"account": account}}},
	})
}

// InvoicePayment ties the payment to an invoice, in the versions where its PaymentIntent may not.
func InvoicePayment(cents int) Event {
	return newEvent("invoice_payment.paid", Fields{"id": "inpay_1", "invoice": "in_1", "amount_paid": cents, "payment": Fields{"payment_intent": "pi_1"}})
}

// Body is the request's. The same event has the same ID.
func (e Event) Body() []byte {
	event := Fields{"type": e.Type, "api_version": e.Version, "created": e.Created.Unix(), "livemode": true, "data": Fields{"object": e.Object}}
	event["id"] = fmt.Sprintf("evt_%.12x", sha256.Sum256(mustJSON(event)))
	return mustJSON(event)
}

// Signed is the request, signed by Stripe's own library.
func (e Event) Signed(endpoint string, key secret.Text) provider.Request {
	signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: e.Body(), Secret: key.Reveal()})
	return provider.Request{URL: endpoint, Body: signed.Payload, Header: http.Header{"Stripe-Signature": {signed.Header}}}
}

func mustJSON(fields Fields) []byte {
	raw, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	return raw
}
