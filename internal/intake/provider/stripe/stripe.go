// Package stripe reads the Stripe events that move a customer's top-up in or out.
package stripe

import (
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Name is this provider's name in the API.
const Name provider.Name = "stripe"

const (
	typeSucceeded  = "payment_intent.succeeded"
	typeWithdrawn  = "charge.dispute.funds_withdrawn"
	typeReinstated = "charge.dispute.funds_reinstated"
)

// A reader gives an object's facts, or a sentence that says why it moves no money.
type reader func(object payload.Fields) (facts *event.Facts, dropped string)

var readers = map[string]reader{
	typeSucceeded:                              readIntent,
	"checkout.session.completed":               readCheckout,
	"checkout.session.async_payment_succeeded": readCheckout,
	"refund.created":                           readRefund,
	"refund.updated":                           readRefund,
	typeWithdrawn:                              readReversal,
	typeReinstated:                             readReinstatement,
}

var types = slices.Sorted(maps.Keys(readers))

// Provider is Stripe's format.
type Provider struct{ provider.UsualReplies }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:       Name,
		Title:      "Stripe",
		GlobalIDs:  true,
		Window:     provider.UsualWindow,
		Pricing:    event.PricingEvent,
		OwnSecret:  true,
		Payments:   true,
		Headers:    []string{signatureHeader},
		SecretHelp: "Paste the endpoint's signing secret, which starts with whsec_, from Webhooks in the Stripe Dashboard.",
		URLHelp:    "Add this URL as a webhook endpoint with snapshot payloads, and select the event types that this source takes.",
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
	switch {
	case kind == "charge.refunded":
		return body.Drop(id, "charge.refunded states a running total; refunds are taken from refund.created and refund.updated.")
	case !known:
		return body.Drop(id, "The type %q is not one that this source takes.", kind)
	}
	body.Require("livemode", "data")
	if live := body.Bool("livemode", false); live != settings.Livemode {
		return body.Drop(id, "The event is from Stripe's %s mode, and this source takes %s mode.", mode(live), mode(!live))
	}

	data := body.Object("data")
	data.Require("object")
	facts, dropped := readObject(data.Object("object"))
	if facts == nil {
		return body.Drop(id, "%s", dropped)
	}
	facts.ProviderType, facts.OccurredAt = kind, body.Time("created")
	return body.Item(id, facts)
}

func mode(live bool) string {
	if live {
		return "live"
	}
	return "test"
}
