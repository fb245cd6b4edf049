package inbox

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Rename changes the keys of filed messages. It breaks a unique constraint if one is taken.
func Rename(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, renamings []event.Renaming) error {
	// Each steps aside first, as one may take the key that another leaves.
	for _, step := range []string{`message_id = 'renaming:' || md5(old_id) FROM ` + event.Renamings + ` WHERE message_id = old_id`,
		`message_id = new_id FROM ` + event.Renamings + ` WHERE message_id = 'renaming:' || md5(old_id)`} {
		if _, err := tx.ExecContext(ctx, `UPDATE messages SET `+step+` AND namespace = $1`, namespace, postgres.Rows(renamings)); err != nil {
			return err
		}
	}
	return nil
}
