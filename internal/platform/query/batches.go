package query

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// BatchRows is enough to hide a round trip, and little to hold in memory or pass between nodes.
const BatchRows = 5000

var cursors atomic.Int64

// InBatches hands a query's rows to visit, BatchRows at a time. Unlike Each, it leaves the transaction free for visit to use.
func InBatches[Row any](ctx context.Context, tx *postgres.Tx, visit func([]Row) error, statement string, args ...any) error {
	// Every row is read, so the plan should not favour the first.
	if _, err := tx.ExecContext(ctx, `SET LOCAL cursor_tuple_fraction = 1`); err != nil {
		return err
	}
	cursor := fmt.Sprint("batches_", cursors.Add(1))
	if _, err := tx.ExecContext(ctx, `DECLARE `+cursor+` NO SCROLL CURSOR FOR `+statement, args...); err != nil {
		return err
	}
	for {
		batch, err := postgres.Select[Row](ctx, tx, fmt.Sprintf(`FETCH %d FROM %s`, BatchRows, cursor))
		if err == nil && len(batch) > 0 {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
		if len(batch) < BatchRows {
			_, err = tx.ExecContext(ctx, `CLOSE `+cursor)
			return err
		}
	}
}
