package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// requireSource refuses a mistyped name, which would otherwise read as a source with no traffic.
func requireSource(ctx context.Context, q postgres.Querier, name ident.Source) error {
	if name == "" {
		return nil
	}
	exists, err := postgres.Get[bool](ctx, q, `SELECT EXISTS (SELECT FROM sources WHERE name = $1)`, name)
	if err == nil && !exists {
		return fault.Invalid("source", "%.80q does not exist", name)
	}
	return err
}

func sourceNames(ctx context.Context, q postgres.Querier) ([]ident.Source, error) {
	return postgres.Select[ident.Source](ctx, q, `SELECT name FROM sources ORDER BY name`)
}
