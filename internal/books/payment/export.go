package payment

import (
	"context"
	"io"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/export"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

var fields = []sheet.Field[Payment]{
	sheet.TextField("id", func(p Payment) ident.Payment { return p.ID }),
	sheet.TextField("payment_id", func(p Payment) string { return p.PaymentID }),
	sheet.TextField("source", func(p Payment) ident.Source { return p.Source }),
	sheet.TimeField("paid_at", func(p Payment) time.Time { return p.OccurredAt }),
	sheet.TextField("account", func(p Payment) ident.Account { return p.Account }),
	sheet.TextField("currency", func(p Payment) money.Currency { return p.Figures.V.Currency }),
	sheet.AmountField("paid", func(p Payment) money.Amount { return p.Figures.V.Paid }),
	sheet.AmountField("tax", func(p Payment) money.Amount { return p.Figures.V.Tax }),
	sheet.AmountField("shipping", func(p Payment) money.Amount { return p.Figures.V.Shipping }),
	sheet.AmountField("refunded", func(p Payment) money.Amount { return p.Figures.V.Refunded }),
	sheet.AmountField("disputed", func(p Payment) money.Amount { return p.Figures.V.Disputed }),
	sheet.AmountField("worth", func(p Payment) money.Amount { return p.Figures.V.Worth }),
	sheet.AmountField("credited", func(p Payment) money.Amount { return p.Figures.V.Posted.Credit }),
	sheet.TextField("due_to", func(p Payment) ident.Account { return p.Figures.V.DueTo }),
}

// Export writes all of a filter's payments from one snapshot, as a refund can change any of them meanwhile.
func Export(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	return export.Snapshot(ctx, db, out, format, fields, export.Staff, func(tx *postgres.Tx, add func(Payment) error) error {
		return query.EachListed(func(page query.Page) (query.List[Payment], error) { return List(ctx, tx, filter, page) }, add)
	})
}
