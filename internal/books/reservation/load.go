package reservation

import (
	"context"
	"database/sql"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Total is the sum of an account's reservations that are open at a time.
type Total struct {
	Account ident.Account `db:"account" json:"account"`
	Amount  money.Amount  `db:"amount" json:"amount"`
	// AsOf is by package clock. It moves back only if that clock has moved back by over a minute.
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
