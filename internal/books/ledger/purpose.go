package ledger

import (
	"cmp"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/query"
)

// Purpose says how an entry is booked.
type Purpose string

// The purposes.
const (
	ForPayment   Purpose = "payment"
	ForPromotion Purpose = "promotion"
	ForFee       Purpose = "fee"
	ForUsage     Purpose = "usage"
	ForOther     Purpose = "other"
)

// Purposes lists those that staff can give each kind of entry, the default first.
var Purposes = map[Kind][]Purpose{TopUp: {ForPayment, ForPromotion}, Adjustment: {ForOther, ForFee, ForUsage}}

// ParsePurpose reads one of a kind's Purposes, in any letter case.
func ParsePurpose(kind Kind, written string) (Purpose, error) {
	purpose, err := query.Choose("purpose", strings.ToLower(strings.TrimSpace(written)), Purposes[kind])
	return cmp.Or(purpose, Purposes[kind][0]), err
}

// PurposeSQL is how the entry e is booked. A message's entries are usage, and the first release's go by their kind and link.
const PurposeSQL = `CASE
	WHEN e.purpose <> '' THEN e.purpose
	WHEN e.message IS NOT NULL THEN 'usage'
	WHEN e.kind IN ('topup', 'reversal') OR e.event IS NOT NULL THEN 'payment'
	ELSE 'other' END`

// Booked is PurposeSQL in Go.
func (e Entry) Booked() Purpose {
	switch {
	case e.Purpose != "":
		return e.Purpose
	case e.Message != "":
		return ForUsage
	case e.Kind == TopUp, e.Kind == Reversal, e.Event != "":
		return ForPayment
	}
	return ForOther
}
