package inbox

import (
	"cmp"
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Erase stores the messages' new keys, counts and outside addresses, with no content, and moves them to those addresses' threads.
// The caller holds their accounts' locks.
func Erase(ctx context.Context, tx *postgres.Tx, messages []Message) error {
	left := make([]ident.Thread, len(messages))
	for i, message := range messages {
		left[i], messages[i].Thread = message.Thread, ThreadOf(message.Account, message.Own, message.Outside)
	}
	if _, err := tx.ExecContext(ctx, `
		WITH saved AS (
			UPDATE messages stored SET message_id = erased.message_id, outside_address = erased.outside_address, thread = erased.thread,
				segments = erased.segments, text = '', attachments = NULL, text_erased = true
			FROM json_populate_recordset(NULL::messages, $1) erased WHERE stored.id = erased.id
			RETURNING stored.id, stored.thread, stored.account, stored.own_address, stored.outside_address
		)`+touchThreads, postgres.Rows(messages)); err != nil {
		return err
	}
	return leaveThreads(ctx, tx, left)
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

// EraseText removes the text and attachments of messages that the caller has locked. keep gives the count of segments to store in their place, or 0.
func EraseText(ctx context.Context, tx *postgres.Tx, ids []ident.Message, keep func(Message) int) error {
	counted := map[string]int{}
	err := query.Each(ctx, tx, func(message Message) error {
		counted[message.ID.Stored()] = cmp.Or(keep(message), message.Segments)
		return nil
	}, selectMessages+`WHERE id = ANY ($1)`, postgres.Array(ids))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE messages SET text = '', attachments = NULL, text_erased = true, segments = ($2::jsonb ->> replace(id::text, '-', ''))::integer
		WHERE id = ANY ($1) AND NOT text_erased`, postgres.Array(ids), postgres.JSON[map[string]int]{V: counted})
	return err
}
