// Package stripe reads the Stripe events that move a customer's top-up in or out.
package stripe

import (
	"maps"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Name is this provider's name in the API.
const Name provider.Name = "stripe"

const (
	intentPrefix = "pi_"

	typeSucceeded  = "payment_intent.succeeded"
	typeWithdrawn  = "charge.dispute.funds_withdrawn"
	typeReinstated = "charge.dispute.funds_reinstated"
)

// A reader gives an event's facts, or a sentence that says why it moves no money.
type reader func(object payload.Fields, in envelope) (facts *event.Facts, dropped string)

// envelope is what an event says around its object.
type envelope struct {
	// version starts with its date. It is empty where the event states none, which reads as the newest.
	version string
	created time.Time
}

func (e envelope) before(version string) bool { return e.version != "" && e.version < version }

const (
	// From this version, every refund has its refund.* events. Before it, a charge's had only charge.* ones.
	refundEventsVersion = "2024-10-28"
	// From this version, the part of a charge that is not captured makes no refund, and an invoice names no PaymentIntent.
	basilVersion = "2025-03-31"
)

var readers = map[string]reader{
	typeSucceeded:                              readIntent,
	"checkout.session.completed":               readCheckout,
	"checkout.session.async_payment_succeeded": readCheckout,
	"invoice.paid":                             readInvoice,
	"invoice_payment.paid":                     readInvoicePayment,
	"refund.created":                           readRefund,
	"refund.updated":                           readRefund,
	"refund.failed":                            readRefund,
	"charge.refund.updated":                    readRefund,
	"charge.refunded":                          readRefundedCharge,
	typeWithdrawn:                              readWithdrawal,
	typeReinstated:                             readReinstatement,
}

var types = slices.Sorted(maps.Keys(readers))

// Provider is Stripe's format.
type Provider struct{ provider.UsualReplies }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:          Name,
		Title:         "Stripe",
		GlobalIDs:     true,
		Window:        provider.UsualWindow,
		Pricing:       event.PricingEvent,
		OwnSecret:     true,
		Payments:      true,
		PaymentPrefix: intentPrefix,
		Headers:       []string{signatureHeader},
		SecretHelp:    "Paste the endpoint's signing secret, which starts with whsec_, from Webhooks in the Stripe Dashboard.",
		URLHelp:       "Add this URL as a webhook endpoint with snapshot payloads, and select the event types that this source takes.",
		Contract: provider.Contract{
			Types:    slices.Clone(types),
			EventKey: "the event's id",
			MoneyKey: "the PaymentIntent's, refund's or dispute's id",
		},
	}
}

// Parse reads the request's one event.
func (Provider) Parse(request provider.Request, settings provider.Settings) []event.Item {
	return []event.Item{read(payload.JSON(request.Body), settings)}
}

func read(body payload.Fields, settings provider.Settings) event.Item {
	id := body.ID("id")
	body.Require("type")
	kind := body.Label("type")
	readObject, known := readers[kind]
	if !known {
		return body.Drop(id, "The type %q is not one that this source takes.", kind)
	}
	body.Require("livemode", "data")
	if live := body.Bool("livemode", false); live != settings.Livemode {
		return body.Drop(id, "The event is from Stripe's %s mode, and this source takes %s mode.", mode(live), mode(!live))
	}

	data := body.Object("data")
	data.Require("object")
	in := envelope{body.Label("api_version"), body.Time("created")}
	facts, dropped := readObject(data.Object("object"), in)
	if facts == nil {
		return body.Drop(id, "%s", dropped)
	}
	facts.ProviderType, facts.OccurredAt = kind, in.created
	return body.Item(id, facts)
}

func mode(live bool) string {
	if live {
		return "live"
	}
	return "test"
}
