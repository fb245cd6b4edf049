package story

import (
	"cmp"
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Anyone can send refused requests, so a story shows only the newest that claim its IDs.
const mostClaims = 10

// Event is the story of one event.
type Event struct {
	Event journal.Event
	Books
	Trail
	// Hold is set while the event is held.
	Hold *journal.Hold
	// Filed is the message as other events filed it, where this one was not applied.
	Filed *inbox.Message
	// Payer is the account that a held event would go to, where that is known and exists.
	Payer *account.Account
	// Claims state the event's ID, but were refused or dropped and so are not its deliveries.
	Claims []journal.Delivery
	// Unreplayable is the fault that a forced replay would meet, or nil.
	Unreplayable *fault.Error
}

// OfEvent tells an event's story, with one page of its deliveries.
func OfEvent(ctx context.Context, db *sqlx.DB, id ident.Event, page query.Page) (told Event, err error) {
	err = postgres.InSnapshot(ctx, db, "reading event "+id.String(), func(tx *postgres.Tx) error {
		if told.Event, err = journal.GetEvent(ctx, tx, id); err != nil {
			return err
		}
		if told.Books, err = booksOf(ctx, tx, told.Event.Message, told.Event.Payment); err != nil {
			return err
		}
		if told.Trail, err = trailOf(ctx, tx, []ident.Event{id}, page); err != nil {
			return err
		}
		if told.Event.State != event.StateApplied {
			if err := told.loadHold(ctx, tx); err != nil {
				return err
			}
		}
		if told.Claims, err = claimsOn(ctx, tx, "provider_event_id", told.Event.Key(), []ident.Event{id}); err != nil {
			return err
		}
		_, err = journal.ReplayableDelivery(ctx, tx, id)
		if told.Unreplayable = fault.As(err); told.Unreplayable != nil {
			return nil
		}
		return err
	})
	return told, err
}

func (e *Event) loadHold(ctx context.Context, q postgres.Querier) (err error) {
	stated := e.Event.Facts.V
	if stated.Message != nil {
		e.Filed, err = first[inbox.Message](ctx, q, postgres.SelectFrom[inbox.Message]("messages")+`WHERE message_id = $1 AND namespace = $2`, e.Event.SubjectID, e.Event.Namespace)
		if err != nil {
			return err
		}
	}
	if e.Hold, err = first[journal.Hold](ctx, q, postgres.SelectFrom[journal.Hold]("holds")+`WHERE event = $1`, e.Event.ID); err != nil || e.Hold == nil {
		return err
	}
	named := e.Named()
	if e.Filed != nil {
		named = cmp.Or(named, e.Filed.Account)
	}
	var own, payer string
	var began time.Time
	if stated.Message != nil {
		address, _ := stated.Message.Addresses()
		own, began = string(address), stated.Began()
	} else {
		payer = stated.Payment.Payer
	}
	e.Payer, err = first[account.Account](ctx, q, postgres.SelectFrom[account.Account]("accounts")+`
		WHERE id = coalesce($1::text,
			(SELECT account FROM tenures WHERE address = $2 AND tstzrange(since, until) @> $4::timestamptz),
			(SELECT account FROM payers WHERE payer = $3))`, named, own, payer, began)
	return err
}

// Named is the account that the event goes to, unless that has to be inferred.
func (e Event) Named() ident.Account {
	return rules.NamedAccount(e.Event.Namespace, e.Hold, e.Event.Facts.V)
}

// claimsOn returns the deliveries that state a key in the column, but belong to none of the events.
func claimsOn(ctx context.Context, q postgres.Querier, column string, key event.Key, events []ident.Event) ([]journal.Delivery, error) {
	return postgres.Select[journal.Delivery](ctx, q, journal.DeliveriesAmong(column+` = $1 AND `+journal.Unkeyed)+`
		WHERE (event IS NULL OR event <> ALL ($3)) AND source IN (SELECT name FROM sources WHERE namespace = $2)
		ORDER BY id DESC LIMIT $4`, key.ID, key.Namespace, postgres.Array(events), mostClaims)
}
