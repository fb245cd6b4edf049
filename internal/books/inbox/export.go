package inbox

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/export"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// customerColumns is an allow-list, as CustomerMessage is.
var customerColumns = []sheet.Field[Message]{
	sheet.TextField("id", func(m Message) ident.Message { return m.ID }),
	sheet.TimeField("occurred_at", func(m Message) time.Time { return m.OccurredAt }),
	sheet.TextField("account", func(m Message) ident.Account { return m.Account }),
	sheet.TextField("direction", func(m Message) event.Direction { return m.Direction }),
	sheet.TextField("channel", func(m Message) event.Channel { return m.Channel }),
	sheet.TextField("from", func(m Message) address.Address { return m.From() }),
	sheet.TextField("to", func(m Message) address.Address { return m.To() }),
	sheet.TextField("status", func(m Message) event.Status { return m.Status }),
	sheet.TextField("failure_reason", Message.FailureReason),
	sheet.TextField("text", func(m Message) string { return m.Text }),
	sheet.WholeField("attachments", func(m Message) int { return len(m.Attachments.V) }),
	sheet.OptionalAmountField("price", Message.Paid),
	sheet.TextField("entry", func(m Message) ident.Entry { return m.Entry }),
	sheet.TextField("thread", func(m Message) ident.Thread { return m.Thread }),
	sheet.TextField("reference", func(m Message) string { return m.Reference }),
}

var staffColumns = append(slices.Clone(customerColumns),
	sheet.TimeField("filed_at", func(m Message) time.Time { return m.FiledAt }),
	sheet.TextField("source", func(m Message) ident.Source { return m.Source }),
	sheet.TextField("message_id", func(m Message) string { return m.MessageID }),
	sheet.TextField("error_code", func(m Message) string { return m.ErrorCode }),
	sheet.OptionalAmountField("cost", func(m Message) *money.Amount { return m.Cost }),
	sheet.TextField("cost_currency", func(m Message) money.Currency { return m.CostCurrency }),
)

// Export streams one snapshot of the filter, in its order, with the columns that the filter's reader may see.
func Export(ctx context.Context, db *sqlx.DB, out io.Writer, format sheet.Format, filter Filter) error {
	columns, asker := staffColumns, export.Staff
	if filter.ForCustomer {
		columns, asker = customerColumns, filter.Account
	}
	return export.Snapshot(ctx, db, out, format, columns, asker, func(tx *postgres.Tx, add func(Message) error) error {
		return query.EachListed(func(page query.Page) (query.List[Message], error) { return filter.list(ctx, tx, page) }, add)
	})
}
