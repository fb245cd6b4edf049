package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Rename makes the events of messages, and what staff decided for them, follow their new IDs. Deliveries keep what they stated.
func Rename(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, renamings []inbox.Renaming) error {
	_, err := tx.ExecContext(ctx, `
		WITH renamed AS (
			UPDATE events SET subject_id = new_id, facts = jsonb_set(facts::jsonb, '{message,id}', to_jsonb(new_id))
			FROM `+inbox.Renamings+` WHERE subject_id = old_id AND namespace = $1 RETURNING id, new_id
		), waiting AS (UPDATE holds SET waits_for = new_id, tries = tries + 1 FROM renamed WHERE event = renamed.id)
		INSERT INTO rulings (message_id, namespace, account, dismissal, erased_as, marks)
		SELECT new_id, namespace, account, dismissal, erased_as, marks FROM rulings, `+inbox.Renamings+`
		WHERE message_id = old_id AND namespace = $1 ON CONFLICT DO NOTHING`, namespace, postgres.Rows(renamings))
	return err
}

// Restated is a held event as its request now reads.
type Restated struct {
	Event ident.Event
	Facts *event.Facts
}

// Restate replaces the facts of those that are still held, and has the worker try them.
func Restate(ctx context.Context, tx *postgres.Tx, restated []Restated) error {
	rows := make([]Event, len(restated))
	for i, one := range restated {
		rows[i] = Event{ID: one.Event, Type: one.Facts.Type(), SubjectID: one.Facts.SubjectID()}
		rows[i].Facts.V = one.Facts
	}
	_, err := tx.ExecContext(ctx, `
		WITH due AS (
			UPDATE holds SET waits_for = fresh.subject_id, tries = tries + 1, retry_at = now()
			FROM json_populate_recordset(NULL::events, $1) fresh WHERE event = fresh.id RETURNING fresh.id, fresh.type, fresh.subject_id, fresh.facts)
		UPDATE events SET type = due.type, subject_id = due.subject_id, facts = due.facts FROM due WHERE events.id = due.id`, postgres.Rows(rows))
	return err
}
