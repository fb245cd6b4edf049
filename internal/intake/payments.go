package intake

import (
	"cmp"
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

func aboutPayment(from ident.Source, namespace event.Namespace, facts *event.Facts) *arrival {
	at := now()
	facts.OccurredAt = cmp.Or(facts.OccurredAt, at)
	return newArrival(from, namespace, event.OriginWorker, at).withEvent("", facts)
}

func aboutStored(paid payment.Payment) *arrival {
	return aboutPayment(paid.Source, paid.Namespace, &event.Facts{Payment: &event.Payment{ID: paid.PaymentID, Kind: paid.Kind}})
}

// PaymentKey names a provider's payment for a top-up, so that the payment's webhook adds nothing. It is nil where both are empty.
func PaymentKey(name ident.Source, paymentID string) ledger.PaymentKey {
	if name == "" && paymentID == "" {
		return nil
	}
	return paymentKey{name, strings.TrimSpace(paymentID)}
}

type paymentKey struct {
	source ident.Source
	id     string
}

func (k paymentKey) String() string { return k.source.String() + " " + k.id }

func (k paymentKey) Post(ctx context.Context, tx *postgres.Tx, typed *ledger.Entry) (first ident.Entry, err error) {
	from, err := paymentSource(ctx, tx, k.source, k.id)
	if err != nil {
		return "", err
	}
	a := aboutPayment(from.Name, from.Namespace, &event.Facts{
		Account: typed.Account, Amount: new(typed.Amount), Currency: typed.Currency,
		Payment: &event.Payment{ID: k.id, Kind: event.PaymentSucceeded, Teller: event.ToldByHand},
	})
	var posted *ledger.Entry
	var id ident.Payment
	if err := changeBooks(ctx, tx, []*arrival{a}, func(books *rules.Books) (err error) {
		posted, id, err = books.Enter(&a.Arrival, *typed)
		return err
	}); err != nil {
		return "", err
	}
	if posted == nil {
		return payment.TopUpOf(ctx, tx, id)
	}
	*typed = *posted
	return "", nil
}

func paymentSource(ctx context.Context, q postgres.Querier, name ident.Source, paymentID string) (source.Source, error) {
	if err := cmp.Or(text.CheckID("source", name.String()), text.CheckID("payment_id", paymentID)); err != nil {
		return source.Source{}, err
	}
	from, err := source.Get(ctx, q, name)
	if err != nil {
		if fault.Is(err, fault.KindNotFound) {
			err = fault.Invalid("source", "%v", err)
		}
		return from, err
	}
	traits := from.Format().Traits()
	switch {
	case !traits.Payments:
		return from, fault.Invalid("source", "%s carries messages, and no payments", name)
	case !traits.IsPaymentID(paymentID):
		return from, fault.Invalid("payment_id", "must start with %s, like the payment IDs in %s's webhooks", traits.PaymentPrefix, traits.Title)
	}
	return from, nil
}

// UndoSettled takes back an entry of a payment, refund or dispute that an earlier system had settled too. undo links to that entry.
func UndoSettled(ctx context.Context, tx *postgres.Tx, undo ledger.Entry) error {
	key, err := payment.KeyOf(ctx, tx, undo.Linked)
	if err != nil {
		return err
	}
	paid, err := payment.Get(ctx, tx, key.PartOf)
	if err != nil {
		return err
	}
	a := aboutStored(paid)
	return changeBooks(ctx, tx, []*arrival{a}, func(books *rules.Books) error { return books.Settle(&a.Arrival, key, undo) })
}

// PostDifference corrects a payment that the first release credited with another amount than the present rules give.
func PostDifference(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Payment, reason string) error {
	return endReview(ctx, db, actor, "payment.correct", id, reason, true)
}

// LeaveDifference keeps such a payment's credit as it is, as where finance has adjusted it by hand.
func LeaveDifference(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Payment, reason string) error {
	return endReview(ctx, db, actor, "payment.leave", id, reason, false)
}

func endReview(ctx context.Context, db *sqlx.DB, actor audit.Actor, action audit.Action, id ident.Payment, reason string, post bool) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, db, "reviewing payment "+id.String(), func(tx *postgres.Tx) error {
		paid, err := payment.Describe(ctx, tx, id.String())
		if err != nil {
			return err
		}
		var typed *ledger.Entry
		if post {
			typed = &ledger.Entry{Actor: actor, Reason: reason}
		}
		a := aboutStored(paid.Payment)
		if err := changeBooks(ctx, tx, []*arrival{a}, func(books *rules.Books) error { return books.Resolve(&a.Arrival, paid.ID, typed) }); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, action, paid.ID.String(), reason)
	})
}
