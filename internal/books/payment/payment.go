// Package payment holds the payment keys: each payment, refund, dispute or reinstatement that a
// provider reported, once. A payment's own key also keeps all that is known of it, and what that came to.
package payment

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Payment is one payment key.
type Payment struct {
	ID        ident.Payment   `db:"id" json:"id"`
	Namespace event.Namespace `db:"namespace" json:"namespace"`
	// PaymentID is the provider's.
	PaymentID string            `db:"payment_id" json:"payment_id"`
	Source    ident.Source      `db:"source" json:"source"`
	Kind      event.PaymentKind `db:"kind" json:"kind"`
	// Account has the payment's credit, or had it last.
	Account ident.Account `db:"account" json:"account"`
	// Amount is as stated.
	Amount money.Amount `db:"amount" json:"amount"`
	// Event is the first under this key. It is empty while only staff have told of the payment.
	Event ident.Event `db:"event" json:"event"`
	// Entry is the one that this key made, if it moved money.
	Entry      ident.Entry `db:"entry" json:"entry"`
	OccurredAt time.Time   `db:"occurred_at" json:"occurred_at"`
	// PartOf is the payment's own key, which alone has a Story and Figures.
	PartOf  ident.Payment           `db:"part_of" json:"part_of"`
	Story   postgres.JSON[*Story]   `db:"story" json:"story,omitzero"`
	Figures postgres.JSON[*Figures] `db:"figures" json:"figures,omitzero"`
	Review  Review                  `db:"review" json:"review"`
}

// Figures are what a story comes to, in the currency of the payment's account. Their tags are a stored format.
type Figures struct {
	Currency money.Currency `json:"currency"`
	Paid     money.Amount   `json:"paid"`
	Tax      money.Amount   `json:"tax"`
	Shipping money.Amount   `json:"shipping"`
	Refunded money.Amount   `json:"refunded"`
	// Disputed leaves out what was given back.
	Disputed money.Amount `json:"disputed"`
	// Worth is the credit that is due to DueTo. It leaves out what an earlier system settled.
	Worth money.Amount `json:"worth"`
	// DueTo is empty, and Worth zero, while the payment is nobody's top-up.
	DueTo ident.Account `json:"due_to"`
	// Posted sums the payment's entries on its account.
	Posted Split `json:"posted"`
}

// Split is money that was paid, by what it bought.
type Split struct {
	Credit   money.Amount `json:"credit"`
	Tax      money.Amount `json:"tax"`
	Shipping money.Amount `json:"shipping"`
}

// Add returns s + other.
func (s Split) Add(other Split) Split {
	return Split{s.Credit.Add(other.Credit), s.Tax.Add(other.Tax), s.Shipping.Add(other.Shipping)}
}

// Sub returns s - other.
func (s Split) Sub(other Split) Split {
	return Split{s.Credit.Sub(other.Credit), s.Tax.Sub(other.Tax), s.Shipping.Sub(other.Shipping)}
}

// Review is where a payment stands that was credited under the first release's rules.
type Review string

// The reviews. Most payments have none.
const (
	// Unread has not been judged by the present rules yet.
	Unread Review = "unread"
	// Differs waits for finance, who may have adjusted it by hand.
	Differs Review = "differs"
	// Left keeps its difference, as finance chose.
	Left Review = "left"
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

var selectPayments = postgres.SelectFrom[Payment]("payments")

// Get returns one payment key.
func Get(ctx context.Context, q postgres.Querier, id ident.Payment) (Payment, error) {
	return postgres.Find[Payment](ctx, q, "payment", selectPayments+`WHERE id = $1`, id)
}

// KeyOf returns the key that made an entry.
func KeyOf(ctx context.Context, q postgres.Querier, entry ident.Entry) (Payment, error) {
	return postgres.Find[Payment](ctx, q, "payment", selectPayments+`WHERE id = (SELECT payment FROM entries WHERE id = $1)`, entry)
}
