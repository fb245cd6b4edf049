package reservation

import (
	"context"
	"database/sql"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Total is the sum of an account's reservations that are open at a time.
type Total struct {
	Account ident.Account `db:"account" json:"account"`
	Amount  money.Amount  `db:"amount" json:"amount"`
	// AsOf is by the time of the books, and follows it back only where that has gone back over a minute.
	AsOf time.Time `db:"as_of" json:"as_of"`
	// Granted is set once a reservation is added to it, and Exhausted once one takes the last funds or finds too few.
	Granted, Exhausted bool `db:"-" json:"-"`
}

// Standing is some reservations, and the present totals of their accounts.
type Standing struct {
	Reservations []*Reservation `json:"reservations"`
	Totals       []*Total       `json:"totals"`
}

// A range of rows can be read from the key's index alone. With two equalities, a plan made on an empty table walks the account's.
var readStanding = `
	WITH asked AS (SELECT unnest($2::text[]) AS account, unnest($3::text[]) AS reference),
	found AS (` + selectReservations + `WHERE id = ANY ($1::text[] || ARRAY(
		SELECT (SELECT id::text FROM reservations WHERE (reference, account) BETWEEN (asked.reference, asked.account) AND (asked.reference, asked.account)) FROM asked)))
	SELECT json_build_object('reservations', (SELECT json_agg(found) FROM found), 'totals', (
		SELECT json_agg(total) FROM (
			SELECT account, amount, as_of FROM (SELECT account FROM found UNION SELECT account FROM asked) owners,
				reserved_at(account, coalesce($4::timestamptz, statement_timestamp()))) total))`

// Load reads the reservations that have any of the IDs or keys. The totals stay true only while their accounts are locked.
func Load(ctx context.Context, q postgres.Querier, locked ledger.Locked, ids []ident.Reservation, keys []Key) (Standing, error) {
	if len(ids)+len(keys) == 0 {
		return Standing{}, nil
	}
	accounts, references := make([]ident.Account, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		accounts[i], references[i] = key.Account, key.Reference
	}
	// Going by the locks' time, a step of the clock frees no money.
	at := sql.NullTime{Time: locked.At(), Valid: len(locked) > 0}
	rows, err := postgres.Select[postgres.JSON[Standing]](ctx, q, readStanding, postgres.Array(ids), postgres.Array(accounts), postgres.Array(references), at)
	if err != nil {
		return Standing{}, err
	}
	return rows[0].V, nil
}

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
