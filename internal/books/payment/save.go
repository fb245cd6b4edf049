package payment

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Posting is an entry that a payment's worth called for, with the tax and shipping that came or went with it.
type Posting struct {
	Payment ident.Payment
	Entry   *ledger.Entry
	Split   Split
}

type postingRow struct {
	Entry    ident.Entry   `db:"entry" json:"entry"`
	Payment  ident.Payment `db:"payment" json:"payment"`
	Tax      money.Amount  `db:"tax" json:"tax"`
	Shipping money.Amount  `db:"shipping" json:"shipping"`
}

// Changes is the keys that are new or changed, and their postings.
type Changes struct {
	Keys     []*Payment
	Postings []Posting
	Invoices []InvoiceLink
}

// Save stores changes whose entries have their IDs. Its caller holds the locks of their accounts.
func Save(ctx context.Context, tx *postgres.Tx, changes Changes) error {
	if len(changes.Keys)+len(changes.Invoices) == 0 {
		return nil
	}
	postings := make([]postingRow, len(changes.Postings))
	for i, posting := range changes.Postings {
		postings[i] = postingRow{posting.Entry.ID, posting.Payment, posting.Split.Tax, posting.Split.Shipping}
	}
	_, err := tx.ExecContext(ctx, `
		WITH posted AS (`+postgres.InsertRows[postingRow]("payment_entries", "$2")+`),
		linked AS (`+postgres.InsertRows[InvoiceLink]("invoice_links", "$3")+`ORDER BY invoice, payment_id ON CONFLICT DO NOTHING)
		`+postgres.InsertRows[Payment]("payments", "$1")+`ON CONFLICT (id) DO UPDATE SET
			account = excluded.account, amount = excluded.amount, event = excluded.event, entry = excluded.entry,
			occurred_at = excluded.occurred_at, story = excluded.story, figures = excluded.figures, review = excluded.review`,
		postgres.Rows(changes.Keys), postgres.Rows(postings), postgres.Rows(changes.Invoices))
	return err
}
