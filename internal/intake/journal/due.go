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

// mendedBy is a query for the holds that the row m of mended may release, and that have not been tried since.
func mendedBy(limit string) string {
	by := func(cause string) string {
		return `(SELECT event FROM holds
			WHERE reason = m.reason AND ` + cause + ` BETWEEN m.starts AND m.starts || U&'\+10FFFF' AND tried_revision < m.revision
				AND ` + cause + ` LIKE m.pattern ESCAPE '' ORDER BY ` + cause + `, tried_revision, event LIMIT ` + limit + `)`
	}
	return by("lacks") + ` UNION ALL ` + by("owned_by")
}

// A mend is kept a while longer than it has holds, for one that was being written as it committed.
var forgetMends = `
	WITH seen AS (UPDATE mended SET seen_at = now() WHERE id = ANY (ARRAY(SELECT id FROM mended WHERE seen_at IS NULL FOR UPDATE SKIP LOCKED)))
	DELETE FROM mended WHERE id = ANY (ARRAY(
		SELECT id FROM mended m WHERE abs(extract(epoch FROM now() - seen_at)) > 10 AND NOT EXISTS (` + mendedBy("1") + `) FOR UPDATE SKIP LOCKED))`

// Each recent mend, the woken holds and the sweep take turns, so that no backlog keeps another waiting. Most sweeps
// are in vain, and get fewer turns. One that is due later than any can be was set by a clock that has since gone back.
// The facts are measured one by one, as that reads them.
var selectDue = `
	WITH RECURSIVE due (event, turn) AS (
		(SELECT event, turn FROM (SELECT reason, revision, starts, pattern FROM mended ORDER BY id DESC) m,
			LATERAL (SELECT event, row_number() OVER () AS turn FROM (` + mendedBy("$1") + `) holds) holds LIMIT 20 * $1)
		UNION ALL (SELECT event, row_number() OVER (ORDER BY retry_at DESC) FROM holds WHERE woken ORDER BY retry_at DESC LIMIT $1)
		UNION ALL (SELECT event, 4 * row_number() OVER (ORDER BY retry_at) FROM holds WHERE retry_at <= now() ORDER BY retry_at LIMIT $1)
		UNION ALL (SELECT event, 4 * row_number() OVER (ORDER BY retry_at) FROM holds
			WHERE retry_at > statement_timestamp() + make_interval(secs => $3) ORDER BY retry_at LIMIT $1)
	), chosen (ids) AS MATERIALIZED (
		SELECT ARRAY(SELECT event FROM due GROUP BY event ORDER BY min(turn), event LIMIT $1)
	), taken (count, bytes) AS (
		SELECT 0, 0 UNION ALL
		SELECT count + 1, bytes + (SELECT octet_length(facts::text) FROM events WHERE id = ids[count + 1])
		FROM taken, chosen WHERE count < cardinality(ids) AND bytes < $2
	)
	SELECT ` + postgres.Columns[Event]() + `, (SELECT max(count) = $1 OR max(bytes) >= $2 FROM taken) AS fills
	FROM events WHERE id = ANY ((SELECT ids[:(SELECT max(count) FROM taken)] FROM chosen)::uuid[]) ORDER BY id`

// DueEvents returns a step of held events whose cause may be mended or whose next sweep has come, oldest first.
func DueEvents(ctx context.Context, tx *postgres.Tx, step Step) (due []Event, full bool, err error) {
	if _, err := tx.ExecContext(ctx, forgetMends); err != nil {
		return nil, false, err
	}
	rows, err := postgres.Select[struct {
		Event
		Fills bool
	}](ctx, tx, selectDue, step.Events, step.Bytes, (LongestSweep + time.Second).Seconds())
	for _, row := range rows {
		due, full = append(due, row.Event), row.Fills
	}
	return due, full, err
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
