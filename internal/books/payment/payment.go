// Package payment stores one row, called a payment key, for each payment, refund, dispute or reinstatement
// that a provider reported. A payment's own row also has its Story (the facts so far) and its Figures (the
// amounts that follow from them). Package rules works both out.
package payment

import (
	"time"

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
	// Event is the first under this key. It is empty while only staff have reported the payment.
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

// Figures are the amounts that follow from a story, in the currency of the payment's account. Their tags are a stored format.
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
