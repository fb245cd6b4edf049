package event

import (
	"time"

	"github.com/hookledger/hookledger/internal/value/money"
)

// Payment is what an event states about money paid in or taken back. Its amounts are in the event's currency.
type Payment struct {
	// ID is the payment key: the payment's, refund's or dispute's own ID.
	ID   string      `json:"id"`
	Kind PaymentKind `json:"kind"`
	// TopUp is the payment that a reversal or reinstatement concerns.
	TopUp string `json:"topup,omitempty"`
	// Reversal is the refund that has failed, or the dispute whose funds are back.
	Reversal string `json:"reversal,omitempty"`
	// Payer is the provider's customer ID, which may be mapped to an account.
	Payer  string  `json:"payer,omitempty"`
	Naming Naming  `json:"naming,omitempty"`
	For    PaidFor `json:"for,omitempty"`
	Teller Teller  `json:"teller,omitempty"`
	// Invoice is the one that was paid. An invoice that does not name its payment has it as the ID too.
	Invoice string `json:"invoice,omitempty"`

	// Tax and Shipping are part of the amount, and buy no credit.
	Tax      money.Amount `json:"tax,omitzero"`
	Shipping money.Amount `json:"shipping,omitzero"`
	// Converted is the amount in the seller's currency, where the buyer paid in another.
	Converted *Converted `json:"converted,omitempty"`
	// Uncaptured was authorised and never taken, where the provider reports that as a refund.
	Uncaptured money.Amount `json:"uncaptured,omitzero"`

	// Dispute tells a dispute from a refund. Lost is set where funds come back although it was lost.
	Dispute bool `json:"dispute,omitempty"`
	Lost    bool `json:"lost,omitempty"`
	// GivenBack is set where a dispute's reinstatement is for less than its amount.
	GivenBack *money.Amount `json:"given_back,omitempty"`
	// MadeAt is when a refund was made.
	MadeAt time.Time `json:"made_at,omitzero"`

	Totals *PaymentTotals `json:"totals,omitempty"`
	// These are set on a row of an export that has no column for them.
	DisputesUntold bool `json:"disputes_untold,omitempty"`
	TaxUntold      bool `json:"tax_untold,omitempty"`
	// MayBeTaxed is set on a row that states no tax, and is or may be a Checkout's or an invoice's.
	MayBeTaxed bool `json:"may_be_taxed,omitempty"`
}

// InvoiceAlone reports an invoice's event that does not say which payment paid it.
func (p Payment) InvoiceAlone() bool { return p.ID == p.Invoice }

// Naming is where an event's account is from, if not from the payment itself.
type Naming string

// The namings.
const (
	// NamedByOrder is by the Checkout or invoice that was paid.
	NamedByOrder Naming = "order"
	// NamedByReference is by a field that may hold another reference, such as a cart's.
	NamedByReference Naming = "reference"
)

// PaymentKind says which way a payment event moves money.
type PaymentKind string

// The kinds of payment event.
const (
	PaymentSucceeded  PaymentKind = "succeeded"
	PaymentReversed   PaymentKind = "reversed"
	PaymentReinstated PaymentKind = "reinstated"
)

// PaidFor is what a payment was for, where an event tells.
type PaidFor string

// A purchase can have an invoice too, as its receipt.
const (
	ForInvoice  PaidFor = "invoice"
	ForPurchase PaidFor = "purchase"
)

// Teller is who reported a payment's amount. A webhook outranks a file, and a file outranks staff.
type Teller int

// The tellers. They are stored as these numbers.
const (
	ToldByWebhook Teller = iota
	ToldByFile
	ToldByHand
)

// Converted is a payment in another currency.
type Converted struct {
	Currency money.Currency `json:"currency"`
	Paid     money.Amount   `json:"paid"`
	Tax      money.Amount   `json:"tax,omitzero"`
	Shipping money.Amount   `json:"shipping,omitzero"`
	// Unconfirmed is set where the first release held the payment, so that finance may have credited it by hand.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// PaymentTotals is what had been taken back of a payment at some time, with no word of which refunds and disputes.
type PaymentTotals struct {
	// Of is the amount that Refunded was taken from, which may include what was never captured.
	Of       money.Amount `json:"of"`
	Refunded money.Amount `json:"refunded,omitzero"`
	// RefundedAt is when the last of the refunds was made, if that is known. A file may have cut up to Rounding off it.
	RefundedAt time.Time     `json:"refunded_at,omitzero"`
	Rounding   time.Duration `json:"rounding,omitempty"`
	Disputed   money.Amount  `json:"disputed,omitzero"`
	Won        bool          `json:"won,omitempty"`
}

// Predates reports that a refund made at this time came too late to be in the total.
func (t PaymentTotals) Predates(made time.Time) bool {
	return !t.RefundedAt.IsZero() && made.After(t.RefundedAt.Add(t.Rounding))
}

// Equal reports whether two totals say the same.
func (t PaymentTotals) Equal(other PaymentTotals) bool {
	return t.Of.Equal(other.Of) && t.Refunded.Equal(other.Refunded) && t.RefundedAt.Equal(other.RefundedAt) && t.Disputed.Equal(other.Disputed) && t.Won == other.Won
}
