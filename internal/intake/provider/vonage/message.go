package vonage

import (
	"cmp"

	"github.com/nyaruka/phonenumbers"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/content"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
)

// The longest short codes are as long as the numbers of a few islands.
const maxShortCode = 8

// The shape of a shared contact is unconfirmed.
func readMessage(body payload.Fields, uuid string, status event.Status) *event.Message {
	sms := body.Object("sms")
	message := &event.Message{
		ID:        uuid,
		Status:    status,
		Segments:  cmp.Or(sms.Segments("count_total"), sms.Segments("num_messages"), sms.Apart().Segments("total_count")),
		ErrorCode: body.Object("error").Code("title"),

		Reservation: body.Reservation("client_ref"),
	}
	message.Channel, message.ChannelAssumed = provider.StatedChannel(body.Word("channel"))
	message.Charge = charge(message.Channel, status)
	message.From, message.To = readAddress(body, "from", message), readAddress(body, "to", message)
	if message.Channel == event.WhatsApp {
		readWhatsApp(body.Apart().Object("whatsapp"), message)
	}
	if status == event.Received {
		if message.From == "" {
			body.Require("from")
		}
		body.Require("to")
		message.Text = body.Apart().Text("text")
		content.Read(message, body, cmp.Or(content.Kind(body.Word("message_type")), "text"))
	}
	provider.LimitRCSCount(message, len(message.Attachments) == 0)
	return message
}

// readAddress believes that a number is international, as Vonage documents, unless it may be a short code.
func readAddress(body payload.Fields, name string, message *event.Message) address.Address {
	if message.Channel.HasOwnIDs() {
		return address.Address(body.OptionalID(name))
	}
	number := body.OptionalNumber(name)
	if digits := body.Label(name); !payload.FitsE164(digits) || len(digits) > maxShortCode || message.Channel == event.WhatsApp {
		return number
	}
	inbound := message.Status == event.Received
	if (name == "to" && !inbound) || (name == "from" && inbound && fitsItsCountry(number)) {
		return number
	}
	return body.Address(name)
}

func fitsItsCountry(number address.Address) bool {
	parsed, err := phonenumbers.Parse(string(number), phonenumbers.UNKNOWN_REGION)
	return err == nil && phonenumbers.IsPossibleNumberWithReason(parsed) == phonenumbers.IS_POSSIBLE
}

// readWhatsApp reads what Vonage passes on from Meta.
func readWhatsApp(whatsapp payload.Fields, message *event.Message) {
	if message.Status == event.Received {
		sender := whatsapp.Object("sender")
		message.From = cmp.Or(message.From, sender.OptionalNumber("wa_id"))
		provider.SetUserID(message, sender.OptionalAddress("user_id"))
		return
	}
	recipient := whatsapp.Object("recipient")
	message.To = cmp.Or(message.To, recipient.OptionalNumber("wa_id"))
	provider.SetUserID(message, recipient.OptionalAddress("user_id"))
	// Before delivery, a conversation's category would shut out the pricing that may still come.
	if message.Terms = provider.WhatsAppPricing(whatsapp); message.Terms == nil && message.Charge == event.ChargeDue {
		message.Terms = provider.WhatsAppCategory(whatsapp.Object("conversation").Object("origin").Word("type"))
	}
}
