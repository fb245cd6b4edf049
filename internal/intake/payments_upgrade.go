package intake

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// A step holds its payments' accounts, and live webhooks wait for those.
var rereadStep = journal.Step{Events: 100, Bytes: 1 << 20}

// RereadPayments values the first release's payments by the present rules, and lists for finance those whose
// worth differs. That release kept no tax and dropped failed refunds, so their stored requests are parsed again first.
// It moves no money, and resumes where it was interrupted.
func RereadPayments(ctx context.Context, db *sqlx.DB) error {
	for _, step := range []func(context.Context, *postgres.Tx) (int, error){rereadRequests, reviewUnread} {
		for done := 1; done > 0; {
			err := postgres.InTx(ctx, db, "reviewing the first release's payments", func(tx *postgres.Tx) (err error) {
				done, err = step(ctx, tx)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func rereadRequests(ctx context.Context, tx *postgres.Tx) (int, error) {
	requests, taken, err := journal.TakeRereads(ctx, tx, rereadStep)
	if err != nil || len(requests) == 0 {
		return taken, err
	}
	var arrivals []*arrival
	for _, request := range requests {
		from, err := source.Get(ctx, tx, request.Source)
		if err != nil {
			return 0, fmt.Errorf("request %s: %w", request.ID, err)
		}
		for _, item := range from.Format().Parse(provider.Request{Header: request.Header(), Body: request.Body}, from.Settings()) {
			if item.Facts == nil {
				continue
			}
			a := aboutPayment(from.Name, from.Namespace, item.Facts)
			a.Delivery.ProviderEventID = item.ID
			if err := journal.RestateHeld(ctx, tx, from.Namespace, item.ID, stillHeld(item.Facts)); err != nil {
				return 0, err
			}
			arrivals = append(arrivals, a)
		}
	}
	if len(arrivals) == 0 {
		return taken, nil
	}
	return taken, changeBooks(ctx, tx, arrivals, func(books *rules.Books) error {
		for _, a := range arrivals {
			books.Reread(&a.Arrival)
		}
		return nil
	})
}

// stillHeld keeps a fuller reading from releasing an event by itself, as finance may have credited its payment by hand.
func stillHeld(facts *event.Facts) *event.Payment {
	stated := *facts.Payment
	if stated.Naming == event.NamedByReference && facts.Account != "" {
		stated.Payer = ""
	}
	if stated.Converted != nil {
		stated.Converted = new(*stated.Converted)
		stated.Converted.Unconfirmed = true
	}
	return &stated
}

func reviewUnread(ctx context.Context, tx *postgres.Tx) (int, error) {
	unread, err := payment.NextUnread(ctx, tx, rereadStep.Events)
	if err != nil || len(unread) == 0 {
		return 0, err
	}
	arrivals := make([]*arrival, len(unread))
	for i, paid := range unread {
		arrivals[i] = aboutStored(paid)
	}
	return len(unread), changeBooks(ctx, tx, arrivals, func(books *rules.Books) error {
		for i, a := range arrivals {
			books.FlagDifference(&a.Arrival, unread[i].ID)
		}
		return nil
	})
}
