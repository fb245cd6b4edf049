package journal

import (
	"context"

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
	return query.Newest(ctx, q, postgres.SelectFrom[Delivery]("delivery_rows"), &where, "id", page, func(row Delivery) ident.Delivery { return row.ID })
}

// sameConflict is the SQL condition that the deliveries d and other, which state one ID, contradict the same event or reservation in the same way.
const sameConflict = `d.outcome = 'conflict' AND other.outcome = 'conflict' AND d.event IS NOT DISTINCT FROM other.event
	AND d.differences::jsonb = other.differences::jsonb`

// Review marks a conflict or a refusal as reviewed, with its repeats, and returns how many that is. It moves nothing. The note is optional.
func Review(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Delivery, note string) (marked int, err error) {
	if note, err = text.OptionalNote("reason", note); err != nil {
		return 0, err
	}
	err = postgres.InTx(ctx, db, "reviewing delivery "+id.String(), func(tx *postgres.Tx) error {
		delivery, err := GetDelivery(ctx, tx, id)
		action, repeats := audit.Action("conflict.review"), sameConflict
		switch {
		case err != nil:
			return err
		case delivery.Outcome.Refused() && delivery.ProviderEventID == "":
			action, repeats = "refusal.review", `d.id = other.id`
		case delivery.Outcome.Refused():
			action, repeats = "refusal.review", `d.`+Unkeyed+` AND (d.source, d.outcome) = (other.source, other.outcome)`
		case delivery.Outcome != event.Conflict:
			return fault.Conflict("delivery %s is neither a conflict nor a refusal", id)
		}
		marked, err = postgres.Affected(ctx, tx, `
			UPDATE delivery_rows d SET reviewed_by = $2, reviewed_at = now(), review_note = $3 FROM delivery_rows other
			WHERE other.id = $1 AND d.provider_event_id = other.provider_event_id
				AND other.reviewed_at IS NULL AND d.reviewed_at IS NULL AND `+repeats, id, actor, note)
		switch {
		case err != nil:
			return err
		case marked == 0:
			return fault.Conflict("delivery %s is reviewed already", id)
		}
		return audit.Record(ctx, tx, actor, action, id.String(), note)
	})
	return marked, err
}

// The same malformed event has the same flaw.
const sameMalformed = `d.provider_event_id <> '' AND ` + Unkeyed + `
	AND (other.source, other.outcome, other.detail) = (d.source, d.outcome, d.detail)`

// inheritReviews keeps the retry of a reviewed conflict or malformed event from asking for another review.
func inheritReviews(ctx context.Context, tx *postgres.Tx, written []*Delivery) error {
	for outcome, same := range map[event.Outcome]string{event.Conflict: sameConflict, event.RejectedMalformed: sameMalformed} {
		var ids []ident.Delivery
		for _, delivery := range written {
			if delivery.Outcome == outcome {
				ids = append(ids, delivery.ID)
			}
		}
		if len(ids) == 0 {
			continue
		}
		if _, err := tx.ExecContext(ctx, `
			UPDATE delivery_rows SET reviewed_by = first.reviewed_by, reviewed_at = first.reviewed_at, review_note = first.review_note
			FROM delivery_rows d, LATERAL (
				SELECT reviewed_by, reviewed_at, review_note FROM delivery_rows other
				WHERE other.provider_event_id = d.provider_event_id AND other.reviewed_at IS NOT NULL AND `+same+` LIMIT 1) first
			WHERE d.id = ANY ($1) AND delivery_rows.id = d.id AND delivery_rows.provider_event_id = d.provider_event_id`, postgres.Array(ids)); err != nil {
			return err
		}
	}
	return nil
}
