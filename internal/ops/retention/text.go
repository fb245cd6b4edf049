package retention

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// eraseText goes by events and reservations, as all text comes from those: a message loses its text with the first
// that stated any, however late that came. It returns how many events lost theirs.
func eraseText(ctx context.Context, db *sqlx.DB, cutoff time.Time) (int, error) {
	bound := ident.Floor[ident.Event](cutoff)
	through, err := postgres.Get[string](ctx, db, `SELECT event FROM erased_through`)
	if err != nil {
		return 0, err
	}
	step := func(ids []string) (erased int, err error) {
		err = postgres.InTx(ctx, db, "erasing text from event "+ids[0], func(tx *postgres.Tx) error {
			erased, err = eraseEvents(ctx, tx, ids)
			return err
		})
		return erased, err
	}
	late, err := inSteps(ctx, db, `SELECT event FROM erasures_put_off WHERE event > $1 AND event < $2 ORDER BY event LIMIT $3`, beforeAll, bound, step)
	if err != nil {
		return late, err
	}
	due, err := inSteps(ctx, db, `SELECT id FROM events WHERE id > $1 AND id < $2 ORDER BY id LIMIT $3`, through, bound, step)
	_, conflictsErr := sweep(ctx, db, journal.ConflictTexts, bound)
	_, notificationsErr := destination.EraseText(ctx, db, cutoff)
	findingsErr := readback.EraseText(ctx, db, cutoff)
	_, reservationsErr := inSteps(ctx, db, reservation.WithText, beforeAll, ident.Floor[ident.Reservation](cutoff), func(ids []string) (int, error) {
		return 0, postgres.InTx(ctx, db, "erasing text from reservation "+ids[0], func(tx *postgres.Tx) error { return eraseReserved(ctx, tx, ids) })
	})
	return late + due, errors.Join(err, reservationsErr, conflictsErr, notificationsErr, findingsErr, eraseLost(ctx, db, cutoff))
}

// eraseEvents puts off an event while any of its message's is held, since segments may yet be counted from the text.
func eraseEvents(ctx context.Context, tx *postgres.Tx, ids []string) (int, error) {
	// Locking the mark first makes two runs take turns.
	if _, err := tx.ExecContext(ctx, `UPDATE erased_through SET event = greatest(event, $1)`, ids[len(ids)-1]); err != nil {
		return 0, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM erasures_put_off WHERE event = ANY ($1)`, postgres.Array(ids)); err != nil {
		return 0, err
	}
	free, err := postgres.Select[ident.Event](ctx, tx, `
		WITH wordy AS (
			SELECT id, message, state = 'held' OR (SELECT true FROM holds WHERE waits_for = subject_id LIMIT 1) IS NOT NULL AS needed
			FROM events WHERE id = ANY ($1) AND (facts -> 'message')::jsonb ?| '{text,attachments}'
		), locked AS (
			SELECT id FROM messages WHERE id = ANY (ARRAY(SELECT message FROM wordy WHERE NOT needed)) FOR UPDATE SKIP LOCKED
		), free AS (
			SELECT id FROM wordy WHERE NOT needed AND (message IS NULL OR message IN (SELECT id FROM locked))
		), put_off AS (
			INSERT INTO erasures_put_off (event) SELECT id FROM wordy EXCEPT SELECT id FROM free
		)
		SELECT id FROM free`, postgres.Array(ids))
	if err != nil || len(free) == 0 {
		return 0, err
	}
	messages, err := journal.EraseText(ctx, tx, free)
	if err != nil {
		return 0, err
	}
	return len(free), inbox.EraseText(ctx, tx, messages, rules.SegmentsToKeep)
}

// eraseReserved leaves for the next run a reservation that intake is using, or whose message it is. An open one keeps its text for its message.
func eraseReserved(ctx context.Context, tx *postgres.Tx, ids []string) error {
	found, err := postgres.Select[struct {
		Reservation ident.Reservation
		Message     ident.Message
	}](ctx, tx, `
		WITH reserved AS (SELECT id FROM reservations WHERE id = ANY ($1) AND NOT (state = 'open' AND expires_at > now()) FOR UPDATE SKIP LOCKED),
		locked AS (SELECT id, reservation FROM messages WHERE reservation = ANY (ARRAY(SELECT id FROM reserved)) FOR UPDATE SKIP LOCKED)
		SELECT reserved.id AS reservation, locked.id AS message FROM reserved LEFT JOIN locked ON locked.reservation = reserved.id
		WHERE NOT EXISTS (SELECT FROM messages m WHERE m.reservation = reserved.id AND m.id NOT IN (SELECT id FROM locked))`, postgres.Array(ids))
	if err != nil {
		return err
	}
	reservations, messages := make([]ident.Reservation, len(found)), make([]ident.Message, len(found))
	for i, row := range found {
		reservations[i], messages[i] = row.Reservation, row.Message
	}
	if err := reservation.EraseText(ctx, tx, reservations); err != nil {
		return err
	}
	return inbox.EraseText(ctx, tx, messages, rules.SegmentsToKeep)
}
