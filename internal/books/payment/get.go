package payment

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

var selectPayments = postgres.SelectFrom[Payment]("payments")

// Get returns one payment key.
func Get(ctx context.Context, q postgres.Querier, id ident.Payment) (Payment, error) {
	return postgres.Find[Payment](ctx, q, "payment", selectPayments+`WHERE id = $1`, id)
}

// KeyOf returns the key that made an entry.
func KeyOf(ctx context.Context, q postgres.Querier, entry ident.Entry) (Payment, error) {
	return postgres.Find[Payment](ctx, q, "payment", selectPayments+`WHERE id = (SELECT payment FROM entries WHERE id = $1)`, entry)
}

// TopUpOf returns the entry that credited a payment to its present account.
func TopUpOf(ctx context.Context, q postgres.Querier, id ident.Payment) (ident.Entry, error) {
	entry, err := postgres.Get[ident.Entry](ctx, q, `
		SELECT max(e.id) FROM payments p JOIN payment_entries posted ON posted.payment = p.id JOIN entries e ON e.id = posted.entry
		WHERE p.id = $1 AND e.kind = 'topup' AND e.account = p.account`, id)
	if err == nil && entry == "" {
		return "", fault.Conflict("this payment is already recorded, and no credit is due for it")
	}
	return entry, err
}

// AnyTaxed reports whether a payment of the namespace has had tax.
func AnyTaxed(ctx context.Context, q postgres.Querier, namespace event.Namespace) (bool, error) {
	return postgres.Get[bool](ctx, q, `
		SELECT EXISTS (SELECT FROM payment_entries e JOIN payments p ON p.id = e.payment WHERE e.tax <> 0 AND p.namespace = $1)`, namespace)
}
