package inbox

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Renaming gives a message another provider's ID.
type Renaming struct {
	From string `json:"old_id"`
	To   string `json:"new_id"`
}

// Renamings is the SQL for those in the parameter $2.
const Renamings = `json_to_recordset($2) renaming (old_id text, new_id text)`

// Rename changes the keys of filed messages. It breaks a unique constraint if one is taken.
func Rename(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, renamings []Renaming) error {
	_, err := tx.ExecContext(ctx, `UPDATE messages SET message_id = new_id FROM `+Renamings+` WHERE message_id = old_id AND namespace = $1`,
		namespace, postgres.Rows(renamings))
	return err
}
