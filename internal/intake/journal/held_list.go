package journal

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// HeldEvent is a held event with its hold.
type HeldEvent struct {
	Event
	Hold Hold `db:"hold"`
}

var (
	heldEventColumns = postgres.ColumnsOf[Event]("events") + `, holds.event AS "hold.event", holds.reason AS "hold.reason", holds.detail AS "hold.detail",
		holds.waits_for AS "hold.waits_for", holds.assigned AS "hold.assigned", holds.quiet AS "hold.quiet",
		holds.tries AS "hold.tries", holds.retry_at AS "hold.retry_at", holds.held_at AS "hold.held_at"`
	heldOutsideSandboxes = ` holds JOIN events ON events.id = holds.event AND ` + event.OutsideSandboxes + ` `
)

// HeldFilter narrows the held events. Empty fields match everything.
type HeldFilter struct {
	Reason event.Reason
	Source ident.Source
	// Detail is a hold's exact sentence, as a HeldGroup has it.
	Detail string
}

// ParseHeldFilter reads "reason", "source" and "detail".
func ParseHeldFilter(r *query.Reader) HeldFilter {
	return HeldFilter{Reason: query.OneOf(r, "reason", event.HoldReasons), Source: ident.Source(r.Text("source")), Detail: r.Text("detail")}
}

// ListHeld returns a page of held events, newest first. Those of smoke runs are left out.
func ListHeld(ctx context.Context, q postgres.Querier, filter HeldFilter, page query.Page) (query.List[HeldEvent], error) {
	if err := requireSource(ctx, q, filter.Source); err != nil {
		return query.List[HeldEvent]{}, err
	}
	var where postgres.Where
	where.AndIf(filter.Reason != "", "holds.reason = ?", filter.Reason)
	where.AndIf(filter.Detail != "", "holds.detail = ?", filter.Detail)
	where.AndIf(filter.Source != "", "events.source = ?", filter.Source)
	return query.Newest(ctx, q, `SELECT `+heldEventColumns+` FROM`+heldOutsideSandboxes, &where, "holds.event", page,
		func(row HeldEvent) ident.Event { return row.ID })
}

// HeldGroup is the events of one source that are held for one cause. Its HeldEvent is the oldest of them.
type HeldGroup struct {
	HeldEvent
	Count int `db:"count"`
	// AtLeast is set where the cause holds more than MaxHeldCounted events, so that Count may be low.
	AtLeast bool `db:"at_least"`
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
func (g HeldGroup) Age() time.Duration { return time.Since(g.Hold.HeldAt) }

// MaxHeldCounted bounds the count of each cause, as a long pause can hold millions of events.
const MaxHeldCounted = 10_000

// HeldGroups sums up what is held, largest group first. Each unknown account, number
// or payer is a group of its own, because each needs its own mend.
func HeldGroups(ctx context.Context, q postgres.Querier) ([]HeldGroup, error) {
	return postgres.Select[HeldGroup](ctx, q, `
		WITH groups AS (
			SELECT min(held.event) AS oldest, count(*), sum(count(*)) OVER (PARTITION BY cause) >= $2 AS at_least
			FROM unnest($1::text[]) cause, LATERAL (
				SELECT holds.event, holds.detail, events.source FROM`+heldOutsideSandboxes+`
				WHERE holds.reason = cause ORDER BY holds.tried_revision, holds.event LIMIT $2
			) held
			GROUP BY cause, held.source, CASE WHEN cause = 'unknown_account' THEN held.detail END
		)
		SELECT `+heldEventColumns+`, groups.count, groups.at_least
		FROM groups JOIN holds ON holds.event = groups.oldest JOIN events ON events.id = groups.oldest
		ORDER BY groups.count DESC, groups.oldest`, postgres.Array(event.HoldReasons), MaxHeldCounted)
}

// AssignEach assigns those of the events that are still held, and returns how many they were.
func AssignEach(ctx context.Context, db *sqlx.DB, actor audit.Actor, ids []ident.Event, owner ident.Account) (int, error) {
	return changeEach(ids, func(id ident.Event) error { return Assign(ctx, db, actor, id, owner) })
}

// DismissEach dismisses those of the events that are still held, and returns how many they were.
func DismissEach(ctx context.Context, db *sqlx.DB, actor audit.Actor, ids []ident.Event, reason string) (int, error) {
	return changeEach(ids, func(id ident.Event) error { return Dismiss(ctx, db, actor, id, reason) })
}

// changeEach gives each event its own transaction, so that intake never waits for a whole page of them.
// One that the worker released meanwhile is passed over, unless that leaves none.
func changeEach(ids []ident.Event, change func(ident.Event) error) (int, error) {
	if len(ids) == 0 {
		return 0, fault.Invalid("event", "is required; choose at least one")
	}
	if len(ids) > query.MaxLimit {
		return 0, fault.Invalid("event", "is given %d times; the limit is %d", len(ids), query.MaxLimit)
	}
	var changed int
	var passedOver error
	for _, id := range ids {
		switch err := change(id); {
		case err == nil:
			changed++
		case fault.Is(err, fault.KindConflict) || fault.Is(err, fault.KindNotFound):
			passedOver = err
		default:
			return changed, err
		}
	}
	if changed == 0 {
		return 0, passedOver
	}
	return changed, nil
}
