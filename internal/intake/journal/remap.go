package journal

import (
	"cmp"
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
	Key     string      `json:"-"`
	Message string      `json:"message_id"`
	Alias   string      `json:"alias"`
}

// Rename gives events their new keys, and moves what staff decided to their messages' new IDs. Deliveries keep what they stated.
func Rename(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, renamings []event.Renaming, events []Rekeyed) error {
	ids, keys := make([]ident.Event, len(events)), map[ident.Event]string{}
	for i, each := range events {
		ids[i], keys[each.Event] = each.Event, cmp.Or(each.Key, SupersededMark+each.Event.String())
	}
	if _, err := tx.ExecContext(ctx, `
		UPDATE holds SET waits_for = message_id, tries = tries + 1
		FROM json_to_recordset($1) rekeyed (event uuid, message_id text) WHERE holds.event = rekeyed.event`, postgres.Rows(events)); err != nil {
		return err
	}
	if err := unfold(ctx, tx, ids); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `
		WITH rekeyed AS MATERIALIZED (
			SELECT event, message_id, jsonb_build_object('id', message_id, 'alias', alias) AS stated
			FROM json_to_recordset($1) given (event uuid, message_id text, alias text))
		UPDATE events SET subject_id = message_id, facts = jsonb_set(facts::jsonb, '{message}', (facts -> 'message')::jsonb || stated)
		FROM rekeyed WHERE id = event AND id = ANY ($2)`, postgres.Rows(events), postgres.Array(ids)); err != nil {
		return err
	}
	if err := postgres.Rekey(ctx, tx, "events", "provider_event_id", keys); err != nil {
		return err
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
	rows, ids := make([]Event, len(restated)), make([]ident.Event, len(restated))
	for i, one := range restated {
		rows[i] = Event{ID: one.Event, Type: one.Facts.Type(), SubjectID: one.Facts.SubjectID()}
		rows[i].Facts.V, ids[i] = one.Facts, one.Event
	}
	_, err := tx.ExecContext(ctx, `
		WITH due AS (
			UPDATE holds SET waits_for = fresh.subject_id, tries = tries + 1, `+wake+`
			FROM json_populate_recordset(NULL::events, $1) fresh WHERE event = fresh.id RETURNING fresh.id, fresh.type, fresh.subject_id, fresh.facts)
		UPDATE events SET type = due.type, subject_id = due.subject_id, facts = due.facts FROM due WHERE events.id = due.id AND events.id = ANY ($2)`,
		postgres.Rows(rows), postgres.Array(ids))
	return err
}
