package inbox

import (
	"time"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// CustomerMessage is all that a customer may see of a message. It is an
// allow-list: nothing here may name a provider or come from its vocabulary.
type CustomerMessage struct {
	ID        ident.Message   `json:"id"`
	Account   ident.Account   `json:"account"`
	Event     ident.Event     `json:"event"`
	Thread    ident.Thread    `json:"thread"`
	Direction event.Direction `json:"direction"`
	Channel   event.Channel   `json:"channel"`
	From      address.Address `json:"from"`
	To        address.Address `json:"to"`
	Status    event.Status    `json:"status"`
	// FailureReason is null unless the message failed.
	FailureReason *event.Failure       `json:"failure_reason"`
	Text          string               `json:"text"`
	TextErased    bool                 `json:"text_erased"`
	Attachments   []CustomerAttachment `json:"attachments"`
	Entry         ident.Entry          `json:"entry"`
	Reservation   ident.Reservation    `json:"reservation"`
	// Reference is null where the message has no reservation.
	Reference  *string   `json:"reference"`
	OccurredAt time.Time `json:"occurred_at"`
}

// CustomerAttachment leaves out the URL and the media ID, which are the provider's.
type CustomerAttachment struct {
	ContentType string `json:"content_type"`
}

// ForCustomer is the message, white-labelled.
func (m Message) ForCustomer() CustomerMessage {
	attachments := make([]CustomerAttachment, len(m.Attachments.V))
	for i, attachment := range m.Attachments.V {
		attachments[i].ContentType = attachment.ContentType
	}
	var failure *event.Failure
	if reason := m.FailureReason(); reason != "" {
		failure = &reason
	}
	var reference *string
	if m.Reference != "" {
		reference = &m.Reference
	}
	return CustomerMessage{
		ID: m.ID, Account: m.Account, Event: m.Event, Thread: m.Thread, Direction: m.Direction, Channel: m.Channel,
		From: m.From(), To: m.To(), Status: m.Status, Text: m.Text, TextErased: m.TextErased, Attachments: attachments,
		FailureReason: failure, Entry: m.Entry, Reservation: m.Reservation, Reference: reference, OccurredAt: m.OccurredAt.UTC(),
	}
}
