package auth

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Prune removes the sessions, links and counts of attempts that have run out.
func Prune(ctx context.Context, q postgres.Querier, now time.Time) error {
	_, err := q.ExecContext(ctx, `
		WITH links AS (DELETE FROM password_links WHERE expires_at <= $1), attempts AS (DELETE FROM sign_in_attempts WHERE resets_at <= $1)
		DELETE FROM sessions WHERE expires_at <= $1`, now)
	return err
}
