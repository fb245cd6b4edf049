package payment

import (
	"maps"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Story is all that is known of a payment, in the currency that it was paid in. Its tags are a stored format.
type Story struct {
	// Paid is nil where only a reversal of a settled payment is known.
	Paid       *money.Amount    `json:"paid,omitempty"`
	Currency   money.Currency   `json:"currency"`
	Teller     event.Teller     `json:"teller,omitempty"`
	Tax        money.Amount     `json:"tax,omitzero"`
	Shipping   money.Amount     `json:"shipping,omitzero"`
	Converted  *event.Converted `json:"converted,omitempty"`
	Uncaptured money.Amount     `json:"uncaptured,omitzero"`
	For        event.PaidFor    `json:"for,omitempty"`
	// Account has the best claim so far. It may not exist.
	Account ident.Account `json:"account,omitempty"`
	Claim   Claim         `json:"claim,omitempty"`
	// Settled is set where an earlier system gave the credit.
	Settled bool `json:"settled,omitempty"`
	// Parts are by their payment keys.
	Parts  map[string]Part       `json:"parts,omitempty"`
	Totals []event.PaymentTotals `json:"totals,omitempty"`
}

// Clone returns a story that can be changed without changing s.
func (s Story) Clone() Story {
	s.Parts, s.Totals = maps.Clone(s.Parts), slices.Clone(s.Totals)
	return s
}

// Claim is why a payment is an account's. Each outranks those before it.
type Claim int

// The claims. They are stored as these numbers.
const (
	NoClaim Claim = iota
	ByPayer
	ByHand
	ByReference
	ByOrder
	ByName
	ByAssignment
)

// Part is a refund or a dispute, or the undoing of one.
type Part struct {
	Amount  money.Amount `json:"amount"`
	Dispute bool         `json:"dispute,omitempty"`
	// Undoes is the key of the refund that failed, or of the dispute whose funds came back.
	Undoes    string        `json:"undoes,omitempty"`
	GivenBack *money.Amount `json:"given_back,omitempty"`
	Lost      bool          `json:"lost,omitempty"`
	// A refund counts in the provider's totals from MadeAt, and if it failed, until At.
	MadeAt  time.Time `json:"made_at,omitzero"`
	At      time.Time `json:"at,omitzero"`
	Settled bool      `json:"settled,omitempty"`
}
