// Package retention removes what has outlived its use. It never removes a key, an entry, a message or a counter.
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

	"github.com/hookledger/hookledger/internal/ops/destination"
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
	refused, refusedErr := refusedRequests.run(ctx, db, ident.Floor[ident.Request](RefusedDays.cutoff(now)))
	old, oldErr := oldRequests.run(ctx, db, ident.Floor[ident.Request](requests.cutoff(now)))
	report.Requests = refused + old
	var deliveriesErr, notificationsErr, textErr error
	report.RefusedDeliveries, deliveriesErr = refusedDeliveries.run(ctx, db, ident.Floor[ident.Delivery](RefusedDays.cutoff(now)))
	report.Notifications, notificationsErr = destination.Prune(ctx, db, policy.Requests.cutoff(now))
	if policy.Text > 0 {
		report.Texts, textErr = eraseText(ctx, db, policy.Text.cutoff(now))
	}
	return report, errors.Join(refusedErr, oldErr, deliveriesErr, notificationsErr, textErr, tidy(ctx, db, now))
}

// sweep is two statements. find lists, in order, up to $3 IDs above $1 that have expired by the bound $2,
// and change acts on the array $1.
type sweep struct{ find, change string }

var refusedRequests = sweep{
	find: `SELECT id FROM requests WHERE refused AND id > $1 AND id < $2 ORDER BY id LIMIT $3`,
	// A replay may have recovered one since it was found.
	change: `DELETE FROM requests WHERE id = ANY ($1) AND refused`,
}

var oldRequests = sweep{
	find: `
		WITH needed AS MATERIALIZED (SELECT request FROM holds JOIN deliveries USING (event) WHERE request < $2)
		SELECT id FROM requests WHERE id > $1 AND id < $2 AND NOT EXISTS (SELECT FROM needed WHERE request = requests.id)
		ORDER BY id LIMIT $3`,
	change: `DELETE FROM requests WHERE id = ANY ($1)`,
}

// A refusal stays while its request does: one that was recovered, or that also carried good events.
// Refused replays are part of the record of who asked for what, and stay for good.
var refusedDeliveries = sweep{
	find: `
		SELECT refusal.id FROM sources, unnest('{rejected_signature,rejected_window,rejected_malformed}'::text[]) refused, LATERAL (
			SELECT id FROM deliveries
			WHERE source = sources.name AND outcome = refused AND origin = 'provider' AND id > $1 AND id < $2
				AND (SELECT id FROM requests WHERE id = deliveries.request) IS NULL
			ORDER BY id LIMIT $3) refusal
		ORDER BY refusal.id LIMIT $3`,
	change: `DELETE FROM deliveries WHERE id = ANY ($1)`,
}

func (s sweep) run(ctx context.Context, db *sqlx.DB, bound any) (int, error) {
	return inSteps(ctx, db, s.find, "", bound, func(ids []string) (int, error) {
		return postgres.Affected(ctx, db, s.change, postgres.Array(ids))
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

// tidy clears the small tables. A committer's row matters only for seconds after its commit, and its next commit makes it again.
func tidy(ctx context.Context, db *sqlx.DB, now time.Time) error {
	_, err := db.ExecContext(ctx, `
		WITH budgets AS (DELETE FROM refusal_budgets WHERE hour < $2),
		idle AS (DELETE FROM committers WHERE id IN (SELECT id FROM committers WHERE committed_at < $2 FOR UPDATE SKIP LOCKED)),
		links AS (DELETE FROM password_links WHERE expires_at <= $1),
		attempts AS (DELETE FROM sign_in_attempts WHERE resets_at <= $1)
		DELETE FROM sessions WHERE expires_at <= $1`, now, RefusedDays.cutoff(now))
	if err != nil {
		return err
	}
	_, err = upload.Prune(ctx, db)
	return err
}
