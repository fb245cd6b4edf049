// Package ledger is the append-only record of money. To move money, lock the accounts and post in one transaction:
//
//	locked, err := ledger.Lock(ctx, tx, "acme")
//	...
//	err = ledger.Post(ctx, tx, locked, &ledger.Entry{Account: "acme", Kind: ledger.TopUp, Amount: amount})
//
// PostTopUp, PostAdjustment and PostRefund do that for staff, with an idempotency key and an audit row.
// List, Totals and Export read the entries that match a Filter.
package ledger

import (
	"time"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Kind says why money moved.
type Kind string

// The kinds of entry.
const (
	TopUp      Kind = "topup"
	Debit      Kind = "debit"
	Refund     Kind = "refund"
	Reversal   Kind = "reversal"
	Adjustment Kind = "adjustment"
	Opening    Kind = "opening"
)

// Kinds lists every kind of entry.
var Kinds = []Kind{TopUp, Debit, Refund, Reversal, Adjustment, Opening}

// Entry is one ledger row. Post fills in its currency, balance and time, and its ID if that is empty.
type Entry struct {
	ID      ident.Entry   `db:"id" json:"id"`
	Account ident.Account `db:"account" json:"account"`
	Kind    Kind          `db:"kind" json:"kind"`
	// Amount is signed: a debit is negative.
	Amount       money.Amount   `db:"amount" json:"amount"`
	Currency     money.Currency `db:"currency" json:"currency"`
	BalanceAfter money.Amount   `db:"balance_after" json:"balance_after"`
	PostedAt     time.Time      `db:"posted_at" json:"posted_at"`

	// A refund or correction names the same event and message as its debit.
	Event   ident.Event   `db:"event" json:"event,omitempty"`
	Message ident.Message `db:"message" json:"message,omitempty"`
	Payment ident.Payment `db:"payment" json:"payment,omitempty"`
	// Linked is the entry that this one refunds, reverses or corrects.
	Linked ident.Entry `db:"linked" json:"linked,omitempty"`
	// Reference is the poster's own key: an account takes each one once.
	Reference string      `db:"reference" json:"reference"`
	Reason    string      `db:"reason" json:"reason"`
	Actor     audit.Actor `db:"actor" json:"actor"`
	// Purpose is empty on a message's entries, and on those of the first release.
	Purpose Purpose `db:"purpose" json:"purpose,omitempty"`
	// Description is for the customer, as Reason is for staff. Most entries have none, and are described by their kind.
	Description string `db:"description" json:"description,omitempty"`
	Pricing
}

// Pricing is how a debit came to its amount.
type Pricing struct {
	Segments        int  `db:"segments" json:"segments"`
	SegmentsAssumed bool `db:"segments_assumed" json:"segments_assumed"`
	// Rate is nil where the event stated the amount.
	Rate        *money.Amount   `db:"rate" json:"rate,omitempty"`
	RatePrefix  string          `db:"rate_prefix" json:"rate_prefix"`
	RateCountry address.Country `db:"rate_country" json:"rate_country"`
}
