package incident

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/query"
)

// Each query below gives extra entries as (kind, entry, first_entry, subject_id, source).
// Of two entries, the one that stands is the one that its row names, else the earlier.

const secondDebits = `
	SELECT 'second_debit', id, first_entry, message_id, source FROM (
		SELECT e.id, m.message_id, m.source,
			coalesce(nullif(first_value(e.id) OVER by_key, e.id), nullif(first_value(e.id) OVER by_thread, e.id)) AS first_entry
		FROM (
			SELECT message_id FROM messages GROUP BY message_id HAVING count(*) > 1
			UNION SELECT message_id FROM messages
			WHERE id IN (SELECT message FROM entries WHERE kind = 'debit' GROUP BY message HAVING count(*) > 1)
		) suspects JOIN messages m USING (message_id) JOIN entries e ON e.message = m.id AND e.kind = 'debit'
		WINDOW by_key AS (PARTITION BY m.message_id, m.namespace ORDER BY e.id IS DISTINCT FROM m.entry, e.posted_at, e.id),
			by_thread AS (PARTITION BY m.message_id, m.thread, m.direction ORDER BY e.id IS DISTINCT FROM m.entry, e.posted_at, e.id)
	) ranked WHERE first_entry IS NOT NULL`

// A log's bare ID was once posted beside its group's own key for the same recipient.
const secondGroupDebits = `
	SELECT 'second_debit', greatest(bare.entry, keyed.entry), least(bare.entry, keyed.entry), bare.message_id, bare.source
	FROM messages keyed JOIN messages bare ON bare.message_id = split_part(keyed.message_id, ':', 1) AND bare.namespace = keyed.namespace
		AND bare.outside_address = keyed.outside_address AND bare.direction = keyed.direction
	WHERE strpos(keyed.message_id, ':') > 0 AND keyed.entry IS NOT NULL AND bare.entry IS NOT NULL
		AND keyed.source IN (SELECT name FROM sources WHERE provider IN ('telnyx', 'whatsapp'))`

const secondPayments = `
	SELECT 'second_payment', id, first_entry, payment_id, source FROM (
		SELECT e.id, p.payment_id, p.source,
			coalesce(nullif(first_value(e.id) OVER by_key, e.id), nullif(first_value(e.id) OVER by_amount, e.id)) AS first_entry
		FROM payments p JOIN entries e ON e.payment = p.id
		WINDOW by_key AS (PARTITION BY p.payment_id, p.namespace ORDER BY e.id IS DISTINCT FROM p.entry, e.posted_at, e.id),
			by_amount AS (PARTITION BY p.payment_id, p.account, p.amount ORDER BY e.id IS DISTINCT FROM p.entry, e.posted_at, e.id)
	) ranked WHERE first_entry IS NOT NULL`

// A row is filed under the namespace that told of it first, and may have been settled under another that told of it too.
const alreadySettled = `
	SELECT 'settled_debit', m.entry, NULL::uuid, m.message_id, m.source
	FROM settled s JOIN messages m ON m.message_id = s.subject_id
	WHERE s.kind = 'message' AND m.entry IS NOT NULL AND (m.namespace = s.namespace
		OR EXISTS (SELECT FROM events WHERE subject_id = s.subject_id AND namespace = s.namespace AND message = m.id))
	UNION ALL
	SELECT 'settled_payment', p.entry, NULL, p.payment_id, p.source
	FROM settled s JOIN payments p ON p.payment_id = s.subject_id
	WHERE s.kind = 'payment' AND p.entry IS NOT NULL AND (p.namespace = s.namespace
		OR EXISTS (SELECT FROM events WHERE subject_id = s.subject_id AND namespace = s.namespace AND payment = p.id))`

// Detect opens an incident for each extra entry in the books that has none, and returns how many it opened.
func Detect(ctx context.Context, db *sqlx.DB) (int, error) {
	return detect(ctx, db, secondDebits+` UNION ALL `+secondGroupDebits+` UNION ALL `+secondPayments+` UNION ALL `+alreadySettled)
}

// DetectSettled is Detect for the IDs that an earlier system settled. Call it after their import has committed.
func DetectSettled(ctx context.Context, db *sqlx.DB) (int, error) {
	// Intake reads the settled IDs under an account's lock, so a posting now in flight may not have seen the import.
	if err := ledger.AwaitPostings(ctx, db); err != nil {
		return 0, err
	}
	return detect(ctx, db, alreadySettled)
}

// Each batch is a transaction, so an import that overlaps the books by a million rows takes little memory.
const batchRows = 2000

func detect(ctx context.Context, db *sqlx.DB, extras string) (int, error) {
	opening := newOpener(db)
	var batch []extra
	collect := func(found extra) error {
		if batch = append(batch, found); len(batch) < batchRows {
			return nil
		}
		full := batch
		batch = nil
		return opening.open(ctx, full)
	}
	err := query.Each(ctx, db, collect, `
		SELECT extra.kind, e.id AS extra_entry, extra.first_entry, extra.subject_id,
			coalesce((SELECT source FROM events WHERE id = e.event), extra.source) AS source
		FROM (`+extras+`) extra (kind, entry, first_entry, subject_id, source)
		JOIN entries e ON e.id = extra.entry
		WHERE NOT EXISTS (SELECT FROM accounts WHERE id = e.account AND sandbox)
			AND NOT EXISTS (SELECT FROM incidents WHERE extra_entry = e.id)
			AND (SELECT refunded_by FROM standing(e.id)) IS NULL
		ORDER BY e.id`)
	if err == nil {
		err = opening.open(ctx, batch)
	}
	return opening.opened, err
}
