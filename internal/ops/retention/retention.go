// Package retention deletes raw requests, message text and notifications once they pass their retention period.
// It never removes a key, an entry, a message or a counter.
//
// It works in small transactions that wait for no row which intake may hold, so it can be stopped
// at any point, and two processes may run it at once.
package retention

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// Rows are found a page at a time, which locks nothing, and changed a step at a time.
	pageRows = 10000
	stepRows = 250
)

// Policy says how long things are kept.
type Policy struct {
	// Requests limits raw requests and finished notifications. Text limits raw requests too, because they hold it.
	Requests Days
	Text     Days
}

// Report counts what a run removed or erased.
type Report struct {
	Requests, RefusedDeliveries, Texts, Notifications int
}

// Apply removes what has expired by now. One part's failure does not stop the others.
func Apply(ctx context.Context, db *sqlx.DB, policy Policy, now time.Time) (Report, error) {
	requests := shorter(policy.Requests, policy.Text)
	var report Report
	refused, refusedErr := sweep(ctx, db, journal.RefusedRequests, ident.Floor[ident.Request](RefusedDays.cutoff(now)))
	old, oldErr := sweep(ctx, db, journal.OldRequests, ident.Floor[ident.Request](requests.cutoff(now)))
	report.Requests = refused + old
	var deliveriesErr, notificationsErr, textErr error
	report.RefusedDeliveries, deliveriesErr = sweep(ctx, db, journal.RefusedDeliveries, ident.Floor[ident.Delivery](RefusedDays.cutoff(now)))
	report.Notifications, notificationsErr = destination.Prune(ctx, db, policy.Requests.cutoff(now))
	if policy.Text > 0 {
		report.Texts, textErr = eraseText(ctx, db, policy.Text.cutoff(now))
	}
	_, uploadsErr := upload.Prune(ctx, db)
	return report, errors.Join(refusedErr, oldErr, deliveriesErr, notificationsErr, textErr, uploadsErr,
		journal.Prune(ctx, db, RefusedDays.cutoff(now)), auth.Prune(ctx, db))
}

// beforeAll sorts below every ID, as text or as uuid.
const beforeAll = "00000000-0000-0000-0000-000000000000"

func sweep(ctx context.Context, db *sqlx.DB, s journal.Sweep, bound any) (int, error) {
	return inSteps(ctx, db, s.Find, beforeAll, bound, func(ids []string) (int, error) {
		return postgres.Affected(ctx, db, s.Change, postgres.Array(ids))
	})
}

// inSteps hands what find lists to step, a little at a time, and sums its counts.
func inSteps(ctx context.Context, db *sqlx.DB, find, after string, bound any, step func(ids []string) (int, error)) (total int, err error) {
	for {
		page, err := postgres.Select[string](ctx, db, find, after, bound, pageRows)
		if err != nil {
			return total, err
		}
		for ids := range slices.Chunk(page, stepRows) {
			started := time.Now()
			count, err := step(ids)
			if err != nil {
				return total, err
			}
			total += count
			// Resting as long as it worked leaves the disk and a processor to intake, the more so the busier they are.
			select {
			case <-time.After(time.Since(started)):
			case <-ctx.Done():
				return total, ctx.Err()
			}
		}
		if len(page) < pageRows {
			return total, nil
		}
		after = page[len(page)-1]
	}
}
