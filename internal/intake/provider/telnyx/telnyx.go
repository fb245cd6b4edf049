// Package telnyx reads the messaging webhooks of Telnyx's API v2.
package telnyx

import (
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
	typeDelivered = "message.delivered"
	typeFailed    = "message.failed"
	typeRead      = "message.read"
	typeReceived  = "message.received"
	// A message that the business sent from the WhatsApp Business app.
	typeEcho = "message.echo"
	// Well past the size of a group MMS. Each recipient is an event of its own.
	maxRecipients = 50
)

var types = []string{typeSent, typeFinalized, typeDelivered, typeFailed, typeRead, typeReceived, typeEcho}

// impliedStatuses stand in where a recipient has no status, as on WhatsApp.
var impliedStatuses = map[string]string{typeSent: "sent", typeDelivered: "delivered", typeFailed: "failed", typeRead: "read", typeEcho: "sent"}

var statuses = map[string]event.Status{
	"queued":  event.Queued,
	"sending": event.Queued,
	"sent":    event.Sent,
	// These went out, and no receipt came. A group's recipients at other carriers are always unknown.
	"delivery_unconfirmed": event.Sent,
	"dlr_unconfirmed":      event.Sent,
	"dlr_timeout":          event.Sent,
	"unknown":              event.Sent,
	"sending_failed":       event.Failed,
	"expired":              event.Failed,
	"failed":               event.Failed,
	"gw_reject":            event.Failed,
	"gw_timeout":           event.Failed,
	"delivery_failed":      event.Undelivered,
	"delivered":            event.Delivered,
	"read":                 event.Read,
}

var failures = map[event.Failure][]string{
	event.InvalidNumber: {"40001", "40012"}, event.OptedOut: {"40300"}, event.Blocked: {"40002", "40003"}, event.Expired: {"40005"},
}

var messaging = provider.Messaging{Statuses: statuses, Failures: failures, Charge: provider.NetworkCharge, Log: provider.NetworkLog, ReportsSending: true, Groups: true}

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
		Carrier:    provider.Carrier{Field: "webhook_url", IsURL: true},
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
	shared := readReport(fields, kind)
	shared.facts.OccurredAt = data.Time("occurred_at")
	if kind == typeReceived {
		return []event.Item{shared.inbound(id)}
	}

	recipients := readRecipients(fields, kind)
	if body.Err() != nil {
		return []event.Item{body.Item(id, nil)}
	}
	if len(recipients) == 1 {
		return []event.Item{shared.outbound(recipients[0], id, fields.Has("group_message_id"))}
	}
	// The stated cost is not any one recipient's.
	shared.facts.Amount, shared.facts.Currency = nil, ""
	items := make([]event.Item, len(recipients))
	for i, to := range recipients {
		items[i] = shared.outbound(to, to.Key(to.name, id, string(to.Address(to.name))), true)
	}
	return items
}
