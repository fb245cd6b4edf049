package whatsapp

import (
	"cmp"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
)

// An inbound message has no status, so its event key ends with this word of ours.
const inbound = "received"

var updateLists = []struct {
	name string
	read func(update payload.Fields, own address.Address) event.Item
}{{"statuses", readStatus}, {"messages", readInbound}}

var statuses = map[string]event.Status{
	"sent":      event.Sent,
	"failed":    event.Failed,
	"delivered": event.Delivered,
	"read":      event.Read,
	"played":    event.Read,
}

var messaging = provider.Messaging{Statuses: statuses, Charge: charge, Channel: func(string) event.Channel { return event.WhatsApp }}

// charge follows Meta, which bills on delivery and carries inbound messages free.
func charge(_ event.Channel, status event.Status) event.Charge {
	switch status {
	// "delivered" is skipped when a message is read at once.
	case event.Delivered, event.Read:
		return event.ChargeOnTerms
	case event.Received:
		return event.ChargeIfRated
	default:
		return event.ChargeNone
	}
}

func readStatus(update payload.Fields, own address.Address) event.Item {
	message := &event.Message{ID: update.ID("id"), Channel: event.WhatsApp, From: own}
	// A group message bills once for each participant, and never for the group itself.
	participant := update.Has("recipient_participant_id") || update.Has("recipient_participant_user_id")
	billed := participant || update.Word("recipient_type") != "group"
	if participant {
		message.To = readUser(update, "recipient_participant_id", "recipient_participant_user_id")
		message.ID = update.Key("id", message.ID, string(message.To))
	}
	update.Require("status")
	word := update.Label("status")
	id := update.Key("id", message.ID, word)
	status, known := statuses[word]
	if !known {
		return update.Drop(id, "The status %q is not one that this source takes.", word)
	}

	if !participant {
		message.To = readUser(update, "recipient_id", "recipient_user_id")
	}
	message.Status, message.ErrorCode = status, update.First("errors").Code("code")
	if billed {
		message.Charge = charge(message.Channel, status)
	}
	if update.Has("pricing") {
		pricing := update.Object("pricing")
		free := strings.HasPrefix(pricing.Word("type"), "free")
		message.Terms = &event.Terms{Free: !pricing.Bool("billable", !free), Category: pricing.Word("category")}
	}
	return update.Item(id, &event.Facts{ProviderType: word, OccurredAt: update.Time("timestamp"), Message: message})
}

func readInbound(update payload.Fields, own address.Address) event.Item {
	message := &event.Message{
		ID:      update.ID("id"),
		Status:  event.Received,
		Channel: event.WhatsApp,
		From:    readUser(update, "from", "from_user_id"),
		To:      own,
		Charge:  charge(event.WhatsApp, event.Received),
	}
	id := update.Key("id", message.ID, inbound)
	readContent(update, message)
	return update.Item(id, &event.Facts{ProviderType: inbound, OccurredAt: update.Time("timestamp"), Message: message})
}

// readUser falls back on Meta's ID for a person who hides their number behind a username.
func readUser(update payload.Fields, number, userID string) address.Address {
	if !update.Has(number) && update.Has(userID) {
		return address.Address(update.ID(userID))
	}
	return update.Number(number)
}

// readContent reads the field named after the message's type. Other types are filed with no text.
func readContent(update payload.Fields, message *event.Message) {
	switch kind := update.Word("type"); kind {
	case "text", "system":
		message.Text = update.Object(kind).Text("body")
	case "image", "audio", "video", "document", "sticker":
		media := update.Object(kind)
		message.Text = media.Text("caption")
		// Meta's own links need an access token and soon expire, so only the ID is worth keeping.
		payload.Attach(message, event.Attachment{MediaID: media.OptionalID("id"), ContentType: media.Label("mime_type")})
	case "button":
		message.Text = update.Object(kind).Text("text")
	case "interactive":
		reply := update.Object(kind)
		message.Text = cmp.Or(reply.Object("button_reply").Text("title"), reply.Object("list_reply").Text("title"))
	case "reaction":
		message.Text = update.Object(kind).Text("emoji")
	case "location":
		message.Text = update.Object(kind).Place("latitude", "longitude")
	}
}
