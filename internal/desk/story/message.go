package story

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A message has a handful of events. This bounds the page of one whose sender mints an ID for every retry.
const mostEvents = 100

// Message is the story of one message. Its Books.Message is always set.
type Message struct {
	Books
	Trail
	// Events are its first events in order of arrival, held ones too. They are its status history.
	Events []journal.Event
	// EventCount counts them all.
	EventCount int
	// Claims state the message's ID, but were refused or dropped.
	Claims []journal.Delivery
}

// OfMessage tells a message's story, with one page of its events' deliveries.
func OfMessage(ctx context.Context, db *sqlx.DB, id ident.Message, page query.Page) (told Message, err error) {
	err = postgres.InSnapshot(ctx, db, "reading message "+id.String(), func(tx *postgres.Tx) error {
		filed, err := inbox.Get(ctx, tx, id)
		if err != nil {
			return err
		}
		if told.Books, err = booksOf(ctx, tx, id, ""); err != nil {
			return err
		}
		events, err := postgres.Select[ident.Event](ctx, tx, `
			SELECT id FROM events
			WHERE subject_id = $1 AND (message = $2 OR (state <> 'applied' AND namespace = $3 AND type LIKE 'message.%'))
			ORDER BY id`, filed.MessageID, id, filed.Namespace)
		if err != nil {
			return err
		}
		told.EventCount = len(events)
		told.Events, err = postgres.Select[journal.Event](ctx, tx,
			postgres.SelectFrom[journal.Event]("events")+`WHERE id = ANY ($1) ORDER BY id`, postgres.Array(events[:min(len(events), mostEvents)]))
		if err != nil {
			return err
		}
		if told.Trail, err = trailOf(ctx, tx, events, page); err != nil {
			return err
		}
		told.Claims, err = claimsOn(ctx, tx, "subject_id", event.Key{Namespace: filed.Namespace, ID: filed.MessageID}, events)
		return err
	})
	return told, err
}
