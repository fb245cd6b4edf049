package reconcile

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// A short row can match a stored message with a long text, so a step also ends at this many bytes of text.
const stepTextBytes = 1 << 20

// Each of these defines the CTE "sizes": the bytes of message text for each key in $1.
const (
	byMessageID = `sizes AS MATERIALIZED (
		SELECT message_id AS key, sum(octet_length(text)) AS bytes FROM messages WHERE message_id = ANY ($1::text[]) GROUP BY message_id)`
	byDebit = `debits AS MATERIALIZED (SELECT key, message FROM unnest($1::text[]) key JOIN entries ON id = key::uuid),
		texts AS MATERIALIZED (SELECT id, octet_length(text) AS bytes FROM messages WHERE id = ANY (ARRAY(SELECT message FROM debits))),
		sizes AS (SELECT key, bytes FROM debits JOIN texts ON id = message)`
)

// limitByTextBytes returns as many leading rows as fit in a step, and at least one. PostgreSQL knows a text's length without reading it.
func limitByTextBytes[Row any](ctx context.Context, q postgres.Querier, rows []Row, by string, keyOf func(Row) string) ([]Row, error) {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = keyOf(row)
	}
	count, err := postgres.Get[int](ctx, q, `
		WITH `+by+`
		SELECT count(*) FROM (
			SELECT sum(bytes) OVER (ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
			FROM unnest($1::text[]) WITH ORDINALITY keys (key, place) LEFT JOIN sizes USING (key)) sized
		WHERE coalesce(bytes_before, 0) < $2`, postgres.Array(keys), stepTextBytes)
	return rows[:count], err
}
