// Package standard reads Hookledger's own payload, signed as Standard Webhooks
// specifies. Svix signs the same way under its own header names.
package standard

import (
	"cmp"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Name is this provider's name in the API.
const Name provider.Name = "standard"

const paymentSucceeded = "payment.succeeded"

var statuses = map[string]event.Status{
	"message.queued":      event.Queued,
	"message.sent":        event.Sent,
	"message.failed":      event.Failed,
	"message.undelivered": event.Undelivered,
	"message.delivered":   event.Delivered,
	"message.read":        event.Read,
	"message.received":    event.Received,
}

var messaging = provider.Messaging{Statuses: statuses}

// Provider is the Standard Webhooks format.
type Provider struct{ provider.UsualReplies }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:      Name,
		Title:     "Standard Webhooks",
		Window:    provider.UsualWindow,
		Pricing:   event.PricingEvent,
		Messages:  true,
		Messaging: messaging,
		Carrier:   provider.Carrier{Field: "data.reservation"},
		Payments:  true,
		Headers:   []string{specified.id, specified.timestamp, specified.signature, svix.id, svix.timestamp, svix.signature},
		SecretHelp: "Paste the sender's whsec_ secret or whpk_ public key, " +
			"or leave this empty and give the sender the secret that Hookledger makes.",
		URLHelp: "Give this URL to the sender as its webhook endpoint.",
		Contract: provider.Contract{
			Types: []string{
				"message.queued", "message.sent", "message.failed", "message.undelivered",
				"message.delivered", "message.read", "message.received", paymentSucceeded,
			},
			EventKey: "webhook-id",
			MoneyKey: "data.message_id or data.payment_id",
		},
	}
}

// Parse reads the request's one event.
func (Provider) Parse(request provider.Request, _ provider.Settings) []event.Item {
	body := payload.JSON(request.Body)
	names := headerNames(request.Header)
	id := body.CheckID(strings.ToLower(names.id), request.Header.Get(names.id))
	body.Require("type")
	kind := body.Label("type")
	status, isMessage := statuses[kind]
	if !isMessage && kind != paymentSucceeded {
		return []event.Item{body.Drop(id, "The type %q is not one that this source takes.", kind)}
	}

	body.Require("data")
	data := body.Object("data")
	// The sender's word for the event is our own type, so it is not kept twice.
	facts := &event.Facts{OccurredAt: body.Time("timestamp")}
	if isMessage {
		facts.Message = readMessage(data, status)
	} else {
		facts.Payment = &event.Payment{ID: data.ID("payment_id"), Kind: event.PaymentSucceeded}
		data.Require("account", "amount", "currency")
	}
	facts.Account, facts.Amount, facts.Currency = data.Account("account"), data.Amount("amount"), data.Currency("currency")
	if isMessage && data.Has("cost") {
		facts.Cost, facts.CostCurrency = data.Amount("cost"), cmp.Or(data.Currency("cost_currency"), facts.Currency)
	}
	return []event.Item{body.Item(id, facts)}
}

func readMessage(data payload.Fields, status event.Status) *event.Message {
	reservation, readAddress := data.Reservation("reservation"), data.Address
	if reservation != "" && status != event.Received {
		// The reservation has the addresses.
		readAddress = data.OptionalAddress
	}
	message := &event.Message{
		ID:        data.ID("message_id"),
		Status:    status,
		From:      readAddress("from"),
		To:        readAddress("to"),
		Text:      data.Text("text"),
		Segments:  data.Segments("segments"),
		ErrorCode: data.Code("error_code"),

		Reservation: reservation,
	}
	message.Channel, message.ChannelAssumed = provider.StatedChannel(data.Word("channel"))
	message.Charge = messaging.ChargeOf(message.Channel, status)
	if category := data.Word("category"); category != "" {
		message.Terms = &event.Terms{Category: category}
	}
	return message
}
