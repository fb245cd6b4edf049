// Package inbox stores messages and their threads. A message has one row, however many events report on it.
// Intake writes with Save. The console and the API read with Get, List and ListThreads.
package inbox

import (
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Billing says whether a message has been paid for, and how.
type Billing string

// The states of billing. The last three are priced.
const (
	Unpriced Billing = "unpriced"
	// AwaitingTerms is billable, but the provider has yet to say on what terms.
	AwaitingTerms Billing = "awaiting_terms"
	Debited       Billing = "debited"
	Free          Billing = "free"
	// Settled was paid for in an earlier system.
	Settled Billing = "settled"
)

// Priced reports whether the message's money is decided.
func (b Billing) Priced() bool { return b != Unpriced && b != AwaitingTerms }

// Message is the inbox row.
type Message struct {
	ID        ident.Message   `db:"id" json:"id"`
	Namespace event.Namespace `db:"namespace" json:"namespace"`
	// MessageID is the provider's.
	MessageID string        `db:"message_id" json:"message_id"`
	Source    ident.Source  `db:"source" json:"source"`
	Account   ident.Account `db:"account" json:"account"`
	// AccountInferred is set while no event has named the account.
	AccountInferred bool            `db:"account_inferred" json:"account_inferred"`
	Thread          ident.Thread    `db:"thread" json:"thread"`
	Direction       event.Direction `db:"direction" json:"direction"`
	Channel         event.Channel   `db:"channel" json:"channel"`
	// ChannelAssumed is set while no event has stated the channel.
	ChannelAssumed bool            `db:"channel_assumed" json:"channel_assumed"`
	Own            address.Address `db:"own_address" json:"own_address"`
	Outside        address.Address `db:"outside_address" json:"outside_address"`

	Text string `db:"text" json:"text"`
	// StandIn is set while the text only says that the content is unavailable.
	StandIn     bool                              `db:"stand_in" json:"stand_in"`
	TextErased  bool                              `db:"text_erased" json:"text_erased"`
	Attachments postgres.JSON[[]event.Attachment] `db:"attachments" json:"attachments,omitzero"`
	// Segments is the stated count, or 0.
	Segments int `db:"segments" json:"segments"`

	Status event.Status `db:"status" json:"status"`
	// Statuses is every status reported so far, in order of arrival.
	Statuses  postgres.JSON[[]event.Status] `db:"statuses" json:"statuses"`
	ErrorCode string                        `db:"error_code" json:"error_code"`
	// Failure is what that code means, where we know. FailureReason is for showing.
	Failure event.Failure `db:"failure" json:"failure"`

	// Reservation prices the message, if it has one. Reference is that one's, and only shownColumns reads it.
	Reservation ident.Reservation `db:"reservation" json:"reservation,omitempty"`
	Reference   string            `json:"-"`

	Billing Billing                     `db:"billing" json:"billing"`
	Terms   postgres.JSON[*event.Terms] `db:"terms" json:"terms,omitzero"`
	Price   *money.Amount               `db:"price" json:"price,omitempty"`
	// Corrected sums the corrections of its debit. Only shownColumns reads it.
	Corrected money.Amount `json:"-"`
	// Repriced is set where another rate came to the same amount, so that no entry records it.
	Repriced postgres.JSON[*ledger.Pricing] `db:"repriced" json:"repriced,omitzero"`
	// Event is the one that was billed; until one is, the one that filed the message.
	Event ident.Event `db:"event" json:"event"`
	Entry ident.Entry `db:"entry" json:"entry,omitempty"`
	// DebitedAt is when that entry was posted.
	DebitedAt *time.Time `db:"debited_at" json:"debited_at,omitempty"`
	// Cost is what the provider charges us, where it says.
	Cost         *money.Amount  `db:"cost" json:"cost,omitempty"`
	CostCurrency money.Currency `db:"cost_currency" json:"cost_currency"`
	// OtherAmount is an amount that an event stated and that differs from the price or cost. It moved nothing.
	OtherAmount *money.Amount `db:"other_amount" json:"other_amount,omitempty"`

	// OccurredAt is the earliest time that any of its events has shown.
	OccurredAt time.Time `db:"occurred_at" json:"occurred_at"`
	// SentAt is the earliest that shows it to have left, and picks its rate.
	SentAt  *time.Time `db:"sent_at" json:"sent_at,omitempty"`
	FiledAt time.Time  `db:"filed_at" json:"filed_at"`

	// Version changes whenever the row does. Only SelectToChange reads it.
	Version string `json:"version,omitempty"`
}

// Paid is the price after corrections, or nil if there is none yet.
func (m Message) Paid() *money.Amount {
	if m.Price == nil {
		return nil
	}
	return new(m.Price.Sub(m.Corrected))
}

// From is the sender.
func (m Message) From() address.Address {
	if m.Direction == event.Inbound {
		return m.Outside
	}
	return m.Own
}

// To is the recipient.
func (m Message) To() address.Address {
	if m.Direction == event.Inbound {
		return m.Own
	}
	return m.Outside
}

// Category is the provider's pricing category, if it has stated one.
func (m Message) Category() string {
	if m.Terms.V == nil {
		return ""
	}
	return m.Terms.V.Category
}

// Free reports whether the provider has said that it does not bill the message.
func (m Message) Free() bool { return m.Terms.V != nil && m.Terms.V.Free }

// ThreadOf names the thread of an account between one of its addresses and an outside one.
// The ID is derived, so a burst over several processes cannot open two.
func ThreadOf(account ident.Account, own, outside address.Address) ident.Thread {
	return ident.Derive[ident.Thread](account.String(), string(own), string(outside))
}
