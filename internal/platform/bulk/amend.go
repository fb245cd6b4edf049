package bulk

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Amendment changes the subjects of items that have not been acted on.
type Amendment[ID ~string, Subject any] struct {
	// Where picks the items by their subject. Its one parameter, $1, is Arg.
	Where  string
	Arg    any
	Change func(context.Context, *postgres.Tx, ID, []*Item[Subject]) error
}

// Amend works in transactions the size of a step, and skips the items that a step is saving.
// A preview's step may save a subject as it was before, so call it again from time to time.
func (k Kind[ID, Data, Subject]) Amend(ctx context.Context, db *sqlx.DB, amendment Amendment[ID, Subject]) error {
	open, err := postgres.Select[ID](ctx, db, `SELECT id FROM bulk_actions WHERE kind = $1 AND state NOT IN ('finished', 'expired')`, k.Name)
	for _, id := range open {
		for after, more := int64(0), true; more && err == nil; {
			err = postgres.InTx(ctx, db, "amending "+k.Name+" "+string(id), func(tx *postgres.Tx) error {
				items, err := selectStep[Subject](ctx, tx, `(`+amendment.Where+`) AND action = $2 AND position > $3
					ORDER BY position LIMIT $4 FOR UPDATE SKIP LOCKED`, amendment.Arg, string(id), after, k.StepItems)
				if more = len(items) > 0; err != nil || !more {
					return err
				}
				after = items[len(items)-1].Position
				if err := amendment.Change(ctx, tx, id, items); err != nil {
					return err
				}
				_, err = tx.ExecContext(ctx, `
					UPDATE bulk_items kept SET subject = stepped.subject FROM json_to_recordset($4) stepped (position bigint, subject json)
					WHERE `+sameItem, string(id), items[0].Position, after, postgres.Rows(items))
				return err
			})
		}
	}
	return err
}
