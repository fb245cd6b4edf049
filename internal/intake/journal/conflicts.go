package journal

import (
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// ReviewState says whether staff have looked at a conflict.
type ReviewState string

// The states of review.
const (
	Unreviewed ReviewState = "unreviewed"
	Reviewed   ReviewState = "reviewed"
)

// ReviewStates lists them.
var ReviewStates = []ReviewState{Unreviewed, Reviewed}

// ConflictFilter narrows the conflicts. Empty fields match everything.
type ConflictFilter struct {
	State  ReviewState
	Source ident.Source
	Window query.Window
}

// ParseConflictFilter reads "state", "source", "from" and "to".
func ParseConflictFilter(r *query.Reader) ConflictFilter {
	return ConflictFilter{
		State:  query.OneOf(r, "state", ReviewStates),
		Source: ident.Source(r.Text("source")),
		Window: r.Window(),
	}
}

// ListConflicts returns a page of conflicting deliveries, newest first. Those of smoke runs are left out.
func ListConflicts(ctx context.Context, q postgres.Querier, filter ConflictFilter, page query.Page) (query.List[Delivery], error) {
	if err := requireSource(ctx, q, filter.Source); err != nil {
		return query.List[Delivery]{}, err
	}
	var where postgres.Where
	where.And("outcome = 'conflict' AND origin <> 'smoke'")
	where.And(query.Minted[ident.Delivery](&where, filter.Window, "id", "received_at"))
	where.AndIf(filter.State != "", "(reviewed_at IS NOT NULL) = ?", filter.State == Reviewed)
	where.AndIf(filter.Source != "", "source = ?", filter.Source)
	return query.Newest(ctx, q, selectDeliveries, &where, "id", page, func(row Delivery) ident.Delivery { return row.ID })
}

// ReviewConflict marks a conflict as reviewed, with the retries that differ in just
// the same way, and returns how many that is. It moves nothing. The reason is optional.
func ReviewConflict(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Delivery, reason string) (marked int, err error) {
	if reason = strings.TrimSpace(reason); reason != "" {
		if reason, err = text.Note("reason", reason); err != nil {
			return 0, err
		}
	}
	err = postgres.InTx(ctx, db, "reviewing conflict "+id.String(), func(tx *postgres.Tx) error {
		delivery, err := GetDelivery(ctx, tx, id)
		switch {
		case err != nil:
			return err
		case delivery.Outcome != event.Conflict:
			return fault.Conflict("delivery %s is not a conflict", id)
		}
		marked, err = postgres.Affected(ctx, tx, `
			UPDATE deliveries SET reviewed_by = $2, reviewed_at = now() FROM deliveries chosen
			WHERE chosen.id = $1 AND chosen.reviewed_at IS NULL AND deliveries.reviewed_at IS NULL
				AND deliveries.outcome = 'conflict' AND deliveries.event = chosen.event
				AND deliveries.provider_event_id = chosen.provider_event_id AND deliveries.differences::text = chosen.differences::text`, id, actor)
		switch {
		case err != nil:
			return err
		case marked == 0:
			return fault.Conflict("the conflict %s is reviewed already", id)
		}
		return audit.Record(ctx, tx, actor, "conflict.review", id.String(), reason)
	})
	return marked, err
}
