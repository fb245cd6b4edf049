package retention

import (
	"context"
	"errors"
	"maps"
	"slices"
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
	free, putOff, err := splitErasable(ctx, tx, ids)
	if err == nil && len(putOff) > 0 {
		_, err = tx.ExecContext(ctx, `INSERT INTO erasures_put_off (event) SELECT unnest($1::uuid[])`, postgres.Array(putOff))
	}
	if err != nil || len(free) == 0 {
		return 0, err
	}
	messages, err := journal.EraseText(ctx, tx, free)
	if err != nil {
		return 0, err
	}
	return len(free), inbox.EraseText(ctx, tx, messages, rules.SegmentsToKeep)
}

// splitErasable divides the events that have text into those that can lose it now, whose messages it locks, and the rest.
func splitErasable(ctx context.Context, tx *postgres.Tx, ids []string) (free, putOff []ident.Event, err error) {
	withText, err := postgres.Select[struct {
		ID      ident.Event
		Message ident.Message
		Needed  bool
	}](ctx, tx, `
		WITH wordy AS MATERIALIZED (
			SELECT id, message, state, subject_id FROM events WHERE id = ANY ($1) AND (facts -> 'message')::jsonb ?| '{text,attachments}')
		SELECT id, message, state = 'held' OR (SELECT true FROM holds WHERE waits_for = subject_id LIMIT 1) IS NOT NULL AS needed FROM wordy`, postgres.Array(ids))
	if err != nil || len(withText) == 0 {
		return nil, nil, err
	}
	var messages []ident.Message
	for _, each := range withText {
		if !each.Needed {
			messages = append(messages, each.Message)
		}
	}
	idle, err := inbox.LockIdle(ctx, tx, messages)
	for _, each := range withText {
		if !each.Needed && (each.Message == "" || idle[each.Message]) {
			free = append(free, each.ID)
		} else {
			putOff = append(putOff, each.ID)
		}
	}
	return free, putOff, err
}

// eraseReserved leaves for the next run a reservation that intake is using, or whose message it is. An open one keeps its text for its message.
func eraseReserved(ctx context.Context, tx *postgres.Tx, ids []string) error {
	reservations, err := postgres.Select[ident.Reservation](ctx, tx,
		`SELECT id FROM reservations WHERE id = ANY ($1) AND NOT (state = 'open' AND expires_at > now()) FOR UPDATE SKIP LOCKED`, postgres.Array(ids))
	if err != nil {
		return err
	}
	owned, err := postgres.SelectBy(ctx, tx, func(m inbox.Message) ident.Message { return m.ID },
		`SELECT id, reservation FROM messages WHERE reservation = ANY ($1)`, postgres.Array(reservations))
	if err != nil {
		return err
	}
	messages := slices.Collect(maps.Keys(owned))
	idle, err := inbox.LockIdle(ctx, tx, messages)
	if err != nil {
		return err
	}
	inUse := map[ident.Reservation]bool{}
	for id, message := range owned {
		inUse[message.Reservation] = inUse[message.Reservation] || !idle[id]
	}
	if err := reservation.EraseText(ctx, tx, slices.DeleteFunc(reservations, func(id ident.Reservation) bool { return inUse[id] })); err != nil {
		return err
	}
	return inbox.EraseText(ctx, tx, slices.DeleteFunc(messages, func(id ident.Message) bool { return inUse[owned[id].Reservation] }), rules.SegmentsToKeep)
}
