package auth

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Prune removes the sessions, links and counts of attempts that have expired. It also removes
// a session or link with over twice its lifetime left, which was made while the clock ran ahead.
func Prune(ctx context.Context, q postgres.Querier) error {
	_, err := q.ExecContext(ctx, `
		WITH links AS (
			DELETE FROM password_links WHERE expires_at NOT BETWEEN now() AND now() + 2 * make_interval(secs => $1)
		), attempts AS (
			DELETE FROM sign_in_attempts WHERE resets_at <= now()
		)
		DELETE FROM sessions WHERE expires_at NOT BETWEEN now() AND now() + 2 * make_interval(secs => $2)`,
		LinkLifetime.Seconds(), SessionLifetime.Seconds())
	return err
}
