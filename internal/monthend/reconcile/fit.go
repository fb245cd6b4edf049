package reconcile

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// A short row can lead to a message with a long text, so a step also ends at this much of those.
const stepTextBytes = 1 << 20

// These lead from a key to its messages.
const (
	byMessageID = `message_id = key`
	byDebit     = `id = (SELECT message FROM entries WHERE id = key::uuid)`
)

// thoseThatFit returns the first of the rows, and at least one. PostgreSQL knows a text's length without reading it.
func thoseThatFit[Row any](ctx context.Context, q postgres.Querier, rows []Row, by string, keyOf func(Row) string) ([]Row, error) {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = keyOf(row)
	}
	count, err := postgres.Get[int](ctx, q, `
		SELECT count(*) FROM (
			SELECT sum((SELECT sum(octet_length(text)) FROM messages WHERE `+by+`))
				OVER (ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
			FROM unnest($1::text[]) WITH ORDINALITY keys (key, place)) sized
		WHERE coalesce(bytes_before, 0) < $2`, postgres.Array(keys), stepTextBytes)
	return rows[:count], err
}
