// Package payment holds the payment keys: each top-up, reversal or reinstatement that a provider reported, once.
package payment

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Payment is one payment key.
type Payment struct {
	ID        ident.Payment   `db:"id" json:"id"`
	Namespace event.Namespace `db:"namespace" json:"namespace"`
	// PaymentID is the provider's.
	PaymentID string            `db:"payment_id" json:"payment_id"`
	Source    ident.Source      `db:"source" json:"source"`
	Kind      event.PaymentKind `db:"kind" json:"kind"`
	Account   ident.Account     `db:"account" json:"account"`
	// Amount is as stated. A reversal may have moved less, as it never exceeds its top-up.
	Amount money.Amount `db:"amount" json:"amount"`
	// Remaining can still be undone: of a top-up by reversals, of a reversal by reinstatements.
	Remaining money.Amount `db:"remaining" json:"remaining"`
	Event     ident.Event  `db:"event" json:"event"`
	// Entry is empty where an earlier system settled the payment, or nothing was left to move.
	Entry ident.Entry `db:"entry" json:"entry"`
}

// Save stores new payments and what remains of known ones. Its caller holds the locks of their accounts.
func Save(ctx context.Context, tx *postgres.Tx, payments []*Payment) error {
	if len(payments) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, postgres.InsertRows[Payment]("payments", "$1")+`
		ON CONFLICT (id) DO UPDATE SET remaining = excluded.remaining`, postgres.Rows(payments))
	return err
}

// Get returns one payment.
func Get(ctx context.Context, q postgres.Querier, id ident.Payment) (Payment, error) {
	return postgres.Find[Payment](ctx, q, "payment", postgres.SelectFrom[Payment]("payments")+`WHERE id = $1`, id)
}
