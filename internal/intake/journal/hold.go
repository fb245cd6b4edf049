package journal

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Hold is why an authentic event cannot be applied yet.
type Hold struct {
	Event  ident.Event  `db:"event" json:"event"`
	Reason event.Reason `db:"reason" json:"reason"`
	Detail string       `db:"detail" json:"detail"`
	// WaitsFor is the provider's ID of the message or payment whose arrival may release it.
	WaitsFor string `db:"waits_for" json:"waits_for"`
	// Assigned was chosen by staff, and outranks the account that the event names.
	Assigned ident.Account `db:"assigned" json:"assigned"`
	// Quiet keeps its release from waking an auto-responder.
	Quiet         bool  `db:"quiet" json:"quiet"`
	TriedRevision int64 `db:"tried_revision" json:"tried_revision"`
	// Tries rises with every change to the hold, which lets a writer see that it lost a race.
	Tries   int       `db:"tries" json:"tries"`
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

// DueEvents returns held events whose cause may be mended or whose next sweep has come, oldest first.
func DueEvents(ctx context.Context, q postgres.Querier, limit int) ([]Event, error) {
	return postgres.Select[Event](ctx, q, selectEvents+`
		WHERE id = ANY (ARRAY(
			(SELECT event FROM holds WHERE retry_at <= now() ORDER BY retry_at LIMIT $1)
			UNION
			SELECT mended.event FROM mends, LATERAL (
				SELECT event FROM holds WHERE reason = mends.reason AND tried_revision < mends.revision
				ORDER BY tried_revision, event LIMIT $1) mended
			ORDER BY 1 LIMIT $1))
		ORDER BY id`, limit)
}

// Assign gives a held event to an account, with the other held events of its message or payment. The worker then retries them.
func Assign(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Event, owner ident.Account) error {
	return changeHold(ctx, db, id, func(tx *postgres.Tx, held Event) error {
		if held.Namespace.Sandbox() != "" {
			return fault.Conflict("event %s belongs to a smoke test, and stays in its sandbox", id)
		}
		if _, err := account.Customer(ctx, tx, "account", owner); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			UPDATE holds SET assigned = $3, tries = tries + 1, retry_at = now()
			WHERE event IN (SELECT id FROM events WHERE subject_id = $1 AND namespace = $2 AND split_part(type, '.', 1) = split_part($4, '.', 1))`,
			held.SubjectID, held.Namespace, owner, held.Type)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "event.assign", id.String(), "to "+owner.String())
	})
}

// Dismiss gives up on a held event. Its key stays, so a retry is a duplicate.
func Dismiss(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Event, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return changeHold(ctx, db, id, func(tx *postgres.Tx, _ Event) error {
		if err := EndHolds(ctx, tx, []ident.Event{id}, reason); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "event.dismiss", id.String(), reason)
	})
}

// EndHolds dismisses those of the events that are held.
func EndHolds(ctx context.Context, q postgres.Querier, ids []ident.Event, reason string) error {
	_, err := q.ExecContext(ctx, `
		WITH ended AS (DELETE FROM holds WHERE event = ANY ($1) RETURNING event)
		UPDATE events SET state = 'dismissed', dismissal = $2 WHERE id IN (SELECT event FROM ended)`, postgres.Array(ids), reason)
	return err
}

func changeHold(ctx context.Context, db *sqlx.DB, id ident.Event, change func(*postgres.Tx, Event) error) error {
	return postgres.InTx(ctx, db, "changing the hold on event "+id.String(), func(tx *postgres.Tx) error {
		found, err := GetEvent(ctx, tx, id)
		if err != nil {
			return err
		}
		// A retry replaces the hold's row, so a lock that waited for one must look again.
		for range 3 {
			held, err := postgres.Select[ident.Event](ctx, tx, `SELECT event FROM holds WHERE event = $1 FOR UPDATE`, id)
			if err != nil {
				return err
			}
			if len(held) > 0 {
				return change(tx, found)
			}
		}
		return fault.Conflict("event %s is not held", id)
	})
}
