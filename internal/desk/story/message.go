package story

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// A message has a handful of events. This bounds the page of one whose sender mints an ID for every retry.
	mostEvents = 100
	// Anyone can send refused requests, so a story shows only the newest that claim its IDs.
	mostClaims = 10
)

// Story is what the pages of an event and of a message share.
type Story struct {
	Record
	Trail
	// Entry is the first of the record's, as the ledger lists it.
	Entry *ledger.Row
	// Reserved is set where the message has met a reservation.
	Reserved *Reserved
	// Claims state its ID, but were refused or dropped and so are not its deliveries.
	Claims []journal.Delivery
}

// load reads one page of the events' deliveries.
func (s *Story) load(ctx context.Context, q postgres.Querier, of subject, events []ident.Event, page query.Page, claimed ...string) error {
	records, err := recordsOf(ctx, q, of)
	if err != nil {
		return err
	}
	if s.Record = records[0]; len(s.Entries) > 0 {
		row, err := ledger.Get(ctx, q, s.Entries[0].ID)
		if err != nil {
			return err
		}
		s.Entry = &row
	}
	if s.Message != nil && s.Message.Reservation != "" {
		reserved, err := reservedOf(ctx, q, s.Message.Reservation)
		if err != nil {
			return err
		}
		s.Reserved = &reserved
	}
	if s.Trail, err = trailOf(ctx, q, events, page); err != nil {
		return err
	}
	s.Claims, err = postgres.Select[journal.Delivery](ctx, q, journal.DeliveriesAmong(`id = ANY (ARRAY(`+journal.Claiming("$1::text[]")+`))`)+`
		WHERE (event IS NULL OR event <> ALL ($3)) AND source IN (SELECT name FROM sources WHERE namespace = $2)
		ORDER BY id DESC LIMIT $4`, postgres.Array(claimed), of.Namespace, postgres.Array(events), mostClaims)
	return err
}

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

// OfMessage tells a message's story, with one page of its events' deliveries.
func OfMessage(ctx context.Context, db *sqlx.DB, id ident.Message, page query.Page) (told Message, err error) {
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
		told.EventCount = len(events)
		told.Events, err = postgres.Select[journal.Event](ctx, tx,
			postgres.SelectFrom[journal.Event]("events")+`WHERE id = ANY ($1) ORDER BY id`, postgres.Array(events[:min(len(events), mostEvents)]))
		if err != nil {
			return err
		}
		return told.load(ctx, tx, messageSubject(&filed), events, page, filed.MessageID)
	})
	return told, err
}
