package ledger

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/export"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// ledgerColumns are those that every export starts with. A customer may see them.
var ledgerColumns = []sheet.Field[Row]{
	idColumn,
	sheet.TextField("event", func(r Row) ident.Event { return r.Event }),
	postedAtColumn, accountColumn, kindColumn, amountColumn, currencyColumn, balanceColumn,
	sheet.TextField("status", func(r Row) event.Status { return r.Status }),
	messageColumn,
}

var (
	idColumn       = sheet.TextField("id", func(r Row) ident.Entry { return r.ID })
	postedAtColumn = sheet.TimeField("posted_at", func(r Row) time.Time { return r.PostedAt })
	accountColumn  = sheet.TextField("account", func(r Row) ident.Account { return r.Account })
	kindColumn     = sheet.TextField("kind", func(r Row) Kind { return r.Kind })
	currencyColumn = sheet.TextField("currency", func(r Row) money.Currency { return r.Currency })
	balanceColumn  = sheet.AmountField("balance_after", func(r Row) money.Amount { return r.BalanceAfter })
	messageColumn  = sheet.TextField("message", func(r Row) ident.Message { return r.Message })
	amountColumn   = sheet.OptionalAmountField("amount", func(r Row) *money.Amount {
		// A statement's balance lines are no entries, and must not count in the column's sum.
		if r.ID == "" {
			return nil
		}
		return &r.Amount
	})
	segmentsColumn    = sheet.OptionalWholeField("segments", func(r Row) int { return r.Segments })
	rateColumn        = sheet.OptionalAmountField("rate", func(r Row) *money.Amount { return r.Rate })
	linkedColumn      = sheet.TextField("linked", func(r Row) ident.Entry { return r.Linked })
	ownLinkedColumn   = sheet.TextField("linked", Row.ownLinked)
	descriptionColumn = sheet.TextField("description", Row.Described)
	recipientColumn   = sheet.TextField("recipient", Row.Recipient)
	channelColumn     = sheet.TextField("channel", func(r Row) event.Channel { return r.Channel })
)

var customerColumns = append(slices.Clone(ledgerColumns),
	sheet.WholeField("segments", func(r Row) int { return r.Segments }), ownLinkedColumn, descriptionColumn, recipientColumn, channelColumn, rateColumn)

var staffColumns = append(slices.Clone(ledgerColumns), segmentsColumn, rateColumn, linkedColumn,
	sheet.TextField("refunded_by", func(r Row) ident.Entry { return r.RefundedBy }),
	sheet.TextField("message_id", func(r Row) string { return r.MessageID }),
	sheet.TextField("provider_event_id", func(r Row) string { return r.ProviderEventID }),
	sheet.TextField("payment_id", func(r Row) string { return r.PaymentID }),
	sheet.OptionalAmountField("other_amount", func(r Row) *money.Amount { return r.OtherAmount }),
	sheet.TextField("reason", func(r Row) string { return r.Reason }),
	sheet.TextField("actor", func(r Row) audit.Actor { return r.Actor }),
	descriptionColumn, recipientColumn, channelColumn,
	sheet.TextField("purpose", func(r Row) Purpose {
		if r.ID == "" {
			return ""
		}
		return r.Booked()
	}),
	sheet.TextField("reference", func(r Row) string { return r.Reference }),
)

// Export streams one snapshot of the filter, newest first, with the columns that staff see.
// It fails as sheet.Export does, and with a conflict while too many are running.
func Export(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	return export.Snapshot(ctx, db, out, format, staffColumns, export.Staff, func(tx *postgres.Tx, add func(Row) error) error {
		return eachRow(ctx, tx, filter, add)
	})
}

// ExportForCustomer is Export for the filter's account itself, with the columns that it may see.
func ExportForCustomer(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	return export.Snapshot(ctx, db, out, format, customerColumns, filter.Account, func(tx *postgres.Tx, add func(Row) error) error {
		return eachRow(ctx, tx, filter, add)
	})
}

func eachRow(ctx context.Context, tx *postgres.Tx, filter Filter, add func(Row) error) error {
	return query.EachListed(func(page query.Page) (query.List[Row], error) { return filter.list(ctx, tx, page) }, add)
}
