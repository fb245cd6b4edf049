package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// HeldEvent is a held event with its hold.
type HeldEvent struct {
	Event
	Hold Hold `db:"hold"`
}

var heldEventColumns = postgres.ColumnsOf[Event]("shown") + `, holds.event AS "hold.event", holds.reason AS "hold.reason", holds.detail AS "hold.detail",
	holds.waits_for AS "hold.waits_for", holds.assigned AS "hold.assigned", holds.quiet AS "hold.quiet",
	holds.tries AS "hold.tries", holds.retry_at AS "hold.retry_at", holds.held_at AS "hold.held_at"`

// HeldFilter narrows the held events. Empty fields match everything.
type HeldFilter struct {
	Reason event.Reason
	Source ident.Source
	// Detail is a hold's exact sentence, as a HeldGroup has it.
	Detail string
	// Reconciliation keeps only the events of the messages or payments that one lists.
	Reconciliation string
}

// ParseHeldFilter reads "reason", "source", "detail" and "reconciliation".
func ParseHeldFilter(r *query.Reader) HeldFilter {
	return HeldFilter{query.OneOf(r, "reason", event.HoldReasons), ident.Source(r.Text("source")), r.Text("detail"), r.Text("reconciliation")}
}

// ListHeld returns a page of held events, newest first. Those of smoke runs are left out.
func ListHeld(ctx context.Context, q postgres.Querier, filter HeldFilter, page query.Page) (query.List[HeldEvent], error) {
	before, err := query.After[ident.Event](page)
	if err == nil {
		err = requireSource(ctx, q, filter.Source)
	}
	var found []ident.Event
	for more := true; err == nil && more && len(found) < page.Fetch(); more = before != "" {
		var passed []ident.Event
		passed, before, err = filter.step(ctx, q, before)
		found = append(found, passed...)
	}
	if err != nil {
		return query.List[HeldEvent]{}, err
	}
	ids, err := query.NewList(found, page, func(id ident.Event) ident.Event { return id })
	if err != nil {
		return query.List[HeldEvent]{}, err
	}
	rows, err := postgres.Select[HeldEvent](ctx, q, `
		WITH shown AS MATERIALIZED (`+selectEvents+`WHERE id = ANY ($1))
		SELECT `+heldEventColumns+` FROM shown JOIN holds ON holds.event = shown.id ORDER BY shown.id DESC`, postgres.Array(ids.Rows))
	return query.List[HeldEvent]{Rows: rows, Next: ids.Next}, err
}

// step returns the next events that pass the filter, and how far it came, which is empty at the end.
// Half of the filter is on events and half on holds, and each skips what the other has ruled out.
func (f HeldFilter) step(ctx context.Context, q postgres.Querier, before ident.Event) (passed []ident.Event, reached ident.Event, err error) {
	var holds postgres.Where
	holds.AndIf(f.Reason != "", "reason = ?", f.Reason)
	holds.AndIf(f.Detail != "", "detail = ?", f.Detail)
	holds.AndIf(before != "", "event < ?", before)
	newest, err := postgres.Get[ident.Event](ctx, q, `SELECT max(event) FROM holds`+holds.SQL(), holds.Args...)
	if err != nil || newest == "" {
		return nil, "", err
	}
	held := EventFilter{Source: f.Source, State: event.StateHeld}
	events := held.where("")
	events.And("id <= ?", newest)
	if f.Reconciliation != "" {
		id := events.Arg(f.Reconciliation)
		events.And(`namespace = (SELECT namespace FROM reconciliations WHERE id = ` + id + `)
			AND subject_id IN (SELECT message_id FROM reconciliation_rows WHERE reconciliation = ` + id + ` AND class IN ('differs', 'lost'))`)
	}
	statement := held.newest(`SELECT id FROM events`, events, walkStep)
	walked, err := postgres.Select[ident.Event](ctx, q, statement, events.Args...)
	if err != nil {
		return nil, "", err
	}
	if len(walked) == walkStep {
		reached = walked[walkStep-1]
	}
	holds.And("event = ANY (?)", postgres.Array(walked))
	passed, err = postgres.Select[ident.Event](ctx, q, `SELECT event FROM holds`+holds.SQL()+`ORDER BY event DESC`, holds.Args...)
	return passed, reached, err
}

// HeldGroup is the events of one source that are held for one cause. Its HeldEvent is the oldest of them.
type HeldGroup struct {
	HeldEvent
	Count int `db:"count"`
	// AtLeast is set where the cause holds more than maxHeldCounted events, so that Count may be low.
	AtLeast bool `db:"at_least"`
	// Now is when it was read, by the clock that dates holds.
	Now time.Time `db:"now"`
}

// Filter lists the group's events.
func (g HeldGroup) Filter() HeldFilter {
	filter := HeldFilter{Reason: g.Hold.Reason, Source: g.Source}
	if g.Hold.Reason == event.UnknownAccount {
		filter.Detail = g.Hold.Detail
	}
	return filter
}

// Age is how long the oldest event has been held.
func (g HeldGroup) Age() time.Duration { return max(g.Now.Sub(g.Hold.HeldAt), 0) }

// maxHeldCounted bounds the count of each cause, as a long pause can hold millions of events.
const maxHeldCounted = 10_000

// HeldGroups sums up what is held, largest group first. Each unknown account, number
// or payer is a group of its own, because each needs its own fix.
func HeldGroups(ctx context.Context, q postgres.Querier) ([]HeldGroup, error) {
	return postgres.Select[HeldGroup](ctx, q, `
		WITH held AS MATERIALIZED (
			SELECT cause, event, CASE WHEN cause = 'unknown_account' THEN detail END AS mend, count(*) OVER (PARTITION BY cause) >= $2 AS at_least
			FROM unnest($1::text[]) cause, LATERAL (SELECT event, detail FROM holds WHERE reason = cause ORDER BY tried_revision, event LIMIT $2) run
		), sourced AS MATERIALIZED (
			SELECT id, source FROM events WHERE id = ANY (ARRAY(SELECT event FROM held)) AND `+event.OutsideSandboxes+`
		), groups AS MATERIALIZED (
			SELECT min(id) AS oldest, count(*), at_least FROM held JOIN sourced ON id = event GROUP BY cause, source, mend, at_least
		), shown AS MATERIALIZED (`+selectEvents+`WHERE id = ANY (ARRAY(SELECT oldest FROM groups)))
		SELECT `+heldEventColumns+`, groups.count, groups.at_least, now()
		FROM groups JOIN shown ON shown.id = oldest JOIN holds ON holds.event = oldest
		ORDER BY groups.count DESC, oldest`, postgres.Array(event.HoldReasons), maxHeldCounted)
}
