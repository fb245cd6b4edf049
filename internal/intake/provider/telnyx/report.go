package telnyx

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/content"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// report is what an event states of a message, for all its recipients.
type report struct {
	fields payload.Fields
	facts  event.Facts
	// onlyText is set where the message holds nothing else.
	onlyText bool
}

func readReport(fields payload.Fields, kind string) report {
	optional := fields.Apart()
	message := &event.Message{
		ID:        fields.ID("id"),
		BeganAt:   cmp.Or(optional.Time("received_at"), optional.Time("sent_at")),
		SentAt:    optional.Time("sent_at"),
		From:      readParty(fields, "from", fields.Object).address(),
		Segments:  fields.Segments("parts"),
		ErrorCode: fields.First("errors").Code("code"),

		Reservation: readReservation(optional),
	}
	message.Channel, message.ChannelAssumed = provider.StatedChannel(fields.Word("type"))
	if kind == typeEcho {
		message.Channel, message.ChannelAssumed = event.WhatsApp, false
	}
	if message.Channel == event.WhatsApp && kind != typeReceived {
		message.Terms = provider.WhatsAppCategory(optional.Word("billing_type"))
	}
	onlyText := readContent(message, fields, kind == typeReceived || kind == typeEcho)
	if kind == typeEcho {
		content.Free(message)
	}
	cost := fields.Object("cost")
	facts := event.Facts{ProviderType: kind, Amount: cost.Amount("amount"), Currency: cost.Currency("currency"), Message: message}
	return report{fields, facts, onlyText}
}

// readReservation takes the message's own URL from the body, as Telnyx does not sign the one that it calls.
// Telnyx's SDK cannot set tags, so the URL is the usual carrier.
func readReservation(fields payload.Fields) ident.Reservation {
	_, query, _ := strings.Cut(fields.Text("webhook_url"), "?")
	values, _ := url.ParseQuery(query)
	return cmp.Or(fields.Reservation("tags"), payload.Form(values).Reservation("reservation"))
}

func (r report) inbound(id string) event.Item {
	message := r.facts.Message
	to := readParty(r.fields, "to", r.fields.First)
	message.Status, message.To = event.Received, to.address()
	r.complete(message)
	if message.To == "" {
		to.Require(to.name)
	}
	if message.From == "" {
		r.fields.Object("from").Require("phone_number")
	}
	return r.fields.Item(id, &r.facts)
}

func (r report) outbound(to party, id string, group bool) event.Item {
	word := cmp.Or(to.Label("status"), impliedStatuses[r.facts.ProviderType])
	if r.facts.ProviderType == typeRead {
		word = impliedStatuses[typeRead]
	}
	status, known := statuses[word]
	if !known {
		to.Require("status")
		return to.Drop(id, "The status %q is not one that this source takes.", word)
	}
	message := *r.facts.Message
	message.Status, message.To = status, to.address()
	if group {
		message.Alias, message.ID = message.ID, to.Key(to.name, message.ID, string(to.Address(to.name)))
	} else if message.To != "" {
		// Another event of the message may list more recipients, and so file this one under their own key.
		message.Alias = to.Apart().Key(to.name, message.ID, string(message.To))
	}
	r.complete(&message)
	r.facts.Message = &message
	return to.Item(id, &r.facts)
}

// complete adds what depends on the status and the outside address.
func (r report) complete(message *event.Message) {
	message.Charge = cmp.Or(message.Charge, messaging.ChargeOf(message.Channel, message.Status))
	if message.Channel == event.WhatsApp {
		// In an echo too, this is the outside person.
		provider.SetUserID(message, r.fields.Apart().Object("body").OptionalAddress("from_user_id"))
	}
	provider.LimitRCSCount(message, r.onlyText)
}

// party is a sender or a recipient, whose address is in the named field.
type party struct {
	payload.Fields
	name string
}

// readParty takes a bare number, as on WhatsApp, or else the object that open finds.
func readParty(fields payload.Fields, name string, open func(string) payload.Fields) party {
	if fields.IsText(name) {
		return party{fields, name}
	}
	return party{open(name), "phone_number"}
}

// address is the agent's ID for our side of an RCS message.
func (p party) address() address.Address {
	return cmp.Or(p.OptionalAddress(p.name), address.Address(p.OptionalID("agent_id")))
}

func readRecipients(fields payload.Fields, kind string) (recipients []party) {
	if !fields.IsText("to") {
		for to := range fields.ObjectsApart("to") {
			if len(recipients) == maxRecipients {
				fields.Refuse("to", "lists more than %d recipients", maxRecipients)
				break
			}
			recipients = append(recipients, party{to, "phone_number"})
		}
	}
	if len(recipients) > 0 {
		return recipients
	}
	// Only a recipient tells how a message was finalized.
	if kind == typeFinalized && !fields.IsText("to") {
		fields.Refuse("to", "is required")
	}
	return []party{readParty(fields, "to", fields.First)}
}
