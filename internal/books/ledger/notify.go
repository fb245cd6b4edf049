package ledger

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

type staffEntry struct {
	CustomerEntry
	Reason string      `json:"reason"`
	Actor  audit.Actor `json:"actor"`
}

// crossing is the data of account.low_balance and account.recovered.
type crossing struct {
	Account    ident.Account  `json:"account"`
	Currency   money.Currency `json:"currency"`
	Balance    money.Amount   `json:"balance"`
	LowBalance money.Amount   `json:"low_balance"`
	Entry      ident.Entry    `json:"entry"`
	Event      ident.Event    `json:"event"`
}

// Subscribers returns the destinations that subscribe to a locked account. A sandbox has none.
func (l Locked) Subscribers(id ident.Account) []outbox.Subscriber {
	if owner := l[id]; owner != nil {
		return owner.Subscribers.V
	}
	return nil
}

// linkedElsewhere finds the entries that are linked to another account's, as after a payment has moved.
// It runs a query only for a payment's linked entry that a destination will receive.
func (p *Posting) linkedElsewhere(ctx context.Context, tx *postgres.Tx) (map[ident.Entry]bool, error) {
	var candidates []*Entry
	var links []ident.Entry
	for _, entry := range p.entries {
		// A message's entries are all on one account.
		if entry.Linked != "" && entry.Message == "" && len(p.locked.Subscribers(entry.Account)) > 0 {
			candidates, links = append(candidates, entry), append(links, entry.Linked)
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	stored, err := postgres.Select[*Entry](ctx, tx, `SELECT id, account FROM entries WHERE id = ANY ($1)`, postgres.Array(links))
	owners := map[ident.Entry]ident.Account{}
	for _, entry := range append(stored, p.entries...) {
		owners[entry.ID] = entry.Account
	}
	elsewhere := map[ident.Entry]bool{}
	for _, entry := range candidates {
		elsewhere[entry.ID] = owners[entry.Linked] != entry.Account
	}
	return elsewhere, err
}

// announce adds the notifications for an entry, and for the threshold that it took the balance across.
func (a *LockedAccount) announce(batch *outbox.Batch, entry *Entry, linkedElsewhere bool) {
	if len(a.Subscribers.V) == 0 {
		return
	}
	outbox.Add(batch, a.Subscribers.V, outbox.Notice[CustomerEntry, staffEntry]{
		Type: outbox.LedgerPosted, Event: entry.Event, At: entry.PostedAt,
		Customer: func() CustomerEntry { return Row{Entry: *entry, LinkedElsewhere: linkedElsewhere}.ForCustomer() },
		Staff:    func() staffEntry { return staffEntry{Row{Entry: *entry}.ForCustomer(), entry.Reason, entry.Actor} },
	})
	before, after := a.Account, a.Account
	before.Balance, after.Balance = entry.BalanceAfter.Sub(entry.Amount), entry.BalanceAfter
	var kind outbox.Type
	switch {
	// A balance can be low without having crossed: it began so, or its threshold was raised.
	case after.Low() && (!before.Low() || (!a.LowNotified && entry.Amount.Sign() < 0)):
		kind = outbox.LowBalance
	case !after.Low() && (before.Low() || a.LowNotified):
		kind = outbox.BalanceRecovered
	default:
		return
	}
	a.LowNotified = after.Low()
	form := func() crossing { return crossing{a.ID, a.Currency, after.Balance, a.LowBalance, entry.ID, entry.Event} }
	outbox.Add(batch, a.Subscribers.V, outbox.Notice[crossing, crossing]{
		Type: kind, Event: entry.Event, At: entry.PostedAt, Customer: form, Staff: form,
	})
}
