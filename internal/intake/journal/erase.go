package journal

import (
	"context"
	"maps"
	"regexp"
	"slices"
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
	ids, keys := make([]ident.Event, len(events)), map[ident.Event]string{}
	for i, erased := range events {
		ids[i], keys[erased.ID] = erased.ID, erased.ProviderEventID
	}
	const erased = ` json_to_recordset($1) e (id uuid, provider_event_id id, subject_id id, facts json, stand_in text) `
	rows, spelled := postgres.Rows(events), strings.Join(spellings, "|")
	// Raising tries makes a worker that has read the hold already start again.
	if _, err := tx.ExecContext(ctx, `
		UPDATE holds SET detail = regexp_replace(detail, $2, stand_in, 'g'), waits_for = subject_id, tries = tries + 1
		FROM`+erased+`WHERE event = id`, rows, spelled); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `
		UPDATE events SET subject_id = e.subject_id, facts = e.facts FROM`+erased+`WHERE events.id = e.id AND events.id = ANY ($2)`, rows, postgres.Array(ids)); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `
		WITH d AS MATERIALIZED (SELECT request FROM deliveries WHERE event = ANY ($1))
		DELETE FROM requests WHERE id = ANY (ARRAY(SELECT request FROM d))`, postgres.Array(ids)); err != nil {
		return err
	}
	if err := postgres.Rekey(ctx, tx, "events", "provider_event_id", keys); err != nil {
		return err
	}
	return eraseDeliveries(ctx, tx, `event = ANY ($3)`, `
		SELECT d.id, regexp_replace(detail, $2, stand_in, 'g') AS detail, `+erasedDifferences+` AS differences,
			CASE WHEN d.provider_event_id ~ ($2 || '|:\+') THEN e.provider_event_id ELSE d.provider_event_id END AS provider_event_id,
			CASE WHEN d.subject_id ~ ($2 || '|:\+') THEN e.subject_id ELSE d.subject_id END AS subject_id
		FROM d JOIN`+erased+`ON d.event = e.id`, rows, spelled, postgres.Array(ids))
}

// eraseDeliveries locks those that meet a condition, as d, and stores what a query makes of them.
func eraseDeliveries(ctx context.Context, tx *postgres.Tx, condition, erasing string, args ...any) error {
	// An UPDATE is how Citus locks rows of several shards.
	erased, err := postgres.Select[Delivery](ctx, tx, `
		WITH d AS (UPDATE delivery_rows SET detail = detail WHERE `+condition+` RETURNING id, event, detail, differences, provider_event_id, subject_id)`+erasing, args...)
	if err != nil || len(erased) == 0 {
		return err
	}
	keys := map[ident.Delivery]string{}
	for _, delivery := range erased {
		keys[delivery.ID] = delivery.ProviderEventID
	}
	if _, err := tx.ExecContext(ctx, `
		UPDATE delivery_rows d SET detail = e.detail, differences = e.differences, subject_id = e.subject_id
		FROM json_to_recordset($1) e (id uuid, detail text, differences json, subject_id id) WHERE d.id = e.id AND d.id = ANY ($2)`,
		postgres.Rows(erased), postgres.Array(slices.Collect(maps.Keys(keys)))); err != nil {
		return err
	}
	return postgres.Rekey(ctx, tx, "delivery_rows", "provider_event_id", keys)
}

// erasedDifferences still shows which fields differed.
const erasedDifferences = `(
	SELECT json_agg(CASE WHEN difference ->> 'field' IN ('from', 'to', 'text', 'message_id')
		THEN json_build_object('field', difference -> 'field', 'first', '(erased)', 'later', '(erased)') ELSE difference END ORDER BY place)
	FROM json_array_elements(differences) WITH ORDINALITY listed (difference, place))`

