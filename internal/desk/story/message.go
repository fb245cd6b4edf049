package story

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Message is the story of one message. Its Record.Message is always set.
type Message struct {
	Story
	// Events are its first events in order of arrival, held ones too. They are its status history.
	Events []journal.Event
	// EventCount counts them all.
	EventCount int
}

// Answer is the record's, with the arrivals of all its events.
func (m Message) Answer() Answer { return m.Arrivals.counted(m.Record, m.EventCount) }

// OfMessage loads a message's story, with one page of its events' deliveries.
func OfMessage(ctx context.Context, db *sqlx.DB, id ident.Message, page query.Page) (found Message, err error) {
	err = postgres.InSnapshot(ctx, db, "reading message "+id.String(), func(tx *postgres.Tx) error {
		filed, err := inbox.Get(ctx, tx, id)
		if err != nil {
			return err
		}
		events, err := postgres.Select[ident.Event](ctx, tx, `
			SELECT id FROM events
			WHERE subject_id = $1 AND (message = $2 OR (state <> 'applied' AND namespace = $3 AND type LIKE 'message.%'))
			ORDER BY id`, filed.MessageID, id, filed.Namespace)
		if err != nil {
			return err
		}
		found.EventCount = len(events)
		found.Events, err = postgres.Select[journal.Event](ctx, tx,
			postgres.SelectFrom[journal.Event]("events")+`WHERE id = ANY ($1) ORDER BY id`, postgres.Array(events[:min(len(events), maxEvents)]))
		if err != nil {
			return err
		}
		return found.load(ctx, tx, messageSubject(&filed), events, page, filed.MessageID)
	})
	return found, err
}
