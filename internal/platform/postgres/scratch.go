package postgres

import (
	"context"
	"database/sql"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// InScratchSnapshot is InSnapshot for reads that need Scratch.
func InScratchSnapshot(ctx context.Context, db *sqlx.DB, doing string, work func(tx *Tx) error) error {
	return fault.While(doing, run(ctx, db, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}, nil, work))
}

// Scratch keeps a query's rows as a table until the transaction ends. On Citus it lies on the
// coordinator, where it joins any other table there, and unlike a CTE it may be of any size.
func Scratch(ctx context.Context, tx *Tx, table, query string, args ...any) error {
	_, err := tx.ExecContext(ctx, `CREATE TEMPORARY TABLE `+table+` ON COMMIT DROP AS `+query, args...)
	if err == nil {
		_, err = tx.ExecContext(ctx, `SET LOCAL default_statistics_target = 10`)
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, `ANALYZE `+table)
	}
	return err
}
