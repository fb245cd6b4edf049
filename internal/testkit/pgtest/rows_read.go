package pgtest

import (
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// RowsRead does some work in one transaction, and counts the rows that it read. That measures a query without timing it.
func RowsRead(t testing.TB, db *sqlx.DB, work func(*postgres.Tx) error) (read int) {
	t.Helper()
	soFar := func(tx *postgres.Tx) int {
		rows, err := postgres.Get[int](t.Context(), tx, `SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::integer FROM pg_stat_xact_user_tables`)
		require.NoError(t, err)
		return rows
	}
	require.NoError(t, postgres.InScratchSnapshot(t.Context(), db, "counting", func(tx *postgres.Tx) error {
		before := soFar(tx)
		if err := work(tx); err != nil {
			return err
		}
		read = soFar(tx) - before
		return nil
	}))
	return read
}
