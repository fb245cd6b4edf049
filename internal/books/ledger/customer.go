package ledger

import (
	"time"

	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// CustomerEntry is all that a customer may see of an entry. It is an allow-list:
// no provider's ID, no staff note and no actor.
type CustomerEntry struct {
	ID           ident.Entry    `json:"id"`
	Account      ident.Account  `json:"account"`
	Kind         Kind           `json:"kind"`
	Description  string         `json:"description"`
	Amount       money.Amount   `json:"amount"`
	Currency     money.Currency `json:"currency"`
	BalanceAfter money.Amount   `json:"balance_after"`
	Event        ident.Event    `json:"event"`
	Message      ident.Message  `json:"message"`
	Linked       ident.Entry    `json:"linked"`
	Segments     int            `json:"segments"`
	PostedAt     time.Time      `json:"posted_at"`
}

// ForCustomer is the entry, white-labelled.
func (r Row) ForCustomer() CustomerEntry {
	return CustomerEntry{
		ID: r.ID, Account: r.Account, Kind: r.Kind, Description: r.Described(), Amount: r.Amount, Currency: r.Currency, BalanceAfter: r.BalanceAfter,
		Event: r.Event, Message: r.Message, Linked: r.ownLinked(), Segments: r.Segments, PostedAt: r.PostedAt.UTC(),
	}
}

// ownLinked is Linked for a customer, who must not see another account's entry.
func (r Row) ownLinked() ident.Entry {
	if r.LinkedElsewhere {
		return ""
	}
	return r.Linked
}
