package intake

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// preview decides as a commit would, from a snapshot and with no locks. One preview
// does not know of another, so a caller that goes in steps counts each account's
// message or payment (Posted.Account and SubjectID) once.
func (in *Intake) preview(ctx context.Context, arrivals []*arrival) ([]Result, error) {
	var results []Result
	keys := want(arrivals)
	keys.searchAccounts = true
	err := postgres.InSnapshot(ctx, in.config.General, func(tx *postgres.Tx) error {
		k, err := load(ctx, tx, keys, func(ids []ident.Account) ([]account.Account, error) { return account.Load(ctx, tx, ids) })
		if err != nil {
			return err
		}
		for _, decided := range decide(k, arrivals).decisions {
			results = append(results, decided.Result)
		}
		return nil
	})
	return results, err
}
