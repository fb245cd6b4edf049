// Package reservation stores the money that a platform sets aside for messages that it is about to send.
//
// The API checks a Draft and passes the resulting Ask to intake. Intake locks the account, calls Load, lets
// package rules grant, settle or release the reservation, and calls Save. A reservation posts no ledger entry.
package reservation

import (
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// State is the stage of a reservation's life.
type State string

// The states. Only an open one holds money, and any can still be settled.
const (
	Open     State = "open"
	Settled  State = "settled"
	Released State = "released"
	// Expired is never stored: it is Open past its time.
	Expired State = "expired"
)

// States lists them all.
var States = []State{Open, Settled, Released, Expired}

// Reservation is the quoted price of one message, set aside.
type Reservation struct {
	ID      ident.Reservation `db:"id" json:"id"`
	Account ident.Account     `db:"account" json:"account"`
	// Reference is the platform's own name for the message. An account takes each one once.
	Reference string `db:"reference" json:"reference"`

	Own        address.Address `db:"own_address" json:"own_address"`
	Outside    address.Address `db:"outside_address" json:"outside_address"`
	Channel    event.Channel   `db:"channel" json:"channel"`
	Category   string          `db:"category" json:"category"`
	Text       string          `db:"text" json:"text"`
	TextErased bool            `db:"text_erased" json:"text_erased"`

	Amount   money.Amount   `db:"amount" json:"amount"`
	Currency money.Currency `db:"currency" json:"currency"`
	ledger.Pricing

	State State `db:"state" json:"state"`
	// Message is the one that settled it; until one does, the first that was matched to it.
	Message ident.Message `db:"message" json:"message"`
	// ReleasedBy is empty where its message's failure released it.
	ReleasedBy audit.Actor `db:"released_by" json:"released_by"`
	ReleasedAt *time.Time  `db:"released_at" json:"released_at"`
	SettledAt  *time.Time  `db:"settled_at" json:"settled_at"`
	ExpiresAt  time.Time   `db:"expires_at" json:"expires_at"`
	CreatedAt  time.Time   `db:"created_at" json:"created_at"`
}

// At returns the reservation with the state that it has at a time.
func (r Reservation) At(now time.Time) Reservation {
	if r.State == Open && !r.ExpiresAt.After(now) {
		r.State = Expired
	}
	return r
}

// Lapsed reports that its time ran out while it was open, whether or not a message settled it later.
func (r Reservation) Lapsed() bool {
	return r.State == Expired || (r.SettledAt != nil && r.ReleasedAt == nil && !r.ExpiresAt.After(*r.SettledAt))
}

// Link ties a provider's message ID to a reservation, as the platform reported it.
type Link struct {
	MessageID   string            `db:"message_id" json:"message_id"`
	Namespace   event.Namespace   `db:"namespace" json:"namespace"`
	Reservation ident.Reservation `db:"reservation" json:"reservation"`
	Source      ident.Source      `db:"source" json:"source"`
	LinkedAt    time.Time         `db:"linked_at" json:"linked_at"`
}

// Key is the message key.
func (l Link) Key() event.Key { return event.Key{Namespace: l.Namespace, ID: l.MessageID} }
