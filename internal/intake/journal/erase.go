package journal

import (
	"context"
	"regexp"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// RuleErased keeps the rulings that erase the later events of their messages. What staff decided of those stays.
func RuleErased(ctx context.Context, tx *postgres.Tx, rulings []Ruling) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO rulings (message_id, namespace, dismissal, erased_as, marks)
		SELECT DISTINCT ON (message_id, namespace) message_id, namespace, '', erased_as, marks FROM json_populate_recordset(NULL::rulings, $1)
		ON CONFLICT (message_id, namespace) DO UPDATE SET erased_as = excluded.erased_as, marks = excluded.marks`, postgres.Rows(rulings))
	return err
}

// ErasedEvent is an event as an erasure leaves it.
type ErasedEvent struct {
	Event
	StandIn address.Address `json:"stand_in"`
}

// Erase stores the events, takes their person's addresses out of their holds and deliveries, and removes their raw requests.
func Erase(ctx context.Context, tx *postgres.Tx, events []ErasedEvent, addresses []address.Address) error {
	spellings := make([]string, len(addresses))
	for i, known := range addresses {
		spellings[i] = `\+?` + regexp.QuoteMeta(strings.TrimPrefix(string(known), "+"))
	}
	// Raising tries makes a worker that has read the hold already start again.
	requests, err := postgres.Select[ident.Request](ctx, tx, `
		WITH erased AS (
			SELECT id, provider_event_id, subject_id, facts, stand_in
			FROM json_to_recordset($1) AS (id uuid, provider_event_id id, subject_id id, facts json, stand_in text)
		), held AS (
			UPDATE holds SET detail = regexp_replace(detail, $2, stand_in, 'g'), waits_for = subject_id, tries = tries + 1 FROM erased WHERE event = id
		), keyed AS (
			UPDATE events SET provider_event_id = e.provider_event_id, subject_id = e.subject_id, facts = e.facts FROM erased e WHERE events.id = e.id
		), restated AS (
			UPDATE delivery_rows d SET detail = regexp_replace(detail, $2, stand_in, 'g'), differences = `+erasedDifferences+`,
			provider_event_id = CASE WHEN d.provider_event_id ~ ($2 || '|:\+') THEN e.provider_event_id ELSE d.provider_event_id END,
			subject_id = CASE WHEN d.subject_id ~ ($2 || '|:\+') THEN e.subject_id ELSE d.subject_id END
			FROM erased e WHERE d.event = e.id
		)
		SELECT request FROM deliveries WHERE event = ANY (ARRAY(SELECT id FROM erased))`, postgres.Rows(events), strings.Join(spellings, "|"))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM requests WHERE id = ANY ($1)`, postgres.Array(requests))
	return err
}

// erasedDifferences still shows which fields differed.
const erasedDifferences = `(
	SELECT json_agg(CASE WHEN difference ->> 'field' IN ('from', 'to', 'text', 'message_id')
		THEN json_build_object('field', difference -> 'field', 'first', '(erased)', 'later', '(erased)') ELSE difference END ORDER BY place)
	FROM json_array_elements(differences) WITH ORDINALITY listed (difference, place))`

// EraseRequests removes raw requests, with those of their deliveries that made no event. Counters stay.
func EraseRequests(ctx context.Context, q postgres.Querier, ids []ident.Request) error {
	_, err := q.ExecContext(ctx, `
		WITH r AS (DELETE FROM requests WHERE id = ANY ($1) RETURNING id),
		keyless AS (DELETE FROM delivery_rows WHERE id = ANY (ARRAY(SELECT d.id FROM r, `+keylessOf+`)))
		DELETE FROM delivery_rows d WHERE origin = 'replay' AND event IS NULL AND request = ANY ($1)
			AND source = ANY (ARRAY(SELECT name FROM sources)) AND outcome = ANY ('{dropped,rejected_signature,rejected_window,rejected_malformed}')`, postgres.Array(ids))
	return err
}

// EraseConflicts takes an address out of the conflicts that quote it against another person's event, with the text that came with it.
// An owner spares the messages of other accounts.
func EraseConflicts(ctx context.Context, q postgres.Querier, outside address.Address, owner ident.Account) error {
	_, err := q.ExecContext(ctx, `
		UPDATE delivery_rows SET differences = `+erasedDifferences+`,
			provider_event_id = replace(provider_event_id, $1, $2), subject_id = replace(subject_id, $1, $2)
		WHERE outcome = 'conflict' AND (differences::jsonb @> jsonb_build_array(jsonb_build_object('later', $1::text)) OR strpos(subject_id, ':' || $1) > 0)
			AND NOT EXISTS (SELECT FROM messages WHERE id = (SELECT message FROM events WHERE id = delivery_rows.event) AND account <> $3)`,
		outside, outside.Mark(), owner)
	return err
}
