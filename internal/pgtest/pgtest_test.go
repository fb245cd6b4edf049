package pgtest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestDatabasesAreMigratedAndIsolated(t *testing.T) {
	t.Parallel()
	first, second := pgtest.DB(t), pgtest.DB(t)
	first.MustExec("DROP TABLE river_job")

	var jobs int
	require.NoError(t, second.Get(&jobs, "SELECT count(*) FROM river_job"))
	require.Error(t, first.Get(&jobs, "SELECT count(*) FROM river_job"))
}
