package reservation

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Changes is what one transaction does to reservations.
type Changes struct {
	Granted, Changed []*Reservation
	Links            []Link
	Totals           []*Total
}

var (
	insertReservations = postgres.NewInsert[Reservation]("reservations")
	saveChanges        = `
		WITH granted AS (` + insertReservations.SQL(3) + `),
		changed AS (
			UPDATE reservations stored SET state = c.state, message = c.message, released_by = c.released_by, released_at = c.released_at, settled_at = c.settled_at
			FROM json_to_recordset($1) c (id id, state text, message uuid, released_by text, released_at timestamptz, settled_at timestamptz) WHERE stored.id = c.id
		), linked AS (` + postgres.InsertRows[Link]("reservation_links", "$2") + `)
		` + postgres.InsertRows[Total]("reserved_totals", "$3") + `ON CONFLICT (account) DO UPDATE SET amount = excluded.amount, as_of = excluded.as_of`
)

// Save writes the changes in one statement, and notes on the locked accounts which of them have run out.
func Save(ctx context.Context, tx *postgres.Tx, locked ledger.Locked, changes Changes) error {
	if len(changes.Totals) == 0 {
		return nil
	}
	for _, total := range changes.Totals {
		locked[total.Account].NoteSpending(total.Granted, total.Exhausted)
	}
	args, err := insertReservations.Args([]any{postgres.Rows(changes.Changed), postgres.Rows(changes.Links), postgres.Rows(changes.Totals)}, changes.Granted)
	if err == nil {
		_, err = tx.ExecContext(ctx, saveChanges, args...)
	}
	return err
}

// RefreshTotals takes what has expired out of the stored totals. No answer depends on it: it only keeps reading them cheap.
func RefreshTotals(ctx context.Context, db *sqlx.DB) error {
	stale, err := postgres.Select[ident.Account](ctx, db, `
		SELECT account FROM reserved_totals t WHERE (amount > 0 OR as_of > now()) AND amount <> (SELECT amount FROM reserved_now(t.account))`)
	for i := 0; i < len(stale) && err == nil; i++ {
		err = postgres.InTx(ctx, db, "refreshing what account "+stale[i].String()+" has reserved", func(tx *postgres.Tx) error {
			locked, err := ledger.Lock(ctx, tx, stale[i])
			if err == nil {
				_, err = tx.ExecContext(ctx,
					`UPDATE reserved_totals SET (amount, as_of) = (SELECT amount, as_of FROM reserved_at($1, $2)) WHERE account = $1`, stale[i], locked.At())
			}
			return err
		})
	}
	return err
}

// FollowRenamings moves each link to its message's new ID.
func FollowRenamings(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, renamings []event.Renaming) error {
	_, err := tx.ExecContext(ctx, `
		WITH left_behind AS (
			DELETE FROM reservation_links USING `+event.Renamings+` WHERE message_id = old_id AND namespace = $1 RETURNING new_id, reservation, source, linked_at)
		INSERT INTO reservation_links (message_id, namespace, reservation, source, linked_at)
		SELECT new_id, $1, reservation, source, linked_at FROM left_behind ORDER BY new_id ON CONFLICT DO NOTHING`, namespace, postgres.Rows(renamings))
	return err
}
