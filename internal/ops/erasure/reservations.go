package erasure

import (
	"cmp"
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const reservationsOfPerson = ` reservations WHERE outside_address = ANY ($1) AND account = coalesce($2, account) `

// reservedKeys are the messages that only a reservation shows to be the person's: linked and not heard of yet, or held with no recipient.
const reservedKeys = `
	WITH r AS MATERIALIZED (SELECT id, account, outside_address FROM` + reservationsOfPerson + `),
	unaddressed AS MATERIALIZED (
		SELECT facts -> 'message' ->> 'reservation' AS reservation, subject_id, namespace FROM events
		WHERE state <> 'applied' AND ` + statedOutside + ` IS NULL AND facts -> 'message' ->> 'reservation' = ANY (ARRAY(SELECT id::text FROM r))),
	k AS MATERIALIZED (
		SELECT reservation, message_id, namespace FROM reservation_links WHERE reservation IN (SELECT id FROM r)
		UNION SELECT reservation, subject_id, namespace FROM unaddressed),
	filed AS MATERIALIZED (SELECT message_id, namespace FROM messages WHERE message_id = ANY (ARRAY(SELECT message_id FROM k))),
	others AS MATERIALIZED (
		SELECT subject_id, namespace FROM events WHERE subject_id = ANY (ARRAY(SELECT message_id FROM k)) AND ` + statedOutside + ` <> ALL ($1))
	SELECT message_id, namespace, outside_address::text AS outside, NULL::uuid AS message, account, r.id AS reservation
	FROM r JOIN k ON k.reservation = r.id
	WHERE NOT EXISTS (SELECT FROM filed WHERE message_id = k.message_id AND namespace = k.namespace)
		AND NOT EXISTS (SELECT FROM others WHERE subject_id = k.message_id AND namespace = k.namespace)`

// contestedRequests named another account than the person's reservation, and so made no event.
const contestedRequests = `
	SELECT request FROM delivery_rows WHERE outcome = 'conflict' AND event IS NULL AND request IS NOT NULL AND source = ANY (ARRAY(SELECT name FROM sources))
		AND substring(detail FROM 'rsv_\w+') = ANY (ARRAY(SELECT id::text FROM` + reservationsOfPerson + `))`

func (p person) countReservations(ctx context.Context, db *sqlx.DB, extent *Extent) (err error) {
	extent.Reservations, err = postgres.Get[int](ctx, db, `SELECT count(*) FROM`+reservationsOfPerson, p.args()...)
	return err
}

// eraseReservations comes first, so that a message which is filed meanwhile takes nothing of the person from one.
func (p person) eraseReservations(ctx context.Context, db *sqlx.DB, _ Extent) error {
	for {
		found, err := postgres.Select[reservation.Reservation](ctx, db, `SELECT id, account FROM`+reservationsOfPerson+`LIMIT $3`, p.args(stepMessages)...)
		if err != nil || len(found) == 0 {
			return err
		}
		ids, accounts := make([]ident.Reservation, len(found)), make([]ident.Account, len(found))
		for i, each := range found {
			ids[i], accounts[i] = each.ID, each.Account
		}
		err = postgres.InTx(ctx, db, "erasing reservations", func(tx *postgres.Tx) error {
			if _, err := ledger.LockWhenFree(ctx, tx, accounts...); err != nil {
				return err
			}
			return p.eraseReserved(ctx, tx, ids)
		})
		if err != nil {
			return err
		}
	}
}

// eraseReserved replaces a reference that holds the number whole, as it must stay unique.
func (p person) eraseReserved(ctx context.Context, tx *postgres.Tx, ids []ident.Reservation) error {
	keys, err := postgres.Select[messageKey](ctx, tx,
		`SELECT DISTINCT message_id, namespace, outside, message, account FROM (`+reservedKeys+`) k WHERE reservation = ANY ($3)`, p.args(postgres.Array(ids))...)
	if err == nil && len(keys) > 0 {
		err = p.eraseStep(ctx, tx, keys)
	}
	if err != nil {
		return err
	}
	const never = `$.`
	_, err = tx.ExecContext(ctx, `
		UPDATE reservations SET outside_address = $2::json ->> outside_address, text = '', text_erased = true,
			reference = CASE WHEN reference::text COLLATE "default" ~ $3 THEN '`+redaction+` ' || id ELSE reference END
		WHERE id = ANY ($1) AND $2::json ->> outside_address IS NOT NULL`,
		postgres.Array(ids), postgres.JSON[map[address.Address]address.Address]{V: p.standIns}, cmp.Or(p.spellings(), never))
	return err
}
