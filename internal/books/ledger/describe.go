package ledger

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/value/event"
)

// PurposeSQL is how the entry e is booked. A message's entries are usage, and the first release's go by their kind and link.
const PurposeSQL = `CASE
	WHEN e.purpose <> '' THEN e.purpose
	WHEN e.message IS NOT NULL THEN 'usage'
	WHEN e.kind IN ('topup', 'reversal') OR e.event IS NOT NULL THEN 'payment'
	ELSE 'other' END`

// Booked is PurposeSQL of an entry at hand.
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

var purposeWords = map[Purpose]string{ForPromotion: "Promotional credit", ForFee: "Fee", ForUsage: "Usage"}

var kindWords = map[Kind]string{
	TopUp: "Top-up", Debit: "Message", Refund: "Message refunded", Reversal: "Payment reversed", Adjustment: "Adjustment", Opening: "Opening balance",
}

// Described is the entry in the customer's words: its description, or else what its kind and purpose say.
func (e Entry) Described() string {
	if e.Kind == Adjustment && e.Message != "" {
		return cmp.Or(e.Description, "Price of a message corrected")
	}
	return cmp.Or(e.Description, purposeWords[e.Purpose], kindWords[e.Kind])
}

// Recipient is whom the entry's message was for.
func (r Row) Recipient() string {
	if r.Direction == event.Inbound {
		return string(r.Own)
	}
	return string(r.Outside)
}

// Sender is whom it was from.
func (r Row) Sender() string {
	if r.Direction == event.Inbound {
		return string(r.Outside)
	}
	return string(r.Own)
}
