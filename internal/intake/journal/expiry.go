package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Sweep is two statements. Find lists, in order, up to $3 IDs above $1 that have expired by the bound $2,
// and Change acts on the array $1.
type Sweep struct{ Find, Change string }

// RefusedRequests removes requests of which nothing has passed the gate.
var RefusedRequests = Sweep{
	Find: `SELECT id FROM requests WHERE refused AND id > $1 AND id < $2 ORDER BY id LIMIT $3`,
	// A replay may have recovered one since it was found.
	Change: `DELETE FROM requests WHERE id = ANY ($1) AND refused`,
}

// OldRequests removes requests that no held event needs.
var OldRequests = Sweep{
	Find: `
		WITH needed AS MATERIALIZED (SELECT request FROM delivery_rows WHERE event = ANY (ARRAY(SELECT event FROM holds)) AND request < $2)
		SELECT id FROM requests LEFT JOIN needed ON request = id WHERE id > $1 AND id < $2 AND request IS NULL
		ORDER BY id LIMIT $3`,
	Change: `DELETE FROM requests WHERE id = ANY ($1)`,
}

// RefusedDeliveries removes refusals. One stays while its request does: one that was recovered, or that also carried good events.
// Refused replays are part of the record of who asked for what, and stay for good.
var RefusedDeliveries = Sweep{
	Find: `
		SELECT id FROM delivery_rows
		WHERE source = ANY (ARRAY(SELECT name FROM sources)) AND outcome = ANY ('{rejected_signature,rejected_window,rejected_malformed}')
			AND origin = 'provider' AND id > $1 AND id < $2
		ORDER BY id LIMIT $3`,
	Change: `
		WITH refusal AS MATERIALIZED (SELECT id, request FROM delivery_rows WHERE id = ANY ($1)),
		stored AS MATERIALIZED (SELECT id FROM requests WHERE id = ANY (ARRAY(SELECT request FROM refusal)))
		DELETE FROM delivery_rows WHERE id = ANY (ARRAY(SELECT refusal.id FROM refusal LEFT JOIN stored ON stored.id = request WHERE stored.id IS NULL))`,
}

// ConflictTexts erases the text that a conflict quotes, by its event's age. It still shows that the text differed.
var ConflictTexts = Sweep{
	Find: `
		SELECT id FROM delivery_rows WHERE outcome = 'conflict' AND id > $1 AND event < $2
			AND differences::jsonb @> '[{"field": "text"}]'
			AND NOT differences::jsonb @> '[{"field": "text", "first": "(erased)", "later": "(erased)"}]'
		ORDER BY id LIMIT $3`,
	// A row that has changed since it was read is skipped, so that an erasure is never overwritten.
	Change: `
		WITH quoting AS MATERIALIZED (SELECT id, differences FROM delivery_rows WHERE id = ANY ($1)),
		erased AS MATERIALIZED (
			SELECT id, differences::text AS was, (
				SELECT json_agg(CASE WHEN difference ->> 'field' = 'text'
					THEN '{"field": "text", "first": "(erased)", "later": "(erased)"}' ELSE difference END ORDER BY place)
				FROM json_array_elements(differences) WITH ORDINALITY listed (difference, place)) AS differences
			FROM quoting)
		UPDATE delivery_rows d SET differences = erased.differences FROM erased WHERE d.id = ANY ($1) AND d.id = erased.id AND d.differences::text = was`,
}

// EraseText takes the text and attachments out of events' facts, and returns their messages.
func EraseText(ctx context.Context, tx *postgres.Tx, ids []ident.Event) ([]ident.Message, error) {
	return postgres.Select[ident.Message](ctx, tx, `
		UPDATE events SET facts = jsonb_set(facts::jsonb #- '{message,text}' #- '{message,attachments}', '{message,text_erased}', 'true')
		WHERE id = ANY ($1) RETURNING message`, postgres.Array(ids))
}

// Prune clears the small tables. A committer's row matters only for seconds after its commit, and its next commit makes it again.
func Prune(ctx context.Context, q postgres.Querier, before time.Time) error {
	_, err := q.ExecContext(ctx, `
		WITH budgets AS (DELETE FROM refusal_budgets WHERE hour < $1)
		DELETE FROM committers WHERE id IN (SELECT id FROM committers WHERE committed_at < $1 FOR UPDATE SKIP LOCKED)`, before)
	return err
}
