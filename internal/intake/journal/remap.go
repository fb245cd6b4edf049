package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// SupersededMark and its own ID are the key of an event that has given the provider's up.
const SupersededMark = "superseded:"

// Superseded reports an event that an earlier mapping misread. A replay of its request makes a new one.
func (e Event) Superseded() bool { return e.ProviderEventID == SupersededMark+e.ID.String() }

// Rekeyed is an event's keys under a new mapping. Key is empty where it gives its own up.
type Rekeyed struct {
	Event   ident.Event `json:"event"`
	Key     string      `json:"key,omitempty"`
	Message string      `json:"message_id"`
	Alias   string      `json:"alias"`
}

// Rename gives events their new keys, and moves what staff decided to their messages' new IDs. Deliveries keep what they stated.
func Rename(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, renamings []event.Renaming, events []Rekeyed) error {
	ids := make([]ident.Event, len(events))
	for i, each := range events {
		ids[i] = each.Event
	}
	if err := unfold(ctx, tx, ids); err != nil {
		return err
	}
	const rekeyed = ` FROM json_to_recordset($1) rekeyed (event uuid, key text, message_id text, alias text) WHERE events.id = rekeyed.event`
	// Each steps aside first, as one may take the key that another leaves.
	for _, step := range []string{
		`UPDATE events SET provider_event_id = '` + SupersededMark + `' || shown_id('evt', id)` + rekeyed + ` AND provider_event_id IS DISTINCT FROM key`,
		`WITH renamed AS (
			UPDATE events SET provider_event_id = coalesce(key, provider_event_id), subject_id = message_id,
				facts = jsonb_set(facts::jsonb, '{message}', (facts -> 'message')::jsonb || jsonb_build_object('id', message_id, 'alias', alias))` + rekeyed + `
			RETURNING id, subject_id)
		UPDATE holds SET waits_for = subject_id, tries = tries + 1 FROM renamed WHERE event = renamed.id`,
	} {
		if _, err := tx.ExecContext(ctx, step, postgres.Rows(events)); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `
		WITH left_behind AS (
			DELETE FROM rulings USING `+event.Renamings+` WHERE message_id = old_id AND namespace = $1 RETURNING new_id, account, dismissal, erased_as, marks)
		INSERT INTO rulings (message_id, namespace, account, dismissal, erased_as, marks)
		SELECT new_id, $1, account, dismissal, erased_as, marks FROM left_behind ORDER BY new_id ON CONFLICT DO NOTHING`, namespace, postgres.Rows(renamings))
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
			UPDATE holds SET waits_for = fresh.subject_id, tries = tries + 1, `+wake+`
			FROM json_populate_recordset(NULL::events, $1) fresh WHERE event = fresh.id RETURNING fresh.id, fresh.type, fresh.subject_id, fresh.facts)
		UPDATE events SET type = due.type, subject_id = due.subject_id, facts = due.facts FROM due WHERE events.id = due.id`, postgres.Rows(rows))
	return err
}
