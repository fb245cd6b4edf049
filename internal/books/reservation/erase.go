package reservation

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// WithText lists, in order, up to $3 IDs above $1 and below $2 of the reservations that have a text.
const WithText = `SELECT id FROM reservations WHERE text <> '' AND id > $1 AND id < $2 ORDER BY id LIMIT $3`

// EraseText removes the text of reservations that the caller has locked. Their price and count stay.
func EraseText(ctx context.Context, tx *postgres.Tx, ids []ident.Reservation) error {
	_, err := tx.ExecContext(ctx, `UPDATE reservations SET text = '', text_erased = true WHERE id = ANY ($1)`, postgres.Array(ids))
	return err
}
