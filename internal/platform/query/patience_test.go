package query_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func TestASlowSearchSaysToNarrowIt(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	_, err := query.Within(t.Context(), 50*time.Millisecond, "narrow it", func(ctx context.Context) ([]string, error) {
		return postgres.Select[string](ctx, db, `SELECT pg_sleep(60)::text`)
	})
	require.True(t, fault.Is(err, fault.KindInvalid), "%v", err)
	require.EqualError(t, err, "the search took more than 50ms; narrow it")
}
