package ledger

import (
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/audit"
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
func (e Entry) ForCustomer() CustomerEntry {
	return CustomerEntry{
		ID: e.ID, Account: e.Account, Kind: e.Kind, Description: e.Described(), Amount: e.Amount, Currency: e.Currency, BalanceAfter: e.BalanceAfter,
		Event: e.Event, Message: e.Message, Linked: e.Linked, Segments: e.Segments, PostedAt: e.PostedAt.UTC(),
	}
}

type staffEntry struct {
	CustomerEntry
	Reason string      `json:"reason"`
	Actor  audit.Actor `json:"actor"`
}

// crossing is an entry's taking a balance across its account's threshold.
type crossing struct {
	Account    ident.Account  `json:"account"`
	Currency   money.Currency `json:"currency"`
	Balance    money.Amount   `json:"balance"`
	LowBalance money.Amount   `json:"low_balance"`
	Entry      ident.Entry    `json:"entry"`
	Event      ident.Event    `json:"event"`
}

// Subscribers gives the destinations that hear of a locked account. A sandbox has none.
func (l Locked) Subscribers(id ident.Account) []outbox.Subscriber {
	if owner := l[id]; owner != nil {
		return owner.Subscribers.V
	}
	return nil
}

// announce tells of an entry that the account has taken, and of the balance that it left.
func (a *LockedAccount) announce(batch *outbox.Batch, entry *Entry) {
	if len(a.Subscribers.V) == 0 {
		return
	}
	outbox.Add(batch, a.Subscribers.V, outbox.Notice[CustomerEntry, staffEntry]{
		Type: outbox.LedgerPosted, Event: entry.Event, At: entry.PostedAt, Customer: entry.ForCustomer,
		Staff: func() staffEntry { return staffEntry{entry.ForCustomer(), entry.Reason, entry.Actor} },
	})
	before, after := a.Account, a.Account
	before.Balance, after.Balance = entry.BalanceAfter.Sub(entry.Amount), entry.BalanceAfter
	var kind outbox.Type
	switch {
	// A balance can be low without having crossed: it began so, or its threshold was raised.
	case after.Low() && (!before.Low() || (!a.ToldLow && entry.Amount.Sign() < 0)):
		kind = outbox.LowBalance
	case !after.Low() && (before.Low() || a.ToldLow):
		kind = outbox.BalanceRecovered
	default:
		return
	}
	a.ToldLow = after.Low()
	form := func() crossing { return crossing{a.ID, a.Currency, after.Balance, a.LowBalance, entry.ID, entry.Event} }
	outbox.Add(batch, a.Subscribers.V, outbox.Notice[crossing, crossing]{
		Type: kind, Event: entry.Event, At: entry.PostedAt, Customer: form, Staff: form,
	})
}
