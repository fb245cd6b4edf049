// Package vonage reads the status and inbound webhooks of Vonage's Messages API v1.
package vonage

import (
	"cmp"
	"net/http"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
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

var messaging = provider.Messaging{Statuses: statuses, Charge: charge}

// Provider is Vonage's format.
type Provider struct{ provider.TextSecret }

// Traits describes the format.
func (Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:      Name,
		Title:     "Vonage",
		GlobalIDs: true,
		// Retries run for 24 hours, and may carry the first attempt's token.
		Window:         25 * time.Hour,
		Pricing:        event.PricingRates,
		OwnSecret:      true,
		Messages:       true,
		Messaging:      messaging,
		DerivedEventID: true,
		Headers:        []string{signatureHeader},
		SecretHelp:     "Paste the signature secret from API Settings in the Vonage dashboard. It is not the API secret.",
		URLHelp:        "Set this URL as both the inbound URL and the status URL of the application's Messages capability.",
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
	id := body.Key("message_uuid", uuid, word)
	status, known := statuses[word]
	if !known {
		return []event.Item{body.Drop(id, "The status %q is not one that this source takes.", word)}
	}

	channel := cmp.Or(event.Channel(body.Word("channel")), event.SMS)
	sms, usage := body.Object("sms"), body.Object("usage")
	message := &event.Message{
		ID:        uuid,
		Status:    status,
		Channel:   channel,
		From:      readAddress(body, "from", channel),
		To:        readAddress(body, "to", channel),
		Segments:  cmp.Or(sms.Segments("count_total"), sms.Segments("num_messages")),
		ErrorCode: body.Object("error").Code("title"),
		Charge:    charge(channel, status),
	}
	if status == event.Received {
		readContent(body, message)
	}
	return []event.Item{body.Item(id, &event.Facts{
		ProviderType: word,
		OccurredAt:   body.Time("timestamp"),
		Amount:       usage.Amount("price"),
		Currency:     usage.Currency("currency"),
		Message:      message,
	})}
}

// readAddress leaves Meta's IDs alone, though some look like phone numbers.
func readAddress(body payload.Fields, name string, channel event.Channel) address.Address {
	if channel == "messenger" || channel == "instagram" {
		return address.Address(body.ID(name))
	}
	return body.Address(name)
}

// charge follows Vonage: SMS and MMS bill on submission, and other channels on delivery.
func charge(channel event.Channel, status event.Status) event.Charge {
	if channel != event.SMS && channel != event.MMS && event.Delivered.Above(status) {
		return event.ChargeNone
	}
	return provider.UsualCharge(status)
}

// readContent reads an inbound message, whose content is in a field named after its type.
func readContent(body payload.Fields, message *event.Message) {
	message.Text = body.Text("text")
	switch kind := body.Word("message_type"); kind {
	case "image", "audio", "video", "file", "vcard", "sticker":
		media := body.Object(kind)
		message.Text = cmp.Or(message.Text, media.Text("caption"))
		payload.Attach(message, event.Attachment{URL: media.URL("url"), ContentType: kind})
	case "content":
		for media := range body.Objects(kind) {
			payload.Attach(message, event.Attachment{URL: media.URL("url"), ContentType: media.Word("type")})
		}
	case "reply":
		message.Text = body.Object(kind).Text("title")
	case "button":
		message.Text = body.Object(kind).Text("text")
	case "reaction":
		message.Text = body.Object(kind).Text("emoji")
	case "location":
		message.Text = body.Object(kind).Place("lat", "long")
	}
}
