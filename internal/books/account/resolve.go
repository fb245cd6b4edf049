package account

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Resolve finds the account that a filter means: by its ID, else by its ID in another letter case, else by its name.
func Resolve(ctx context.Context, q postgres.Querier, typed string) (ident.Account, error) {
	found, err := postgres.Select[ident.Account](ctx, q, `SELECT id FROM accounts WHERE id = $1`, typed)
	if err == nil && len(found) == 0 {
		found, err = postgres.Select[ident.Account](ctx, q, `
			SELECT id FROM accounts WHERE NOT sandbox AND lower($1) IN (lower(id COLLATE "default"), lower(name))
			ORDER BY lower(id COLLATE "default") <> lower($1) FETCH FIRST ROW WITH TIES`, typed)
	}
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", fault.Invalid("account", "%.80q is no account’s ID or name", typed)
	case len(found) > 1:
		return "", fault.Invalid("account", "%.80q could be %s or %s; give its ID", typed, found[0], found[1])
	}
	return found[0], nil
}
