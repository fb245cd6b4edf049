package incident

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A finder adds extra entries to the table extras, as (kind, entry, first_entry, subject_id, source).
// Of two entries, the valid one is the one that its message or payment names, or else the earlier.
type finder func(context.Context, *postgres.Tx) error

func addExtras(ctx context.Context, tx *postgres.Tx, extras string, args ...any) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO extras (kind, entry, first_entry, subject_id, source) `+extras, args...)
	return err
}

func findSecondDebits(ctx context.Context, tx *postgres.Tx) error {
	const selectMessages = `SELECT id, message_id, namespace, thread, direction, entry, source FROM messages WHERE `
	err := postgres.Scratch(ctx, tx, "sharing_ids", selectMessages+`message_id IN (SELECT message_id FROM messages GROUP BY message_id HAVING count(*) > 1)`)
	if err == nil {
		err = postgres.Scratch(ctx, tx, "debited_twice",
			selectMessages+`id = ANY (ARRAY(SELECT message FROM entries WHERE kind = 'debit' GROUP BY message HAVING count(*) > 1))`)
	}
	if err != nil {
		return err
	}
	return addExtras(ctx, tx, `
		SELECT 'second_debit', id, first_entry, message_id, source FROM (
			SELECT e.id, m.message_id, m.source,
				coalesce(nullif(first_value(e.id) OVER by_key, e.id), nullif(first_value(e.id) OVER by_thread, e.id)) AS first_entry
			FROM (TABLE sharing_ids UNION TABLE debited_twice) m JOIN entries e ON e.message = m.id AND e.kind = 'debit'
			WINDOW by_key AS (PARTITION BY m.message_id, m.namespace ORDER BY e.id IS DISTINCT FROM m.entry, e.posted_at, e.id),
				by_thread AS (PARTITION BY m.message_id, m.thread, m.direction ORDER BY e.id IS DISTINCT FROM m.entry, e.posted_at, e.id)
		) ranked WHERE first_entry IS NOT NULL`)
}

// findSecondGroupDebits finds a group's recipient who was debited under both the bare message ID and their own key.
// Older data can have these, from a reconciled log.
func findSecondGroupDebits(ctx context.Context, tx *postgres.Tx) error {
	const ofGroup = `strpos(keyed.message_id, ':') > 0 AND keyed.entry IS NOT NULL
		AND keyed.source = ANY (ARRAY(SELECT name FROM sources WHERE provider IN ('telnyx', 'whatsapp')))`
	return query.InBatches(ctx, tx, func(keys []string) error {
		both := slices.Clone(keys)
		for _, key := range keys {
			bare, _, _ := strings.Cut(key, ":")
			both = append(both, bare)
		}
		return addExtras(ctx, tx, `
			WITH debited AS MATERIALIZED (
				SELECT message_id, namespace, outside_address, direction, entry, source FROM messages WHERE message_id = ANY ($1) AND entry IS NOT NULL)
			SELECT 'second_debit', greatest(bare.entry, keyed.entry), least(bare.entry, keyed.entry), bare.message_id, bare.source
			FROM debited keyed JOIN debited bare ON bare.message_id = split_part(keyed.message_id, ':', 1) AND bare.namespace = keyed.namespace
				AND bare.outside_address = keyed.outside_address AND bare.direction = keyed.direction
			WHERE `+ofGroup, postgres.Array(both))
	}, `SELECT message_id FROM messages keyed WHERE `+ofGroup)
}

func findSecondPayments(ctx context.Context, tx *postgres.Tx) error {
	return addExtras(ctx, tx, secondPayments)
}

const secondPayments = `
	SELECT 'second_payment', id, first_entry, payment_id, source FROM (
		SELECT e.id, p.payment_id, p.source,
			coalesce(nullif(first_value(e.id) OVER by_key, e.id), nullif(first_value(e.id) OVER by_amount, e.id)) AS first_entry
		FROM payments p JOIN entries e ON e.payment = p.id
		WINDOW by_key AS (PARTITION BY p.payment_id, p.namespace ORDER BY e.id IS DISTINCT FROM p.entry, e.posted_at, e.id),
			by_amount AS (PARTITION BY p.payment_id, p.account, p.amount ORDER BY e.id IS DISTINCT FROM p.entry, e.posted_at, e.id)
	) ranked WHERE first_entry IS NOT NULL`

// findSettled also looks across namespaces: a row is filed under the first that reported it, and may be settled under another.
func findSettled(ctx context.Context, tx *postgres.Tx) error {
	return query.InBatches(ctx, tx, func(subjects []string) error {
		return addExtras(ctx, tx, `
			WITH m AS MATERIALIZED (SELECT id, message_id, namespace, entry, source FROM messages WHERE message_id = ANY ($1) AND entry IS NOT NULL),
			p AS MATERIALIZED (SELECT id, payment_id, namespace, entry, source FROM payments WHERE payment_id = ANY ($1) AND entry IS NOT NULL),
			told AS MATERIALIZED (
				SELECT subject_id, namespace, message, payment FROM events
				WHERE subject_id = ANY (ARRAY(SELECT message_id FROM m UNION SELECT payment_id FROM p)))
			SELECT 'settled_debit', m.entry, NULL::uuid, m.message_id, m.source FROM settled s JOIN m ON m.message_id = s.subject_id
			WHERE s.subject_id = ANY ($1) AND s.kind = 'message'
				AND (m.namespace = s.namespace OR (s.subject_id, s.namespace, m.id) IN (SELECT subject_id, namespace, message FROM told WHERE message IS NOT NULL))
			UNION ALL
			SELECT 'settled_payment', p.entry, NULL, p.payment_id, p.source FROM settled s JOIN p ON p.payment_id = s.subject_id
			WHERE s.subject_id = ANY ($1) AND s.kind = 'payment'
				AND (p.namespace = s.namespace OR (s.subject_id, s.namespace, p.id) IN (SELECT subject_id, namespace, payment FROM told WHERE payment IS NOT NULL))`,
			postgres.Array(subjects))
	}, `SELECT DISTINCT subject_id FROM settled ORDER BY subject_id`)
}

// Detect opens an incident for each extra entry in the books that has none, and returns how many it opened.
func Detect(ctx context.Context, db *sqlx.DB) (int, error) {
	return detect(ctx, db, findSecondDebits, findSecondGroupDebits, findSecondPayments, findSettled)
}

// DetectSettled is Detect for the IDs that an earlier system settled. Call it after their import has committed.
func DetectSettled(ctx context.Context, db *sqlx.DB) (int, error) {
	// Intake reads the settled IDs under an account's lock, so a posting now in flight may not have seen the import.
	if err := ledger.AwaitPostings(ctx, db); err != nil {
		return 0, err
	}
	return detect(ctx, db, findSettled)
}

// detect opens each batch in a transaction of its own, so an import that overlaps the books by a million rows takes little memory.
func detect(ctx context.Context, db *sqlx.DB, finders ...finder) (int, error) {
	opening := newOpener(db)
	err := postgres.InTx(ctx, db, "looking for extra entries", func(tx *postgres.Tx) error {
		_, err := tx.ExecContext(ctx, `CREATE TEMPORARY TABLE extras (kind text, entry uuid, first_entry uuid, subject_id text, source text) ON COMMIT DROP`)
		for i := 0; i < len(finders) && err == nil; i++ {
			err = finders[i](ctx, tx)
		}
		if err != nil {
			return err
		}
		return query.InBatches(ctx, tx, func(found []foundExtra) error {
			batch, err := withSources(ctx, tx, found)
			if err != nil {
				return err
			}
			return opening.open(ctx, batch)
		}, `
			SELECT extra.kind, e.id AS extra_entry, extra.first_entry, extra.subject_id, extra.source, e.event
			FROM extras extra JOIN entries e ON e.id = extra.entry
			WHERE NOT EXISTS (SELECT FROM accounts WHERE id = e.account AND sandbox)
				AND NOT EXISTS (SELECT FROM incidents WHERE extra_entry = e.id)
				AND (SELECT refunded_by FROM standing(e.id)) IS NULL
			ORDER BY e.id`)
	})
	return opening.opened, err
}

type foundExtra struct {
	extra
	Event ident.Event `db:"event"`
}

// withSources uses the source of each entry's event, or else that of its message or payment.
func withSources(ctx context.Context, q postgres.Querier, found []foundExtra) ([]extra, error) {
	events, batch := make([]ident.Event, len(found)), make([]extra, len(found))
	for i, each := range found {
		events[i] = each.Event
	}
	sources, err := journal.SourcesOf(ctx, q, events)
	for i, each := range found {
		batch[i] = each.extra
		batch[i].Source = cmp.Or(sources[each.Event], each.Source)
	}
	return batch, err
}
