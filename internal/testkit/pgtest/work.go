package pgtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// RowsRead rises with each row that a transaction reads. The difference of two calls measures a query's work without timing it.
func RowsRead(t testing.TB, tx *postgres.Tx) int {
	t.Helper()
	rows, err := postgres.Get[int](t.Context(), tx, `SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::integer FROM pg_stat_xact_user_tables`)
	require.NoError(t, err)
	return rows
}