// EraseRequests removes raw requests, with those of their deliveries that made no event. Counters stay.
func EraseRequests(ctx context.Context, q postgres.Querier, ids []ident.Request) error {
	_, err := q.ExecContext(ctx, `
		WITH removed AS (DELETE FROM requests WHERE id = ANY ($1)),
		arrived AS MATERIALIZED (
			SELECT d.id, d.request, d.event FROM unnest($1::uuid[]) r (id) JOIN delivery_rows d ON `+MintedWith("d.id", "r.id")+`),
		keyless AS (DELETE FROM delivery_rows WHERE id = ANY (ARRAY(SELECT id FROM arrived WHERE request = ANY ($1) AND event IS NULL)))
		DELETE FROM delivery_rows d WHERE origin = 'replay' AND event IS NULL AND request = ANY ($1)
			AND source = ANY (ARRAY(SELECT name FROM sources)) AND outcome = ANY ('{dropped,rejected_signature,rejected_window,rejected_malformed}')`, postgres.Array(ids))
	return err
}

// EraseConflicts takes an address out of the conflicts that quote it against another person's event, with the text that came with it.
// An owner spares the messages of other accounts.
func EraseConflicts(ctx context.Context, tx *postgres.Tx, outside address.Address, owner ident.Account) error {
	ids, err := postgres.Select[ident.Delivery](ctx, tx, `
		WITH d AS MATERIALIZED (
			SELECT id, event FROM delivery_rows
			WHERE outcome = 'conflict' AND (differences::jsonb @> jsonb_build_array(jsonb_build_object('later', $1::text)) OR strpos(subject_id, ':' || $1) > 0)),
		e AS MATERIALIZED (SELECT id, message FROM events WHERE id = ANY (ARRAY(SELECT event FROM d))),
		spared AS MATERIALIZED (SELECT id FROM messages WHERE id = ANY (ARRAY(SELECT message FROM e)) AND account <> $2)
		SELECT d.id FROM d LEFT JOIN e ON e.id = d.event LEFT JOIN spared ON spared.id = e.message WHERE spared.id IS NULL`, outside, owner)
	if err != nil || len(ids) == 0 {
		return err
	}
	return eraseDeliveries(ctx, tx, `id = ANY ($3)`, `
		SELECT id, detail, `+erasedDifferences+` AS differences,
			replace(provider_event_id, $1, $2) AS provider_event_id, replace(subject_id, $1, $2) AS subject_id FROM d`, outside, outside.Mark(), postgres.Array(ids))
}

// forgetErased removes at once a request that was refused or dropped, if it is about an erased message.
// An ID alone does not show that: a group's recipients share one, and a short one can be any value.
func forgetErased(ctx context.Context, tx *postgres.Tx, group Group) error {
	mentions := map[ident.Request][]string{}
	type mentioning struct {
		ID       ident.Request `json:"id"`
		Source   ident.Source  `json:"source"`
		Mentions []string      `json:"mentions"`
	}
	var requests []mentioning
	for _, request := range group.Requests {
		if len(request.Mentions.V) > 0 {
			mentions[request.ID] = request.Mentions.V
			requests = append(requests, mentioning{request.ID, request.Source, request.Mentions.V})
		}
	}
	if len(mentions) == 0 {
		return nil
	}
	ruled, err := postgres.Select[struct {
		Request ident.Request
		Key     string
		Marks   address.Marks
	}](ctx, tx, `
		SELECT id AS request, message_id AS key, marks FROM json_to_recordset($1) r (id uuid, source id, mentions text[]), unnest(mentions) word, LATERAL (
			SELECT message_id, marks FROM rulings WHERE message_id >= word AND message_id < word || ';' AND (message_id = word OR starts_with(message_id, word || ':'))
				AND erased_as <> '' AND namespace = (SELECT namespace FROM sources WHERE name = source) OFFSET 0) ruled`, postgres.Rows(requests))
	var erased []ident.Request
	for _, each := range ruled {
		if slices.ContainsFunc(group.Deliveries, func(d *Delivery) bool { return d.Request == each.Request && d.SubjectID == each.Key }) ||
			slices.ContainsFunc(mentions[each.Request], func(word string) bool { return each.Marks.Fit(address.Address(word)) }) {
			erased = append(erased, each.Request)
			delete(mentions, each.Request)
		}
	}
	if err != nil || len(erased) == 0 {
		return err
	}
	return EraseRequests(ctx, tx, erased)
}
