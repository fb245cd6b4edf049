package reconcile

import (
	"context"
	"io"
	"time"

	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Compared is one message of a class: what the log says, beside what the books had.
type Compared struct {
	Reconciliation ID    `db:"reconciliation" json:"reconciliation"`
	Class          Class `db:"class" json:"class"`
	Position       int64 `db:"position" json:"position"`
	// MessageID is the provider's. Message is ours, where the message was filed before the comparison.
	MessageID  string          `db:"message_id" json:"message_id"`
	Message    ident.Message   `db:"message" json:"message"`
	Account    ident.Account   `db:"account" json:"account"`
	OccurredAt time.Time       `db:"occurred_at" json:"occurred_at"`
	Status     event.Status    `db:"status" json:"status"`
	From       address.Address `db:"from_address" json:"from_address"`
	To         address.Address `db:"to_address" json:"to_address"`
	// A count of 0 is unknown.
	LogSegments int            `db:"log_segments" json:"log_segments"`
	OurSegments int            `db:"our_segments" json:"our_segments"`
	LogAmount   *money.Amount  `db:"log_amount" json:"log_amount"`
	LogCurrency money.Currency `db:"log_currency" json:"log_currency"`
	// OurAmount is the cost that a webhook stated. Where the log has a charge, and in NotInLog, it is the price.
	OurAmount   *money.Amount  `db:"our_amount" json:"our_amount"`
	OurCurrency money.Currency `db:"our_currency" json:"our_currency"`
	Note        rules.Note     `db:"note" json:"note"`
	// Detail is why a cell could not be read, or how a payment differs.
	Detail string `db:"detail" json:"detail"`
}

// Row is a Compared with the result of posting it, if it was lost.
type Row struct {
	Compared
	// Result and Debit are a lost message's: as previewed, and then as posted.
	Result        bulk.Result    `db:"result"`
	Debit         *money.Amount  `db:"debit"`
	DebitCurrency money.Currency `db:"debit_currency"`
}

// Rows returns a page of one class, in the order of the file.
func Rows(ctx context.Context, q postgres.Querier, id ID, class Class, page query.Page) (query.List[Row], error) {
	after, err := query.After[int64](page)
	if err != nil {
		return query.List[Row]{}, err
	}
	return query.Read(ctx, q, page, func(row Row) int64 { return row.Position }, `
		SELECT reconciliation, class, r.position, message_id, message, coalesce(lost.account, r.account) AS account, occurred_at, status,
			from_address, to_address, log_segments, our_segments, log_amount, log_currency, our_amount, our_currency, note, detail,
			coalesce(lost.result, '') AS result, lost.amount AS debit, coalesce(lost.currency, '') AS debit_currency
		FROM (`+postgres.SelectFrom[Compared]("reconciliation_rows")+`WHERE reconciliation = $1 AND class = $2 AND position > $3 ORDER BY position LIMIT $4) r
		LEFT JOIN LATERAL (
			SELECT result, account, amount, currency FROM bulk_items WHERE class = 'lost' AND action = reconciliation AND position = r.position LIMIT 1
		) lost ON true ORDER BY r.position`,
		id, class, after, page.Fetch())
}

// Notes counts the rows that differ, by why they do.
func Notes(ctx context.Context, q postgres.Querier, id ID) (map[rules.Note]int, error) {
	counted, err := postgres.Get[postgres.JSON[map[rules.Note]int]](ctx, q, `
		SELECT json_object_agg(note, count) FROM (
			SELECT note, count(*) FROM reconciliation_rows WHERE reconciliation = $1 AND class = 'differs' GROUP BY note) notes`, id)
	return counted.V, err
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
	sheet.OptionalWholeField("log_segments", func(r Row) int { return r.LogSegments }),
	sheet.OptionalWholeField("our_segments", func(r Row) int { return r.OurSegments }),
	sheet.OptionalAmountField("log_amount", func(r Row) *money.Amount { return r.LogAmount }),
	sheet.TextField("log_currency", func(r Row) money.Currency { return r.LogCurrency }),
	sheet.OptionalAmountField("our_amount", func(r Row) *money.Amount { return r.OurAmount }),
	sheet.TextField("our_currency", func(r Row) money.Currency { return r.OurCurrency }),
	sheet.TextField("note", func(r Row) rules.Note { return r.Note }),
	sheet.TextField("result", func(r Row) bulk.Result { return r.Result }),
	sheet.OptionalAmountField("debit", func(r Row) *money.Amount { return r.Debit }),
	sheet.TextField("debit_currency", func(r Row) money.Currency { return r.DebitCurrency }),
	sheet.TextField("detail", func(r Row) string { return r.Detail }),
}

// ExportRows writes every row of one class.
func ExportRows(ctx context.Context, q postgres.Querier, out io.Writer, format sheet.Format, id ID, class Class) error {
	return sheet.ExportPages(out, format, rowFields, func(page query.Page) (query.List[Row], error) { return Rows(ctx, q, id, class, page) })
}
