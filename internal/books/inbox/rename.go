package inbox

import (
	"context"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Rename changes the keys of filed messages. It breaks a unique constraint if one is taken.
func Rename(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, renamings []event.Renaming) error {
	renamed := make(map[string]string, len(renamings))
	for _, renaming := range renamings {
		renamed[renaming.From] = renaming.To
	}
	keys := map[ident.Message]string{}
	err := query.Each(ctx, tx, func(filed Message) error {
		keys[filed.ID] = renamed[filed.MessageID]
		return nil
	}, `SELECT id, message_id FROM messages WHERE message_id = ANY ($1) AND namespace = $2`, postgres.Array(slices.Collect(maps.Keys(renamed))), namespace)
	if err != nil {
		return err
	}
	return postgres.Rekey(ctx, tx, "messages", "message_id", keys)
}
