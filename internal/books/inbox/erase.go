package inbox

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Erase stores the messages' new keys, counts and outside addresses, with no content, and moves them to those addresses' threads.
// The caller holds their accounts' locks.
func Erase(ctx context.Context, tx *postgres.Tx, messages []Message) error {
	left, keys := make([]ident.Thread, len(messages)), map[ident.Message]string{}
	for i, message := range messages {
		left[i], messages[i].Thread = message.Thread, ThreadOf(message.Account, message.Own, message.Outside)
		keys[message.ID] = message.MessageID
	}
	if _, err := tx.ExecContext(ctx, `
		WITH saved AS (
			UPDATE messages stored SET outside_address = erased.outside_address, thread = erased.thread,
				segments = erased.segments, text = '', attachments = NULL, text_erased = true
			FROM json_to_recordset($1) erased (id uuid, outside_address text, thread uuid, segments integer) WHERE stored.id = erased.id AND stored.id = ANY ($2)
			RETURNING stored.id, stored.thread, stored.account, stored.own_address, stored.outside_address
		)`+touchThreads, postgres.Rows(messages), postgres.Array(slices.Collect(maps.Keys(keys)))); err != nil {
		return err
	}
	if err := postgres.Rekey(ctx, tx, "messages", "message_id", keys); err != nil {
		return err
	}
	return leaveThreads(ctx, tx, left)
}

// LockIdle locks the messages that nobody is changing. It reports which ones are safe to pass to EraseText.
func LockIdle(ctx context.Context, tx *postgres.Tx, ids []ident.Message) (map[ident.Message]bool, error) {
	found, err := postgres.Select[Message](ctx, tx, `SELECT id, message_id, text_erased FROM messages WHERE id = ANY ($1)`, postgres.Array(ids))
	idle := map[ident.Message]bool{}
	for i := 0; i < len(found) && err == nil; i++ {
		message := found[i]
		if idle[message.ID] = message.TextErased; message.TextErased {
			continue
		}
		// Citus locks rows only under one value of the column that it distributes by.
		var locked []ident.Message
		locked, err = postgres.Select[ident.Message](ctx, tx,
			`SELECT id FROM messages WHERE message_id = $1 AND id = $2 FOR UPDATE SKIP LOCKED`, message.MessageID, message.ID)
		idle[message.ID] = len(locked) > 0
	}
	return idle, err
}

// EraseText removes the text and attachments of messages that the caller has locked. keep gives the count of segments to store in their place, or 0.
func EraseText(ctx context.Context, tx *postgres.Tx, ids []ident.Message, keep func(Message) int) error {
	counted := map[string]int{}
	err := query.Each(ctx, tx, func(message Message) error {
		counted[message.ID.Stored()] = cmp.Or(keep(message), message.Segments)
		return nil
	}, postgres.SelectFrom[Message]("messages")+`WHERE id = ANY ($1)`, postgres.Array(ids))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE messages SET text = '', attachments = NULL, text_erased = true, segments = ($2::jsonb ->> replace(id::text, '-', ''))::integer
		WHERE id = ANY ($1) AND NOT text_erased`, postgres.Array(ids), postgres.JSON[map[string]int]{V: counted})
	return err
}
