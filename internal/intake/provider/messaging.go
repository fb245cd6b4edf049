package provider

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Messaging is how a provider reports and bills its messages, in its webhooks and its logs alike.
// The zero value is the usual way.
type Messaging struct {
	// Statuses gives the provider's words as ours, with those that only its logs use.
	Statuses map[string]event.Status
	// Failures gives the provider's error codes that have one plain meaning.
	Failures map[event.Failure][]string
	// Channel derives a message's channel from its ID, where nothing states one.
	Channel func(messageID string) event.Channel
	// Charge is set where the provider bills other statuses than the usual.
	Charge func(event.Channel, event.Status) event.Charge
	// Log is set where a log's row needs more than its status to be billed. It amends the row, whose cost is nil if none is stated.
	Log func(row *event.Message, cost *money.Amount)
	// ReportsSending is set where an earlier status always reports the sending, so that a receipt's time is not its message's.
	ReportsSending bool
	// OmitsPlus is set where the provider documents that its numbers are international, and written with no plus.
	OmitsPlus bool
	// Groups is set where a group message bills for each recipient, under its ID and theirs, while a log has its bare ID.
	Groups bool
	// HidesNumbers is set where a group's recipient may be given now by number, and now by user ID.
	HidesNumbers bool
	// IDs matches this provider's message IDs and no other's. It is nil where they have no distinct shape.
	IDs *regexp.Regexp
	// KnownLog is set where the provider's export has the usual column names, so that nobody needs to pick them.
	KnownLog bool
	// KeyLogged is set where a key may join several fields. It gives a log's row its keys, or says why it cannot.
	KeyLogged func(row *event.Message) (problem string)
	// ByPart is set where each part of a long SMS is a message of its own, and all carry its one reservation.
	ByPart bool
}

// FailureOf is what an error code means, or empty. A sender may also use our own word as its code.
func (m Messaging) FailureOf(code string) event.Failure {
	if code == "" || event.Failure(code).Sentence() != "" {
		return event.Failure(code)
	}
	for failure, codes := range m.Failures {
		if slices.Contains(codes, code) {
			return failure
		}
	}
	return ""
}

// ChannelOf goes by an address's prefix, as in "whatsapp:+1…", or else by the message's ID.
func (m Messaging) ChannelOf(messageID string, addresses ...string) event.Channel {
	if named := event.ChannelInAddress(addresses...); named != "" {
		return named
	}
	if m.Channel != nil {
		return m.Channel(messageID)
	}
	return event.SMS
}

// StatedChannel is the channel that a word names, or else SMS, which is then assumed.
func StatedChannel(word string) (channel event.Channel, assumed bool) {
	if word == "" {
		return event.SMS, true
	}
	return event.Channel(word), false
}

// ChargeOf says whether a status makes its message billable.
func (m Messaging) ChargeOf(channel event.Channel, status event.Status) event.Charge {
	if m.Charge != nil {
		return m.Charge(channel, status)
	}
	return usualCharge(status)
}

// BillLogged gives a log's row the Charge and Terms that its webhooks would have come to. cost is nil where the log states none.
func (m Messaging) BillLogged(message *event.Message, cost *money.Amount) {
	// A log is the provider's last word, so no terms are still to come.
	if message.Charge = m.ChargeOf(message.Channel, message.Status); message.Charge == event.ChargeOnTerms {
		message.Charge = event.ChargeDue
	}
	if m.Log != nil {
		m.Log(message, cost)
	}
	if m.Groups && m.KeyLogged == nil && message.Status != event.Received && message.To != "" && !strings.Contains(message.ID, ":") {
		message.Alias = message.ID + ":" + string(message.To)
	}
}

// EventKey is for a provider that gives events no ID: the message's ID, from the named field, and the status word.
// It keeps apart the events that share both and state other facts.
func EventKey(fields payload.Fields, name string, message *event.Message, word string) string {
	switch {
	case message.StandIn:
		// The whole message may follow.
		return fields.Key(name, message.ID, word, "unavailable")
	case message.Channel == event.RCS && message.Status != event.Received:
		// The SMS that it falls back to repeats its statuses, and looks like any other SMS.
		return fields.Key(name, message.ID, word, "rcs")
	}
	return fields.Key(name, message.ID, word)
}

// usualCharge bills a message once it has gone out or come in.
func usualCharge(status event.Status) event.Charge {
	if status == event.Queued || status == event.Failed {
		return event.ChargeNone
	}
	return event.ChargeDue
}
