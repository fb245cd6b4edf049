package journal

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Ruling is what staff decided for a whole message, its later events included.
type Ruling struct {
	MessageID string          `db:"message_id" json:"message_id"`
	Namespace event.Namespace `db:"namespace" json:"namespace"`
	// Account outranks any that an event names. It is empty where the message was dismissed.
	Account   ident.Account `db:"account" json:"account"`
	Dismissal string        `db:"dismissal" json:"dismissal"`
	// ErasedAs replaces the outside person's address once they are erased, and Marks recognises their addresses.
	ErasedAs address.Address `db:"erased_as" json:"erased_as"`
	Marks    address.Marks   `db:"marks" json:"marks"`
}

// Assign gives a held event to an account, with the other events of its message or payment. The worker then retries them.
func Assign(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Event, owner ident.Account) error {
	return changeHold(ctx, db, id, func(tx *postgres.Tx, held Event) error {
		if held.Namespace.Sandbox() != "" {
			return fault.Conflict("event %s belongs to a smoke test, and stays in its sandbox", id)
		}
		if _, err := account.Customer(ctx, tx, "account", owner); err != nil {
			return err
		}
		alike, err := rule(ctx, tx, held, Ruling{Account: owner})
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE holds SET assigned = $2, tries = tries + 1, `+wake+` WHERE event = ANY ($1)`,
			postgres.Array(alike), owner); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "event.assign", id.String(), "to "+owner.String())
	})
}

// Dismiss gives up on a held event, and on the rest of its message or payment. Its key stays, so a retry is a duplicate.
// The message's reservation stays open: a resend may use it, and releasing it takes another permission.
func Dismiss(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Event, reason string) error {
	_, err := dismiss(ctx, db, actor, id, reason)
	return err
}

// dismiss returns how many holds it ended.
func dismiss(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Event, reason string) (int, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return 0, err
	}
	var ended []ident.Event
	err = changeHold(ctx, db, id, func(tx *postgres.Tx, held Event) (err error) {
		if ended, err = rule(ctx, tx, held, Ruling{Dismissal: reason}); err != nil {
			return err
		}
		if err := EndHolds(ctx, tx, ended, reason); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "event.dismiss", id.String(), reason)
	})
	return len(ended), err
}

// rule keeps the ruling, if the event is a message's, and returns the held events of that message or payment.
func rule(ctx context.Context, tx *postgres.Tx, held Event, ruling Ruling) ([]ident.Event, error) {
	return postgres.Select[ident.Event](ctx, tx, `
		WITH kept AS (
			INSERT INTO rulings (message_id, namespace, account, dismissal) SELECT $1::text, $2::text, $4::text, $5 WHERE starts_with($3, 'message.')
			ON CONFLICT (message_id, namespace) DO UPDATE SET account = excluded.account, dismissal = excluded.dismissal
		)
		SELECT id FROM events WHERE subject_id = $1 AND namespace = $2 AND state = 'held' AND split_part(type, '.', 1) = split_part($3, '.', 1)`,
		held.SubjectID, held.Namespace, held.Type, ruling.Account, ruling.Dismissal)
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

// AssignEach assigns those of the events that are still held, and returns how many they were.
func AssignEach(ctx context.Context, db *sqlx.DB, actor audit.Actor, ids []ident.Event, owner ident.Account) (int, error) {
	return changeEach(ids, func(id ident.Event) (int, error) { return 1, Assign(ctx, db, actor, id, owner) })
}

// DismissEach dismisses those of the events that are still held, and returns how many holds that ended.
func DismissEach(ctx context.Context, db *sqlx.DB, actor audit.Actor, ids []ident.Event, reason string) (int, error) {
	return changeEach(ids, func(id ident.Event) (int, error) { return dismiss(ctx, db, actor, id, reason) })
}

// changeEach gives each event its own transaction, so that intake never waits for a whole page of them.
// One that the worker released meanwhile is skipped. If all are, the last one's error is returned.
func changeEach(ids []ident.Event, change func(ident.Event) (int, error)) (int, error) {
	if len(ids) == 0 {
		return 0, fault.Invalid("event", "is required; choose at least one")
	}
	if len(ids) > query.MaxLimit {
		return 0, fault.Invalid("event", "is given %d times; the limit is %d", len(ids), query.MaxLimit)
	}
	var changed int
	var skipped error
	for _, id := range ids {
		switch count, err := change(id); {
		case err == nil:
			changed += count
		case fault.Is(err, fault.KindConflict) || fault.Is(err, fault.KindNotFound):
			skipped = err
		default:
			return changed, err
		}
	}
	if changed == 0 {
		return 0, skipped
	}
	return changed, nil
}
