package retention

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/segment"
)

// eraseText goes by events, as all text comes from one: a message loses its text with the first event
// that stated any, however late that event came. It returns how many events lost theirs.
func eraseText(ctx context.Context, db *sqlx.DB, cutoff time.Time) (int, error) {
	bound := ident.Floor[ident.Event](cutoff)
	through, err := postgres.Get[string](ctx, db, `SELECT event FROM erased_through`)
	if err != nil {
		return 0, err
	}
	step := func(ids []string) (erased int, err error) {
		err = postgres.InTx(ctx, db, "erasing text from event "+ids[0], func(tx *postgres.Tx) error {
			erased, err = eraseEvents(ctx, tx, ids)
			return err
		})
		return erased, err
	}
	late, err := inSteps(ctx, db, `SELECT event FROM erasures_put_off WHERE event > $1 AND event < $2 ORDER BY event LIMIT $3`, "", bound, step)
	if err != nil {
		return late, err
	}
	due, err := inSteps(ctx, db, `SELECT id FROM events WHERE id > $1 AND id < $2 ORDER BY id LIMIT $3`, through, bound, step)
	_, conflictsErr := conflictTexts.run(ctx, db, bound)
	_, notificationsErr := destination.EraseText(ctx, db, cutoff)
	return late + due, errors.Join(err, conflictsErr, notificationsErr)
}

// eraseEvents puts off an event while any of its message's is held, since segments may yet be counted from the text.
func eraseEvents(ctx context.Context, tx *postgres.Tx, ids []string) (int, error) {
	// Locking the mark first makes two runs take turns.
	if _, err := tx.ExecContext(ctx, `UPDATE erased_through SET event = greatest(event, $1)`, ids[len(ids)-1]); err != nil {
		return 0, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM erasures_put_off WHERE event = ANY ($1)`, postgres.Array(ids)); err != nil {
		return 0, err
	}
	erased, err := postgres.Select[ident.Message](ctx, tx, `
		WITH wordy AS (
			SELECT id, message, state = 'held' OR (SELECT true FROM holds WHERE waits_for = subject_id LIMIT 1) IS NOT NULL AS needed
			FROM events WHERE id = ANY ($1) AND (facts -> 'message')::jsonb ?| '{text,attachments}'
		), locked AS (
			SELECT id FROM messages WHERE id = ANY (ARRAY(SELECT message FROM wordy WHERE NOT needed)) FOR UPDATE SKIP LOCKED
		), free AS (
			SELECT id FROM wordy WHERE NOT needed AND (message IS NULL OR message IN (SELECT id FROM locked))
		), put_off AS (
			INSERT INTO erasures_put_off (event) SELECT id FROM wordy EXCEPT SELECT id FROM free
		)
		UPDATE events SET facts = jsonb_set(facts::jsonb #- '{message,text}' #- '{message,attachments}', '{message,text_erased}', 'true')
		WHERE id = ANY (ARRAY(SELECT id FROM free)) RETURNING message`, postgres.Array(ids))
	if err != nil || len(erased) == 0 {
		return 0, err
	}
	return len(erased), eraseMessages(ctx, tx, erased)
}

// eraseMessages leaves a message that is not priced yet the count of its segments, for the event that may still bill it.
func eraseMessages(ctx context.Context, tx *postgres.Tx, ids []ident.Message) error {
	counted, err := countSegments(ctx, tx, ids)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE messages SET text = '', attachments = NULL, text_erased = true, segments = coalesce(($2::jsonb ->> id)::integer, segments)
		WHERE id = ANY ($1) AND NOT text_erased`, postgres.Array(ids), postgres.JSON[map[string]int]{V: counted})
	return err
}

func countSegments(ctx context.Context, tx *postgres.Tx, ids []ident.Message) (map[string]int, error) {
	rows, err := tx.QueryContext(ctx, `
		SELECT id, text FROM messages
		WHERE id = ANY ($1) AND billing IN ('unpriced', 'awaiting_terms') AND channel = 'sms' AND segments = 0 AND text <> ''`, postgres.Array(ids))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	counted := map[string]int{}
	for rows.Next() {
		var id, text string
		if err := rows.Scan(&id, &text); err != nil {
			return nil, err
		}
		counted[id] = segment.Count(text)
	}
	return counted, rows.Err()
}

// A conflict quotes its event's text, so it goes by that event's age. It still shows that the text differed.
var conflictTexts = sweep{
	find: `
		SELECT id FROM deliveries WHERE outcome = 'conflict' AND id > $1 AND event < $2
			AND differences::jsonb @> '[{"field": "text"}]'
			AND NOT differences::jsonb @> '[{"field": "text", "first": "(erased)", "later": "(erased)"}]'
		ORDER BY id LIMIT $3`,
	change: `
		UPDATE deliveries SET differences = (
			SELECT json_agg(CASE WHEN difference ->> 'field' = 'text'
				THEN '{"field": "text", "first": "(erased)", "later": "(erased)"}' ELSE difference END ORDER BY place)
			FROM json_array_elements(differences) WITH ORDINALITY listed (difference, place))
		WHERE id = ANY ($1)`,
}
