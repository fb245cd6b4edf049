package payment

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/money"
)

// InvoiceLink says which payment went to an invoice, whose own events may not. Both IDs are the provider's.
type InvoiceLink struct {
	Invoice   string       `db:"invoice" json:"invoice"`
	PaymentID string       `db:"payment_id" json:"payment_id"`
	Amount    money.Amount `db:"amount" json:"amount"`
}

// InvoiceLinks returns those of some invoices. A link never changes, so it is read without a lock.
func InvoiceLinks(ctx context.Context, q postgres.Querier, invoices []string) ([]InvoiceLink, error) {
	if len(invoices) == 0 {
		return nil, nil
	}
	return postgres.Select[InvoiceLink](ctx, q, postgres.SelectFrom[InvoiceLink]("invoice_links")+`WHERE invoice = ANY ($1)`, postgres.Array(invoices))
}
