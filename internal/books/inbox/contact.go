package inbox

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Contact is the number that an account has seen beside a person's user ID. It is kept for
// each account, so that a number which a person hides reaches no customer who never had it.
type Contact struct {
	UserID  address.Address `db:"user_id" json:"user_id"`
	Account ident.Account   `db:"account" json:"account"`
	Number  address.Address `db:"number" json:"number"`
}

func saveContacts(ctx context.Context, tx *postgres.Tx, contacts []Contact) error {
	if len(contacts) == 0 {
		return nil
	}
	type move struct {
		From    ident.Thread    `db:"id" json:"from_thread"`
		To      ident.Thread    `db:"-" json:"to_thread"`
		Account ident.Account   `db:"account" json:"-"`
		Own     address.Address `db:"own_address" json:"-"`
		Number  address.Address `db:"number" json:"number"`
	}
	moves, err := postgres.Select[move](ctx, tx, `
		WITH met AS (`+postgres.InsertRows[Contact]("contacts", "$1")+`RETURNING user_id, account, number),
		t AS MATERIALIZED (SELECT id, account, own_address, outside_address FROM threads WHERE outside_address = ANY (ARRAY(SELECT user_id FROM met)))
		SELECT t.id, t.account, t.own_address, met.number FROM met JOIN t ON t.outside_address = met.user_id AND t.account = met.account`,
		postgres.Rows(contacts))
	if err != nil || len(moves) == 0 {
		return err
	}
	for i, moved := range moves {
		moves[i].To = ThreadOf(moved.Account, moved.Own, moved.Number)
	}
	_, err = tx.ExecContext(ctx, `
		WITH moves AS MATERIALIZED (SELECT from_thread, to_thread, number FROM json_to_recordset($1) AS (from_thread uuid, to_thread uuid, number id)),
		emptied AS (DELETE FROM threads WHERE id = ANY (ARRAY(SELECT from_thread FROM moves))),
		saved AS (
			UPDATE messages SET thread = to_thread, outside_address = number FROM moves
			WHERE thread = from_thread AND thread = ANY (ARRAY(SELECT from_thread FROM moves))
			RETURNING id, thread, account, own_address, outside_address
		)`+touchThreads, postgres.Rows(moves))
	return err
}

// ContactsOf returns what links the address to a number or a user ID: for one account, or for all.
func ContactsOf(ctx context.Context, q postgres.Querier, outside address.Address, owner ident.Account) ([]Contact, error) {
	return postgres.Select[Contact](ctx, q, postgres.SelectFrom[Contact]("contacts")+`
		WHERE account = coalesce($2, account) AND (number = $1 OR number IN (SELECT number FROM contacts WHERE user_id = $1))`, outside, owner)
}

// EraseContacts removes the contacts with any of the numbers.
func EraseContacts(ctx context.Context, q postgres.Querier, numbers []address.Address, owner ident.Account) error {
	_, err := q.ExecContext(ctx, `DELETE FROM contacts WHERE number = ANY ($1) AND account = coalesce($2, account)`, postgres.Array(numbers), owner)
	return err
}
