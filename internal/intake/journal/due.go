package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// LongestSweep is the most that a hold waits for its next try.
const LongestSweep = 5 * time.Minute

// Step bounds some work. It ends with the event that reaches either figure.
type Step struct{ Events, Bytes int }

// wake has the worker try a hold next.
const wake = `woken = true, retry_at = now()`

// mendedBy is a query for the holds that an edit may release, and that have not been tried since.
// The edit is the row m of the table mended, which triggers fill.
func mendedBy(limit string) string {
	by := func(cause string) string {
		return `(SELECT event FROM holds
			WHERE reason = m.reason AND ` + cause + ` BETWEEN m.starts AND m.starts || U&'\+10FFFF' AND tried_revision < m.revision
				AND ` + cause + ` LIKE m.pattern ESCAPE '' ORDER BY ` + cause + `, tried_revision, event LIMIT ` + limit + `)`
	}
	return by("lacks") + ` UNION ALL ` + by("owned_by")
}

// An edit is kept a little longer than it has holds, for a hold that was being written as the edit committed.
var forgetMends = `
	WITH seen AS (UPDATE mended SET seen_at = now() WHERE id = ANY (ARRAY(SELECT id FROM mended WHERE seen_at IS NULL FOR UPDATE SKIP LOCKED)))
	DELETE FROM mended WHERE id = ANY (ARRAY(
		SELECT id FROM mended m WHERE abs(extract(epoch FROM now() - seen_at)) > 10 AND NOT EXISTS (` + mendedBy("1") + `) FOR UPDATE SKIP LOCKED))`

// Each recent edit, the woken holds and the timed sweep take turns, so that no backlog delays another. Most sweeps
// release nothing, and get fewer turns. A retry time beyond the longest sweep was set by a clock that has since gone back.
var selectDue = `
	WITH due (event, turn) AS (
		(SELECT event, turn FROM (SELECT reason, revision, starts, pattern FROM mended ORDER BY id DESC) m,
			LATERAL (SELECT event, row_number() OVER () AS turn FROM (` + mendedBy("$1") + `) holds) holds LIMIT 20 * $1)
		UNION ALL (SELECT event, row_number() OVER (ORDER BY retry_at DESC) FROM holds WHERE woken ORDER BY retry_at DESC LIMIT $1)
		UNION ALL (SELECT event, 4 * row_number() OVER (ORDER BY retry_at) FROM holds WHERE retry_at <= now() ORDER BY retry_at LIMIT $1)
		UNION ALL (SELECT event, 4 * row_number() OVER (ORDER BY retry_at) FROM holds
			WHERE retry_at > statement_timestamp() + make_interval(secs => $2) ORDER BY retry_at LIMIT $1)
	)
	SELECT event FROM due GROUP BY event ORDER BY min(turn), event LIMIT $1`

// DueEvents returns a step of held events whose cause may be resolved or whose next sweep has come, oldest first.
func DueEvents(ctx context.Context, tx *postgres.Tx, step Step) (due []Event, full bool, err error) {
	if _, err := tx.ExecContext(ctx, forgetMends); err != nil {
		return nil, false, err
	}
	chosen, err := postgres.Select[ident.Event](ctx, tx, selectDue, step.Events, (LongestSweep + time.Second).Seconds())
	if err != nil || len(chosen) == 0 {
		return nil, false, err
	}
	taken, bytes, err := firstWithin(ctx, tx, chosen, step.Bytes)
	if err == nil {
		due, err = postgres.Select[Event](ctx, tx, selectEvents+`WHERE id = ANY ($1) ORDER BY id`, postgres.Array(taken))
	}
	return due, len(taken) == step.Events || bytes >= step.Bytes, err
}

// firstWithin returns the events up to the one whose facts reach the limit. Compressed facts are measured one by one, as that reads them.
func firstWithin(ctx context.Context, q postgres.Querier, ids []ident.Event, limit int) (_ []ident.Event, bytes int, _ error) {
	type measured struct {
		ID    ident.Event
		Bytes int
	}
	plain, err := postgres.SelectBy(ctx, q, func(row measured) ident.Event { return row.ID },
		`SELECT id, pg_column_size(facts) AS bytes FROM events WHERE id = ANY ($1) AND pg_column_compression(facts) IS NULL`, postgres.Array(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		row, known := plain[ids[i]]
		if !known {
			row.Bytes, err = postgres.Get[int](ctx, q, `SELECT coalesce(max(octet_length(facts::text)), 0) FROM events WHERE id = $1`, ids[i])
		}
		if bytes += row.Bytes; bytes >= limit {
			ids = ids[:i+1]
		}
	}
	return ids, bytes, err
}

// Postpone leaves holds that could not be tried to a sweep in a moment, so that others get their turn.
func Postpone(ctx context.Context, q postgres.Querier, ids []ident.Event) error {
	_, err := q.ExecContext(ctx, `
		UPDATE holds SET woken = false, retry_at = now() + interval '2 seconds', tried_revision = coalesce((SELECT revision FROM mends WHERE reason = holds.reason), 0)
		WHERE event = ANY (ARRAY(SELECT event FROM holds WHERE event = ANY ($1) FOR UPDATE SKIP LOCKED))`, postgres.Array(ids))
	return err
}

// IsDue reports whether the worker is about to try a held event.
func IsDue(ctx context.Context, q postgres.Querier, id ident.Event) (bool, error) {
	return postgres.Get[bool](ctx, q, `SELECT EXISTS (SELECT FROM holds WHERE event = $1 AND (woken OR retry_at <= now()))`, id)
}
