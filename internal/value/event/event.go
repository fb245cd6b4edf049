// Package event has the types that providers and intake share. A provider parses a webhook
// into Facts, and intake gives each delivery an Outcome.
package event

import (
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Item is one thing that a provider read from a request. Exactly one of Facts,
// Dropped and Malformed is set.
type Item struct {
	// ID is the provider's event ID. It is set whenever it can be read, so that
	// a dropped or refused item can still be found.
	ID    string
	Facts *Facts
	// Dropped says, in a sentence, why the item is outside the source's contract.
	Dropped string
	// Malformed is a fault.Invalid that names the field as the provider spells it.
	Malformed error
}

// Facts is what an event states. It is stored as JSON, so its tags are a stored
// format. Exactly one of Message and Payment is set.
type Facts struct {
	// ProviderType is the provider's own word for the event, such as "message.finalized", unless that is its Type.
	ProviderType string `json:"provider_type,omitempty"`
	// OccurredAt picks the owner and the rate, as Began and Sent say. Intake puts the arrival time where a provider states none.
	OccurredAt time.Time     `json:"occurred_at,omitzero"`
	Account    ident.Account `json:"account,omitempty"`
	// Amount is never negative. It is nil where the event states none. The source's Pricing says whether it is a price.
	Amount   *money.Amount  `json:"amount,omitempty"`
	Currency money.Currency `json:"currency,omitempty"`
	// Charged is set where Amount is a price on any source, as in a log's charge column.
	Charged bool `json:"charged,omitempty"`
	// Cost is what the provider charged us, where that is stated apart from Amount. It is never a price.
	Cost         *money.Amount  `json:"cost,omitempty"`
	CostCurrency money.Currency `json:"cost_currency,omitempty"`
	Message      *Message       `json:"message,omitempty"`
	Payment      *Payment       `json:"payment,omitempty"`
}

// Message is what an event states about a message.
type Message struct {
	// ID is the provider's, with the recipient added where a group bills per recipient.
	ID string `json:"id"`
	// Alias is the other key that the message may be filed under: a group's bare ID, or that ID with the recipient.
	Alias   string  `json:"alias,omitempty"`
	Status  Status  `json:"status"`
	Channel Channel `json:"channel"`
	// ChannelAssumed is set where nothing in the event tells the channel.
	ChannelAssumed bool `json:"channel_assumed,omitempty"`
	// BeganAt is when the provider took the message, where an event about it says so. SentAt is set where it left later.
	BeganAt time.Time `json:"began_at,omitzero"`
	SentAt  time.Time `json:"sent_at,omitzero"`
	// DayOnly is set on a log's row that gives a date and no time of day.
	DayOnly bool `json:"day_only,omitempty"`
	// Guests is set on a log's row: some accounts that have sent from our address without owning it.
	Guests []ident.Account `json:"guests,omitempty"`
	// A status may lack either address: a carrier can report one before it has picked a sender.
	From address.Address `json:"from,omitempty"`
	To   address.Address `json:"to,omitempty"`
	// UserID is the outside person's ID, where it comes beside their number. Alone, it is their address.
	UserID address.Address `json:"user_id,omitempty"`
	Text   string          `json:"text,omitempty"`
	// Described is set where Text is our wording of other content. A release may reword it, so it is never compared.
	Described bool `json:"described,omitempty"`
	// StandIn is set where the content is unavailable for now, and may follow in another event.
	StandIn     bool         `json:"stand_in,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Segments is the stated count, or zero. For RCS it is set only where the provider sells the message by the segment.
	Segments  int    `json:"segments,omitempty"`
	ErrorCode string `json:"error_code,omitempty"`
	Charge    Charge `json:"charge,omitempty"`
	Terms     *Terms `json:"terms,omitempty"`
	// Reservation is the ID that the provider carries back with an outbound message. It need not be one that we have.
	Reservation ident.Reservation `json:"reservation,omitempty"`
	// TextErased is set by retention, after which text is no longer compared.
	TextErased bool `json:"text_erased,omitempty"`
}

// Attachment is shown as a link and never fetched. URL is empty where the
// provider gives only a media ID.
type Attachment struct {
	URL         string `json:"url,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	MediaID     string `json:"media_id,omitempty"`
}

// Charge says whether an event makes its message billable.
type Charge string

// The charges.
const (
	ChargeNone Charge = ""
	ChargeDue  Charge = "due"
	// ChargeOnTerms is due as soon as any event of the message has stated its Terms.
	ChargeOnTerms Charge = "on_terms"
	// ChargeIfRated is for what the provider carries free: due only if the rate card prices it.
	ChargeIfRated Charge = "if_rated"
)

// Terms is how a provider says that it bills a message, remembered from whichever event states it.
type Terms struct {
	Free     bool   `json:"free,omitempty"`
	Category string `json:"category,omitempty"`
	// Assumed is set where Free rests on the category alone, or the category on a reservation alone.
	Assumed bool `json:"assumed,omitempty"`
}

// Type is our word for an event, whichever provider sent it: "message.sent", "payment.succeeded".
type Type string

// Family is how the types of all messages' or all payments' events start.
func (t Type) Family() Type { return t[:strings.IndexByte(string(t), '.')+1] }

// The families.
const (
	MessageTypes Type = "message."
	PaymentTypes Type = "payment."
)

// Type derives our word for the event.
func (f *Facts) Type() Type {
	if f.Payment != nil {
		return PaymentTypes + Type(f.Payment.Kind)
	}
	return MessageTypes + Type(f.Message.Status)
}

// SubjectID is the provider's ID of the message or payment.
func (f *Facts) SubjectID() string {
	if f.Payment != nil {
		return f.Payment.ID
	}
	return f.Message.ID
}

// Began is the earliest time at which the event shows its message to exist.
func (f *Facts) Began() time.Time {
	if f.Message == nil || f.Message.BeganAt.IsZero() || f.OccurredAt.Before(f.Message.BeganAt) {
		return f.OccurredAt
	}
	return f.Message.BeganAt
}

// Sent is the earliest time at which the event shows its message to have left. It is zero for a queued one, and for a bare date.
func (f *Facts) Sent() time.Time {
	switch {
	case f.Message == nil:
		return f.OccurredAt
	case f.Message.Status == Queued, f.Message.DayOnly:
		return time.Time{}
	case f.Message.SentAt.IsZero() || f.OccurredAt.Before(f.Message.SentAt):
		return f.Began()
	}
	return f.Message.SentAt
}

// MaxTextBytes keeps a group of events small. The longest SMS, of 255 segments, is under 80 KiB.
const MaxTextBytes = 128 << 10

// FitStorage cuts what is finer or longer than is kept.
func (f *Facts) FitStorage() {
	// PostgreSQL would round, and could round the year 9999 into one that JSON cannot hold.
	f.OccurredAt = f.OccurredAt.Truncate(time.Microsecond)
	if message := f.Message; message != nil {
		message.BeganAt, message.SentAt = message.BeganAt.Truncate(time.Microsecond), message.SentAt.Truncate(time.Microsecond)
		if len(message.Text) > MaxTextBytes {
			message.Text = text.Clip(message.Text, MaxTextBytes)
		}
	}
}

// Addresses returns our address in the message, and the outside one.
func (m *Message) Addresses() (own, outside address.Address) {
	if m.Status.Direction() == Inbound {
		return m.To, m.From
	}
	return m.From, m.To
}
