package reconcile

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A message is filed after it occurs, so its ID bounds the search. This allows for a provider's clock that runs ahead.
const clockAhead = 24 * time.Hour

// listUnlogged adds a row for whatever the books have in the window and the log lacks, and counts them.
func listUnlogged(ctx context.Context, tx *postgres.Tx, id ID, request Request) (int, error) {
	namespace, window := request.Source.Namespace, request.Window
	if request.ofPayments() {
		return postgres.Affected(ctx, tx, findUnexported, id, namespace, window.From, window.To)
	}
	err := postgres.Scratch(ctx, tx, "debited", `
		SELECT id, message_id, account, occurred_at, status, direction, own_address, outside_address, entry FROM messages
		WHERE id >= $1 AND namespace = $2 AND occurred_at >= $3 AND occurred_at < $4 AND entry IS NOT NULL`,
		ident.Floor[ident.Message](window.From.Add(-clockAhead)), namespace, window.From, window.To)
	if err != nil {
		return 0, err
	}
	return postgres.Affected(ctx, tx, findUnlogged, id)
}

const findUnlogged = `
	INSERT INTO reconciliation_rows (reconciliation, class, position, message_id, message, account, occurred_at, status, from_address, to_address,
		log_segments, our_segments, log_amount, log_currency, our_amount, our_currency, note)
	SELECT $1, 'not_in_log', row_number() OVER (ORDER BY m.id), m.message_id, m.id, m.account, m.occurred_at, m.status,
		CASE m.direction WHEN 'inbound' THEN m.outside_address ELSE m.own_address END, recipient,
		0, coalesce((SELECT segments FROM entries WHERE id = repriced_by), debit.segments), NULL, '', -debit.amount - corrected, debit.currency,
		CASE WHEN refunded_by IS NULL THEN '' ELSE 'refunded' END
	FROM debited m JOIN entries debit ON debit.id = m.entry, standing(debit.id),
		LATERAL (SELECT CASE m.direction WHEN 'inbound' THEN m.own_address ELSE m.outside_address END AS recipient) sent
	WHERE NOT EXISTS (SELECT FROM staged_log WHERE message_id = m.message_id)
		AND NOT EXISTS (SELECT FROM staged_log WHERE message_id = m.message_id || ':' || recipient)
		AND NOT EXISTS (SELECT FROM staged_log WHERE message_id = m.message_id || ':' || ltrim(recipient, '+'))
		AND NOT EXISTS (SELECT FROM staged_log WHERE message_id = split_part(m.message_id, ':', 1) AND problem <> '')`

const findUnexported = `
	INSERT INTO reconciliation_rows (reconciliation, class, position, message_id, account, occurred_at, status, from_address, to_address,
		log_segments, our_segments, log_currency, our_amount, our_currency, note)
	SELECT $1, 'not_in_log', row_number() OVER (ORDER BY id), payment_id, account, occurred_at, '', '', '', 0, 0, '', amount, story ->> 'currency', ''
	FROM payments p
	WHERE kind = 'succeeded' AND amount > 0 AND namespace = $2 AND occurred_at >= $3 AND occurred_at < $4
		AND NOT EXISTS (SELECT FROM staged_log WHERE message_id = p.payment_id)`
