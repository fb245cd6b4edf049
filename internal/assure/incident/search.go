package incident

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// How long a search is leased to its import, and then to the server that resumes it. Two at once only repeat work.
const (
	importLease = 5 * time.Second
	serverLease = time.Minute
)

// Search is a pending run of DetectSettled, which every import of settled IDs needs.
type Search struct {
	ID int64 `db:"id"`
	// Before counts the incidents of settled IDs when it was planned.
	Before int `db:"before"`
}

const countSettled = `SELECT count(*) FROM incidents WHERE kind IN ('settled_debit', 'settled_payment')`

// PlanSearch stores a Search. Call it in the import's transaction, so that a crash cannot lose it.
func PlanSearch(ctx context.Context, tx *postgres.Tx) (Search, error) {
	return postgres.Get[Search](ctx, tx, `
		INSERT INTO incident_searches (due_at) VALUES (clock_timestamp() + make_interval(secs => $1))
		RETURNING id, (`+countSettled+`) AS before`, importLease.Seconds())
}

// Run is called after the import commits. It returns how many incidents have opened, whichever server opened them.
func (s Search) Run(ctx context.Context, db *sqlx.DB) (int, error) {
	if err := finish(ctx, db, s.ID); err != nil {
		return 0, err
	}
	after, err := postgres.Get[int](ctx, db, countSettled)
	return after - s.Before, err
}

// ResumeSearches runs the searches that a crash or a failure interrupted. One that fails is retried until it succeeds.
func ResumeSearches(ctx context.Context, db *sqlx.DB) error {
	// A time beyond any lease was set before the clock went back.
	left, err := postgres.Select[int64](ctx, db, `
		UPDATE incident_searches SET due_at = now() + make_interval(secs => $1)
		WHERE due_at NOT BETWEEN now() AND now() + 2 * make_interval(secs => $1) RETURNING id`, serverLease.Seconds())
	if err != nil || len(left) == 0 {
		return err
	}
	return finish(ctx, db, left...)
}

func finish(ctx context.Context, db *sqlx.DB, searches ...int64) error {
	if _, err := DetectSettled(ctx, db); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, `DELETE FROM incident_searches WHERE id = ANY ($1)`, pq.Int64Array(searches))
	return err
}
