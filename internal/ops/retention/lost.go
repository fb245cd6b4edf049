package retention

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/segment"
)

// eraseLost takes the text off the lost messages that wait to be posted. They never arrived, so it goes by their own times.
func eraseLost(ctx context.Context, db *sqlx.DB, cutoff time.Time) error {
	return reconcile.LostMessages.Amend(ctx, db, bulk.Amendment[reconcile.ID, *event.Facts]{
		Where: `(subject -> 'message')::jsonb ?| '{text,attachments}'
			AND least((subject ->> 'occurred_at')::timestamptz, (SELECT created_at FROM bulk_actions WHERE id = action)) < $1`,
		Arg:    cutoff,
		Change: eraseLostItems,
	})
}

// filedMessage is what the inbox already has of a lost message.
type filedMessage struct {
	ID      string        `db:"message_id"`
	Channel event.Channel `db:"channel"`
	// Countable is set where it has a count or a text of its own.
	Countable bool `db:"countable"`
}

// eraseLostItems keeps the count of a text's segments, where the message would be billed by it.
func eraseLostItems(ctx context.Context, tx *postgres.Tx, id reconcile.ID, items []*bulk.Item[*event.Facts]) error {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = item.Subject.V.Message.ID
	}
	filed, err := postgres.SelectBy(ctx, tx, func(m filedMessage) string { return m.ID }, `
		SELECT message_id, channel, coalesce(segments, 0) > 0 OR text <> '' AS countable FROM messages WHERE message_id = ANY ($2)
			AND namespace = (SELECT r.namespace FROM reconciliations r WHERE r.id = $1)`, id, postgres.Array(keys))
	for _, item := range items {
		lost := item.Subject.V.Message
		if lost.Segments == 0 && lost.Channel == event.SMS && lost.Text != "" && filed[lost.ID].needsCountOf(lost) {
			lost.Segments = segment.Count(lost.Text)
		}
		lost.Text, lost.Attachments, lost.TextErased = "", nil, true
	}
	return err
}

// needsCountOf is false where a stated count would displace what the message is billed by, as a log's text does not.
func (m filedMessage) needsCountOf(lost *event.Message) bool {
	if m.Channel == "" || m.Channel == event.SMS {
		return !m.Countable
	}
	return !lost.ChannelAssumed
}
