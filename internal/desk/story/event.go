package story

import (
	"cmp"
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Event is the story of one event.
type Event struct {
	Event journal.Event
	// The record is that of its message or payment, whether or not this event was applied to it.
	Story
	// Hold is set while the event is held.
	Hold *journal.Hold
	// Due is set where the worker is about to try it.
	Due bool
	// Payer is the account that a held event would go to, where that is known and exists.
	Payer *account.Account
	// Unreplayable is the fault that a forced replay would meet, or nil.
	Unreplayable *fault.Error
}

// Answer is the record's, with this event's arrivals.
func (e Event) Answer() Answer { return e.Arrivals.counted(e.Record, 1) }

// OfEvent loads an event's story, with one page of its deliveries.
func OfEvent(ctx context.Context, db *sqlx.DB, id ident.Event, page query.Page) (found Event, err error) {
	err = postgres.InSnapshot(ctx, db, "reading event "+id.String(), func(tx *postgres.Tx) error {
		if found.Event, err = journal.GetEvent(ctx, tx, id); err != nil {
			return err
		}
		of, err := subjectOf(ctx, tx, found.Event)
		if err != nil {
			return err
		}
		if err := found.load(ctx, tx, of, []ident.Event{id}, page, found.Event.ProviderEventID, found.Event.SubjectID); err != nil {
			return err
		}
		if err := found.loadHold(ctx, tx); err != nil {
			return err
		}
		_, err = journal.ReplayableDelivery(ctx, tx, id)
		if found.Unreplayable = fault.As(err); found.Unreplayable != nil {
			return nil
		}
		return err
	})
	return found, err
}

// subjectOf finds the message or payment by the event's key too, as an unapplied event has a link to neither.
func subjectOf(ctx context.Context, q postgres.Querier, record journal.Event) (of subject, err error) {
	of = subject{Namespace: record.Namespace, IDs: []string{record.SubjectID}, Kind: record.Type.Family()}
	if of.Kind == event.MessageTypes {
		id, err := first[ident.Message](ctx, q, `SELECT id FROM messages
			WHERE id = coalesce($1, (SELECT id FROM messages WHERE message_id = $2 AND namespace = $3))`, record.Message, record.SubjectID, record.Namespace)
		if id == nil {
			return of, err
		}
		filed, err := inbox.Get(ctx, q, *id)
		of.filed, of.Message, of.IDs = &filed, filed.ID, append(of.IDs, filed.MessageID)
		return of, err
	}
	paid, err := first[payment.Payment](ctx, q, postgres.SelectFrom[payment.Payment]("payments")+`
		WHERE id = coalesce($1, (SELECT id FROM payments WHERE payment_id = $2 AND namespace = $3))`, record.Payment, record.SubjectID, record.Namespace)
	if paid == nil {
		return of, err
	}
	return of.withPayment(ctx, q, paid)
}

func (e *Event) loadHold(ctx context.Context, q postgres.Querier) (err error) {
	stated := e.Event.Facts.V
	if e.Hold, err = first[journal.Hold](ctx, q, postgres.SelectFrom[journal.Hold]("holds")+`WHERE event = $1`, e.Event.ID); err != nil || e.Hold == nil {
		return err
	}
	if e.Due, err = journal.IsDue(ctx, q, e.Event.ID); err != nil {
		return err
	}
	named := e.Named()
	if e.Message != nil {
		named = cmp.Or(named, e.Message.Account)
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
