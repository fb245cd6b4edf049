package incident

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Refund undoes the extra entry, once, by a linked entry of its own: a refund for
// a debit, the opposite posting for a payment. The source stays paused.
func Refund(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, reason string) (Incident, error) {
	return resolve(ctx, db, actor, "incident.refund", id, reason, func(tx *postgres.Tx, open Incident, reason string) error {
		if open.Account == "" {
			return fault.Conflict("the entry %s is no longer in the ledger, so there is nothing to undo; dismiss the incident", open.ExtraEntry)
		}
		if open.Kind.IsDebit() {
			_, err := ledger.RefundInTx(ctx, tx, actor, open.ExtraEntry, reason)
			return err
		}
		return reverse(ctx, tx, actor, open, reason)
	})
}

// reverse undoes a second entry without changing its payment, whose first entry the provider can still refund.
func reverse(ctx context.Context, tx *postgres.Tx, actor audit.Actor, open Incident, reason string) error {
	undo := &ledger.Entry{
		Account: open.Account, Kind: ledger.Reversal, Amount: open.Amount.Neg(), Event: open.Event,
		Linked: open.ExtraEntry, Reference: open.ID.String(), Reason: reason, Actor: actor,
	}
	if open.Kind == SettledPayment {
		return intake.UndoSettled(ctx, tx, *undo)
	}
	if undo.Amount.Sign() > 0 {
		// The extra entry was itself a reversal.
		undo.Kind = ledger.Adjustment
	}
	return ledger.LockAndPost(ctx, tx, undo)
}

// Dismiss closes an incident and moves no money. Its entry is not reported again.
func Dismiss(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, reason string) (Incident, error) {
	return resolve(ctx, db, actor, "incident.dismiss", id, reason, func(tx *postgres.Tx, _ Incident, reason string) error {
		_, err := tx.ExecContext(ctx,
			`UPDATE incidents SET dismissed_at = now(), dismissed_by = $2, dismissal = $3 WHERE id = $1`, id, actor, reason)
		return err
	})
}

func resolve(ctx context.Context, db *sqlx.DB, actor audit.Actor, action audit.Action, id ID, reason string,
	end func(tx *postgres.Tx, open Incident, reason string) error,
) (Incident, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return Incident{}, err
	}
	err = postgres.InTx(ctx, db, "closing incident "+id.String(), func(tx *postgres.Tx) error {
		if _, err := postgres.Find[ID](ctx, tx, "incident", `SELECT id FROM incidents WHERE id = $1 FOR UPDATE`, id); err != nil {
			return err
		}
		// A refund of either debit, from the ledger, takes this lock too.
		owner, err := postgres.Get[ident.Account](ctx, tx, `SELECT account FROM incident_states WHERE id = $1`, id)
		if err == nil {
			_, err = ledger.Lock(ctx, tx, owner)
		}
		if err != nil {
			return err
		}
		// Read after the locks, to see what their last holders did.
		found, err := Get(ctx, tx, id)
		if err != nil {
			return err
		}
		if found.State == Closed {
			return fault.Conflict("the incident %s is closed already: %s %s it", id, found.ClosedBy, found.Resolution)
		}
		if err := end(tx, found, reason); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, action, id.String(), reason)
	})
	if err != nil {
		return Incident{}, err
	}
	return Get(ctx, db, id)
}
