package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// SourcesOf returns the source of each of the events that exists.
func SourcesOf(ctx context.Context, q postgres.Querier, ids []ident.Event) (map[ident.Event]ident.Source, error) {
	sources := make(map[ident.Event]ident.Source, len(ids))
	return sources, query.Each(ctx, q, func(found Event) error {
		sources[found.ID] = found.Source
		return nil
	}, `SELECT id, source FROM events WHERE id = ANY ($1)`, postgres.Array(ids))
}
