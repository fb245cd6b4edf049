package period

import (
	"context"
	"io"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// LatePosting is a debit, refund or correction that was posted in a period, for a message from before it.
type LatePosting struct {
	ledger.Entry
	MessageID  string    `db:"message_id"`
	OccurredAt time.Time `db:"occurred_at"`
}

// ListLate returns a page of a period's late postings, oldest first.
func ListLate(ctx context.Context, q postgres.Querier, window query.Window, page query.Page) (query.List[LatePosting], error) {
	after, err := query.After[ledger.Place](page)
	if err != nil {
		return query.List[LatePosting]{}, err
	}
	where := ledger.Filter{Window: window}.Where()
	where.And("m.occurred_at < ?", window.From)
	where.AndIf(page.Cursor != "", "e.posted_at >= ? AND (e.posted_at > ? OR e.id > ?)", after.PostedAt, after.PostedAt, after.ID)
	return query.Read(ctx, q, page, LatePosting.Place, `
		SELECT `+postgres.ColumnsOf[ledger.Entry]("e")+`, m.message_id, m.occurred_at
		FROM entries e JOIN messages m ON m.id = e.message`+where.SQL()+`
		ORDER BY e.posted_at, e.id LIMIT `+where.Arg(page.Fetch()), where.Args...)
}

var lateFields = []sheet.Field[LatePosting]{
	sheet.TextField("entry", func(p LatePosting) ident.Entry { return p.ID }),
	sheet.TimeField("posted_at", func(p LatePosting) time.Time { return p.PostedAt }),
	sheet.TextField("account", func(p LatePosting) ident.Account { return p.Account }),
	sheet.TextField("kind", func(p LatePosting) ledger.Kind { return p.Kind }),
	sheet.AmountField("amount", func(p LatePosting) money.Amount { return p.Amount }),
	sheet.TextField("currency", func(p LatePosting) money.Currency { return p.Currency }),
	sheet.TextField("message_id", func(p LatePosting) string { return p.MessageID }),
	sheet.TimeField("message_time", func(p LatePosting) time.Time { return p.OccurredAt }),
}

// ExportLate writes all of a period's late postings.
func ExportLate(ctx context.Context, q postgres.Querier, out io.Writer, format sheet.Format, window query.Window) error {
	return sheet.ExportPages(out, format, lateFields, func(page query.Page) (query.List[LatePosting], error) { return ListLate(ctx, q, window, page) })
}
