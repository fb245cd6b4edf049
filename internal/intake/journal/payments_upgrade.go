package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// TakeRereads takes the oldest requests off the list that the upgrade made. taken also counts those that have expired.
func TakeRereads(ctx context.Context, tx *postgres.Tx, step Step) (requests []Request, taken int, err error) {
	ids, err := postgres.Select[string](ctx, tx, `
		DELETE FROM rereads WHERE request = ANY (ARRAY(
			SELECT request FROM (
				SELECT request, sum(octet_length(body)) OVER (ORDER BY request ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
				FROM (SELECT request FROM rereads ORDER BY request LIMIT $1 FOR UPDATE) next LEFT JOIN requests ON id = request) sized
			WHERE coalesce(bytes_before, 0) < $2))
		RETURNING request`, step.Events, step.Bytes)
	if err != nil || len(ids) == 0 {
		return nil, 0, err
	}
	requests, err = postgres.Select[Request](ctx, tx, postgres.SelectFrom[Request]("requests")+`WHERE id = ANY ($1) ORDER BY id`, postgres.Array(ids))
	return requests, len(ids), err
}

// RestateHeld gives an event that is not applied yet a fuller reading of its payment.
func RestateHeld(ctx context.Context, tx *postgres.Tx, namespace event.Namespace, providerEventID string, stated *event.Payment) error {
	_, err := tx.ExecContext(ctx, `
		UPDATE events SET facts = jsonb_set(facts::jsonb, '{payment}', $3)
		WHERE provider_event_id = $1 AND namespace = $2 AND state <> 'applied' AND subject_id = $4`,
		providerEventID, namespace, postgres.JSON[*event.Payment]{V: stated}, stated.ID)
	return err
}
