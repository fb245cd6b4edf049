package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Hold is why an authentic event cannot be applied yet.
type Hold struct {
	Event  ident.Event  `db:"event" json:"event"`
	Reason event.Reason `db:"reason" json:"reason"`
	Detail string       `db:"detail" json:"detail"`
	// WaitsFor is the provider's ID of the message or payment whose arrival may release it.
	WaitsFor string `db:"waits_for" json:"waits_for"`
	// Lacks is what is missing, and OwnedBy the number or payer that its account goes by. Either may be empty.
	Lacks   Cause `db:"lacks" json:"lacks"`
	OwnedBy Cause `db:"owned_by" json:"owned_by"`
	// Assigned was chosen by staff, and outranks the account that the event names.
	Assigned ident.Account `db:"assigned" json:"assigned"`
	// Quiet keeps its release from waking an auto-responder.
	Quiet         bool  `db:"quiet" json:"quiet"`
	TriedRevision int64 `db:"tried_revision" json:"tried_revision"`
	// Tries rises with every change to the hold, which lets a writer see that it lost a race.
	Tries int `db:"tries" json:"tries"`
	// Both are by the database's clock.
	RetryAt time.Time `db:"retry_at" json:"retry_at"`
	HeldAt  time.Time `db:"held_at" json:"held_at"`
}

// writeHolds claims each retried hold by deleting it, so that of two processes only one can act on it.
func writeHolds(ctx context.Context, tx *postgres.Tx, group Group) error {
	if len(group.Retried) > 0 {
		claimed, err := postgres.Affected(ctx, tx, `
			WITH revised AS (
				UPDATE events SET state = changed.state, dismissal = changed.dismissal, message = changed.message, payment = changed.payment
				FROM json_populate_recordset(NULL::events, $2) changed
				WHERE events.id = changed.id AND changed.state <> 'held'
			)
			DELETE FROM holds USING json_populate_recordset(NULL::holds, $1) tried
			WHERE holds.event = tried.event AND holds.tries = tried.tries`,
			postgres.Rows(group.Retried), postgres.Rows(group.Revised))
		if err != nil {
			return err
		}
		if claimed != len(group.Retried) {
			return ErrHoldChanged
		}
	}
	if len(group.Holds) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, postgres.InsertRows[Hold]("holds", "$1"), postgres.Rows(group.Holds))
	return err
}

// EndHolds dismisses those of the events that are held.
func EndHolds(ctx context.Context, q postgres.Querier, ids []ident.Event, reason string) error {
	_, err := q.ExecContext(ctx, `
		WITH ended AS (DELETE FROM holds WHERE event = ANY ($1) RETURNING event)
		UPDATE events SET state = 'dismissed', dismissal = $2 WHERE id = ANY (ARRAY(SELECT event FROM ended))`, postgres.Array(ids), reason)
	return err
}
