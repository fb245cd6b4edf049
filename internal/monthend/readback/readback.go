// Package readback reads a provider's messages through its API, for what its webhooks leave out or lose.
//
// Every few minutes a pass (schedule.go) adds a time window, and a job (worker.go) reads each window that is due,
// page by page (page.go). Known messages are updated at once. Lost ones wait for finance to post them (findings.go).
package readback

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// State is the progress of a source's read-back.
type State struct {
	Source  ident.Source `db:"source"`
	Account string       `db:"account"`
	Key     string       `db:"key"`
	URL     string       `db:"url"`
	Reading bool         `db:"reading"`
	// Through is the time before which every message has been read. It and ReadAt are nil until a pass has ended.
	Through *time.Time `db:"through"`
	ReadAt  *time.Time `db:"read_at"`
	NextAt  time.Time  `db:"next_at"`
	// Problem is why the last try failed, if it did.
	Problem    string `db:"problem"`
	Corrected  int    `db:"corrected"`
	OddMessage string `db:"odd_message"`
	// Waiting is how many lost messages are yet to be posted. Reconciliation lists them, except any found in the last hour.
	Waiting        int          `db:"waiting"`
	Reconciliation reconcile.ID `db:"reconciliation"`
}

// Word is the state in one word: starting, reading, failing or idle.
func (s State) Word() string {
	switch {
	case s.Problem != "":
		return "failing"
	case s.Reading:
		return "reading"
	case s.ReadAt == nil:
		return "starting"
	}
	return "idle"
}

const (
	// readThrough and unposted are about "readbacks b" and "readback_findings f".
	readThrough = `least(b.through, (SELECT min(starts) FROM readback_windows WHERE source = b.source AND reads = 0 AND NOT asked))`
	unposted    = `f.lost AND NOT coalesce((SELECT ` + reconcile.NothingLeft + ` FROM reconciliations r WHERE id = f.listed_in), false)`
)

// States returns the State of each source that has an API key.
func States(ctx context.Context, q postgres.Querier) (map[ident.Source]State, error) {
	return postgres.SelectBy(ctx, q, func(s State) ident.Source { return s.Source }, `
		SELECT k.source, k.account, k.key, k.url, coalesce(reading, false) AS reading, CASE WHEN read_at IS NOT NULL THEN `+readThrough+` END AS through,
			read_at, coalesce(next_at, now()) AS next_at, coalesce(problem, '') AS problem, coalesce(corrected, 0) AS corrected,
			coalesce(odd_message, '') AS odd_message, b.listed_in AS reconciliation,
			(SELECT count(*) FROM readback_findings f WHERE f.source = k.source AND `+unposted+`) AS waiting
		FROM readback_keys k LEFT JOIN readbacks b ON b.source = k.source AND b.key_saved_at = k.saved_at`)
}

// Covered is the SQL for the times, as a multirange, in which "sources s" has been compared with its provider, with nothing lost left to post.
// A file covers its namespace. A read-back covers only its own source, as another may be of another account.
const Covered = `(
	SELECT coalesce(range_agg(span), '{}') FROM (
		SELECT tstzmultirange(tstzrange(r.starts, greatest(r.starts, least(r.ends, r.created_at + interval '1 second')))) FROM reconciliations r
		WHERE r.namespace = s.namespace AND ` + reconcile.OfAFile + ` AND ` + reconcile.NothingLeft + `
		UNION ALL
		SELECT tstzmultirange(tstzrange(b.since, greatest(b.since, ` + readThrough + `))) - b.odd_windows - (
			SELECT coalesce(range_agg(tstzrange(occurred_at - interval '1 hour', occurred_at + interval '1 hour')), '{}')
			FROM readback_findings f WHERE f.source = b.source AND ` + unposted + `)
		FROM readbacks b WHERE b.source = s.name
	) compared (spans), unnest(spans) span)`
