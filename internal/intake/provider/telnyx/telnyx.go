// Package telnyx reads the messaging webhooks of Telnyx's API v2.
package telnyx

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Name is this provider's name in the API.
const Name provider.Name = "telnyx"

const (
	typeSent      = "message.sent"
	typeFinalized = "message.finalized"
	typeReceived  = "message.received"
	// Well past the size of a group MMS. Each recipient is an event of its own.
	maxRecipients = 50
)

var types = []string{typeSent, typeFinalized, typeReceived}

var statuses = map[string]event.Status{
	"queued":               event.Queued,
	"sending":              event.Queued,
	"sent":                 event.Sent,
	"delivery_unconfirmed": event.Sent,
	"sending_failed":       event.Failed,
	"expired":              event.Failed,
	"delivery_failed":      event.Undelivered,
	"delivered":            event.Delivered,
}

var messaging = provider.Messaging{Statuses: statuses}

// Provider is Telnyx's format.
type Provider struct{ provider.UsualReplies }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:       Name,
		Title:      "Telnyx",
		GlobalIDs:  true,
		Window:     provider.UsualWindow,
		Pricing:    event.PricingRates,
		OwnSecret:  true,
		PublicKey:  true,
		Messages:   true,
		Messaging:  messaging,
		Headers:    []string{signatureHeader, timestampHeader},
		SecretHelp: "Paste the account's public key, from Keys & Credentials in the Telnyx portal. It is not an API key.",
		URLHelp:    "Set this URL as the messaging profile's webhook URL, with API v2.",
		Contract:   provider.Contract{Types: slices.Clone(types), EventKey: "data.id", MoneyKey: "data.payload.id"},
	}
}

// Parse reads one event, or one for each recipient where a group message lists several.
func (Provider) Parse(request provider.Request, _ provider.Settings) []event.Item {
	body := payload.JSON(request.Body)
	body.Require("data")
	data := body.Object("data")
	id := data.ID("id")
	data.Require("event_type")
	kind := data.Label("event_type")
	if !slices.Contains(types, kind) {
		return []event.Item{data.Drop(id, "The type %q is not one that this source takes.", kind)}
	}

	data.Require("payload")
	fields := data.Object("payload")
	shared := readFacts(fields)
	shared.ProviderType, shared.OccurredAt = kind, data.Time("occurred_at")
	if kind == typeReceived {
		shared.Message.To = fields.First("to").Address("phone_number")
		shared.Message.Status, shared.Message.Charge = event.Received, messaging.ChargeOf(shared.Message.Channel, event.Received)
		fields.Object("from").Require("phone_number")
		return []event.Item{body.Item(id, &shared)}
	}

	recipients := readRecipients(fields)
	if body.Err() != nil {
		return []event.Item{body.Item(id, nil)}
	}
	if len(recipients) == 1 {
		return []event.Item{forRecipient(recipients[0], id, shared, fields.Has("group_message_id"))}
	}
	// The stated cost is not any one recipient's.
	shared.Amount, shared.Currency = nil, ""
	items := make([]event.Item, len(recipients))
	for i, to := range recipients {
		items[i] = forRecipient(to, to.Key("phone_number", id, string(to.Address("phone_number"))), shared, true)
	}
	return items
}

// readFacts reads what every recipient of a message shares.
func readFacts(fields payload.Fields) event.Facts {
	message := &event.Message{
		ID:        fields.ID("id"),
		Channel:   cmp.Or(event.Channel(fields.Word("type")), event.SMS),
		From:      fields.Object("from").OptionalAddress("phone_number"),
		Text:      fields.Text("text"),
		Segments:  fields.Segments("parts"),
		ErrorCode: fields.First("errors").Code("code"),
	}
	for media := range fields.Objects("media") {
		payload.Attach(message, event.Attachment{URL: media.URL("url"), ContentType: media.Label("content_type")})
	}
	cost := fields.Object("cost")
	return event.Facts{Amount: cost.Amount("amount"), Currency: cost.Currency("currency"), Message: message}
}

func readRecipients(fields payload.Fields) (recipients []payload.Fields) {
	for to := range fields.ObjectsApart("to") {
		if len(recipients) == maxRecipients {
			fields.Refuse("to", "lists more than %d recipients", maxRecipients)
			break
		}
		recipients = append(recipients, to)
	}
	if len(recipients) == 0 {
		fields.Refuse("to", "is required")
	}
	return recipients
}

func forRecipient(to payload.Fields, id string, facts event.Facts, group bool) event.Item {
	to.Require("status")
	word := to.Label("status")
	status, known := statuses[word]
	if !known {
		return to.Drop(id, "The status %q is not one that this source takes.", word)
	}
	message := *facts.Message
	message.To, message.Status, message.Charge = to.Address("phone_number"), status, messaging.ChargeOf(message.Channel, status)
	if group {
		message.ID = to.Key("phone_number", message.ID, string(message.To))
	}
	facts.Message = &message
	return to.Item(id, &facts)
}
