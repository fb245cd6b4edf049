package reconcile

import (
	"context"
	"io"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Row is one message of a class: what the log says, beside what the books had.
type Row struct {
	Class    Class `db:"class"`
	Position int64 `db:"position"`
	// MessageID is the provider's. Message is ours, where the message was filed before the comparison.
	MessageID  string          `db:"message_id"`
	Message    ident.Message   `db:"message"`
	Account    ident.Account   `db:"account"`
	OccurredAt time.Time       `db:"occurred_at"`
	Status     event.Status    `db:"status"`
	From       address.Address `db:"from_address"`
	To         address.Address `db:"to_address"`
	// A count of 0 is unknown.
	LogSegments int            `db:"log_segments"`
	OurSegments int            `db:"our_segments"`
	LogAmount   *money.Amount  `db:"log_amount"`
	LogCurrency money.Currency `db:"log_currency"`
	// OurAmount is the cost that a webhook stated. Where events state the price, and in NotInLog, it is the price.
	OurAmount   *money.Amount  `db:"our_amount"`
	OurCurrency money.Currency `db:"our_currency"`
	// Note is a code that says why the row is in its class, where that is not plain.
	Note string `db:"note"`
	// Result and Debit are a lost message's: as previewed, and then as posted.
	Result        string         `db:"result"`
	Debit         *money.Amount  `db:"debit"`
	DebitCurrency money.Currency `db:"debit_currency"`
}

// Rows returns a page of one class, in the order of the file.
func Rows(ctx context.Context, q postgres.Querier, id ID, class Class, page query.Page) (query.List[Row], error) {
	after, err := query.After[int64](page)
	if err != nil {
		return query.List[Row]{}, err
	}
	rows, err := postgres.Select[Row](ctx, q, `
		SELECT class, position, message_id, message, account, occurred_at, status, from_address, to_address, log_segments, our_segments,
			log_amount, log_currency, our_amount, our_currency, note, result, debit, debit_currency
		FROM reconciliation_rows WHERE reconciliation = $1 AND class = $2 AND position > $3 ORDER BY position LIMIT $4`,
		id, class, after, page.Fetch())
	if err != nil {
		return query.List[Row]{}, err
	}
	return query.NewList(rows, page, func(row Row) int64 { return row.Position })
}

func stated(count int) *int {
	if count == 0 {
		return nil
	}
	return &count
}

var rowFields = []sheet.Field[Row]{
	sheet.TextField("class", func(r Row) Class { return r.Class }),
	sheet.TextField("message_id", func(r Row) string { return r.MessageID }),
	sheet.TextField("message", func(r Row) ident.Message { return r.Message }),
	sheet.TextField("account", func(r Row) ident.Account { return r.Account }),
	sheet.TimeField("time", func(r Row) time.Time { return r.OccurredAt }),
	sheet.TextField("status", func(r Row) event.Status { return r.Status }),
	sheet.TextField("from", func(r Row) address.Address { return r.From }),
	sheet.TextField("to", func(r Row) address.Address { return r.To }),
	sheet.OptionalWholeField("log_segments", func(r Row) *int { return stated(r.LogSegments) }),
	sheet.OptionalWholeField("our_segments", func(r Row) *int { return stated(r.OurSegments) }),
	sheet.OptionalAmountField("log_amount", func(r Row) *money.Amount { return r.LogAmount }),
	sheet.TextField("log_currency", func(r Row) money.Currency { return r.LogCurrency }),
	sheet.OptionalAmountField("our_amount", func(r Row) *money.Amount { return r.OurAmount }),
	sheet.TextField("our_currency", func(r Row) money.Currency { return r.OurCurrency }),
	sheet.TextField("note", func(r Row) string { return r.Note }),
	sheet.TextField("result", func(r Row) string { return r.Result }),
	sheet.OptionalAmountField("debit", func(r Row) *money.Amount { return r.Debit }),
	sheet.TextField("debit_currency", func(r Row) money.Currency { return r.DebitCurrency }),
}

// ExportRows writes every row of one class.
func ExportRows(ctx context.Context, q postgres.Querier, out io.Writer, format sheet.Format, id ID, class Class) error {
	return sheet.ExportPages(out, format, rowFields, func(page query.Page) (query.List[Row], error) { return Rows(ctx, q, id, class, page) })
}
