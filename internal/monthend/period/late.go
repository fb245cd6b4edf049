package period

import (
	"context"
	"io"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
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
	from := window.From
	if after.PostedAt.After(from) {
		from = after.PostedAt
	}
	var found []LatePosting
	err = inSteps(ctx, q, from, window.To, func(from, to time.Time) (bool, error) {
		step, err := postgres.Select[LatePosting](ctx, q, withMessages("id, message", "id, message_id, occurred_at")+`
			SELECT `+postgres.ColumnsOf[ledger.Entry]("late")+`, m.message_id, m.occurred_at
			FROM e JOIN m ON m.id = e.message JOIN entries late ON late.id = e.id
			WHERE m.occurred_at < $3 AND (late.posted_at > $4 OR late.id > $5) AND `+account.OutsideSandboxes("late.account")+`
			ORDER BY late.posted_at, late.id LIMIT $6`, from, to, window.From, after.PostedAt, after.ID, page.Fetch()-len(found))
		found = append(found, step...)
		return len(found) == page.Fetch(), err
	})
	if err != nil {
		return query.List[LatePosting]{}, err
	}
	return query.NewList(found, page, LatePosting.Place)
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
