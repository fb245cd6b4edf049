// Package vonage reads the status and inbound webhooks of Vonage's Messages API v1.
package vonage

import (
	"maps"
	"net/http"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Name is this provider's name in the API.
const Name provider.Name = "vonage"

// An inbound message has no status, so its event key ends with this word of ours.
const inbound = "received"

var statuses = map[string]event.Status{
	"submitted":     event.Sent,
	"rejected":      event.Failed,
	"undeliverable": event.Undelivered,
	"delivered":     event.Delivered,
	"read":          event.Read,
	inbound:         event.Received,
}

var failures = map[event.Failure][]string{
	event.InvalidNumber: {"1170", "1190"}, event.Unreachable: {"1180", "1220"}, event.Blocked: {"1050", "1210"},
}

var messaging = provider.Messaging{Statuses: logStatuses(), Failures: failures, Charge: charge, Log: billRow, ReportsSending: true, OmitsPlus: true}

// logStatuses adds the carriers' words that Vonage's reports pass on.
func logStatuses() map[string]event.Status {
	words := map[string]event.Status{"buffered": event.Sent, "unknown": event.Sent, "expired": event.Undelivered, "deleted": event.Undelivered}
	maps.Copy(words, statuses)
	return words
}

// charge follows Vonage: SMS and MMS bill on submission, and other channels on delivery.
// An undeliverable SMS may never have been submitted, so that status bills nothing by itself.
func charge(channel event.Channel, status event.Status) event.Charge {
	if billsOnSubmission(channel) && status == event.Sent {
		return event.ChargeDue
	}
	return provider.ChargeOnDelivery(status)
}

func billsOnSubmission(channel event.Channel) bool {
	return channel == event.SMS || channel == event.MMS
}

// billRow takes a cost as the sign that a message was submitted, since a log keeps only the last status.
func billRow(row *event.Message, cost *money.Amount) {
	provider.NetworkLog(row, cost)
	if billsOnSubmission(row.Channel) && row.Status != event.Failed && cost != nil && cost.Sign() > 0 {
		row.Charge = event.ChargeDue
	}
}

// Provider is Vonage's format.
type Provider struct{ provider.TextSecret }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:      Name,
		Title:     "Vonage",
		GlobalIDs: true,
		// Retries run for 24 hours, and may carry the first attempt's token.
		Window:     25 * time.Hour,
		Pricing:    event.PricingRates,
		OwnSecret:  true,
		Messages:   true,
		Messaging:  messaging,
		Headers:    []string{signatureHeader},
		Carrier:    provider.Carrier{Field: "client_ref"},
		SecretHelp: "Paste the signature secret from API Settings in the Vonage dashboard. It is not the API secret.",
		URLHelp:    "Set this URL as both the inbound URL and the status URL of the application's Messages capability.",
		Contract: provider.Contract{
			Types:    []string{"submitted", "rejected", "undeliverable", "delivered", "read", inbound},
			EventKey: "message_uuid and status",
			MoneyKey: "message_uuid",
		},
	}
}

// Status is 503 for an unsigned callback, which Vonage then sends again, signed.
func (Provider) Status(outcome event.Outcome, reason event.Reason) int {
	if outcome == event.RejectedSignature && reason == event.Unsigned {
		return http.StatusServiceUnavailable
	}
	return provider.UsualStatus(outcome)
}

// Parse reads the request's one event.
func (Provider) Parse(request provider.Request, _ provider.Settings) []event.Item {
	body := payload.JSON(request.Body)
	uuid := body.ID("message_uuid")
	word := inbound
	if body.Has("status") || (!body.Has("message_type") && !body.Has("text")) {
		body.Require("status")
		word = body.Label("status")
	}
	status, known := statuses[word]
	if !known {
		return []event.Item{body.Drop(body.Key("message_uuid", uuid, word), "The status %q is not one that this source takes.", word)}
	}

	message, usage := readMessage(body, uuid, status), body.Object("usage")
	return []event.Item{body.Item(provider.EventKey(body, "message_uuid", message, word), &event.Facts{
		ProviderType: word,
		OccurredAt:   body.Time("timestamp"),
		Amount:       usage.Amount("price"),
		Currency:     usage.Currency("currency"),
		Message:      message,
	})}
}
