package intake

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// known is what the database holds about a group's keys.
type known struct {
	storedKeys
	accountIDs []ident.Account
	books      *rules.Books
}

// errUnlockedAccount means that the loaded rows belong to an account that the group did not expect, and so did not lock.
var errUnlockedAccount = errors.New("the group concerns an account that it did not lock")

// lockAndLoad locks every account that the group may touch, and only then reads its keys.
func lockAndLoad(ctx context.Context, tx *postgres.Tx, keys keySet) (known, ledger.Locked, error) {
	keys, err := keys.withInvoices(ctx, tx)
	if err != nil {
		return known{}, nil, err
	}
	ids, err := keys.accounts(ctx, tx)
	if err != nil {
		return known{}, nil, err
	}
	locked, err := keys.lock(ctx, tx, ids)
	if err != nil {
		return known{}, nil, err
	}
	missing := slices.DeleteFunc(ids, func(id ident.Account) bool { return locked[id] != nil })
	stored, err := keys.read(ctx, tx, locked, missing)
	if err != nil {
		return known{}, nil, err
	}
	if slices.ContainsFunc(stored.accounts(), func(id ident.Account) bool { return locked[id] == nil }) {
		return known{}, nil, errUnlockedAccount
	}
	accounts := make(map[ident.Account]account.Account, len(locked))
	for id, held := range locked {
		accounts[id] = held.Account
	}
	k, err := openBooks(ctx, tx, keys.arrivals, stored, accounts)
	if err == nil {
		err = k.loadPrices(ctx, tx, keys.arrivals)
	}
	return k, locked, err
}

func (w keySet) lock(ctx context.Context, tx *postgres.Tx, ids []ident.Account) (ledger.Locked, error) {
	if w.maxWait > 0 {
		return ledger.LockWithin(ctx, tx, w.maxWait, ids...)
	}
	return ledger.LockWhenFree(ctx, tx, ids...)
}

// loadUnlocked loads all but the prices, with no locks, for a caller that will write nothing.
func loadUnlocked(ctx context.Context, q postgres.Querier, arrivals []*arrival) (known, error) {
	keys, err := keysOf(arrivals).withInvoices(ctx, q)
	if err != nil {
		return known{}, err
	}
	stored, err := keys.read(ctx, q, nil, nil)
	if err != nil {
		return known{}, err
	}
	return keys.openUnlocked(ctx, q, stored)
}

func (w keySet) openUnlocked(ctx context.Context, q postgres.Querier, stored storedKeys) (known, error) {
	ids := append(stored.accounts(), w.named...)
	for _, held := range slices.Concat(stored.Waiting, stored.Unapplied) {
		ids = append(ids, held.Facts.V.Account)
	}
	for _, paid := range stored.Payments {
		if paid.Story.V != nil {
			ids = append(ids, paid.Story.V.Account)
		}
	}
	accounts, err := account.Load(ctx, q, distinct(ids))
	if err != nil {
		return known{}, err
	}
	return openBooks(ctx, q, w.arrivals, stored, accounts)
}

// openBooks loads adoptions only where an ID is known in another namespace, which is rare.
func openBooks(ctx context.Context, q postgres.Querier, arrivals []*arrival, stored storedKeys, accounts map[ident.Account]account.Account) (known, error) {
	stored.forgetErased(arrivals)
	k := known{stored, slices.Collect(maps.Keys(accounts)), rules.Open(stored.Known, accounts)}
	var shared []string
	for _, a := range arrivals {
		if k.books.KnownElsewhere(&a.Arrival) {
			shared = append(shared, a.Delivery.SubjectID)
		}
	}
	if len(shared) == 0 {
		return k, nil
	}
	adoptions, err := postgres.Select[rules.Adoption](ctx, q,
		`SELECT namespace, coalesce(shown_id('msg', message), payment, '') AS id FROM events WHERE subject_id = ANY ($1)`, postgres.Array(shared))
	k.books.Adopt(adoptions)
	return k, err
}
