package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

func TestAStandbyIsUnavailableForWriting(t *testing.T) {
	t.Parallel()
	primary, err := pgtest.StartServer(t.Context())
	require.NoError(t, err)
	defer primary.Close()
	standby, err := primary.Standby(t.Context())
	require.NoError(t, err)
	defer standby.Close()
	db, err := postgres.General.Open(standby.URL())
	require.NoError(t, err)
	defer db.Close()
	err = postgres.InTx(t.Context(), db, "writing", func(*postgres.Tx) error { return nil })
	require.ErrorContains(t, err, "during recovery")
	require.True(t, postgres.Unavailable(err))
}
