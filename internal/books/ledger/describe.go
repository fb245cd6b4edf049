package ledger

import "cmp"

var purposeWords = map[Purpose]string{ForPromotion: "Promotional credit", ForFee: "Fee", ForUsage: "Usage"}

var kindWords = map[Kind]string{
	TopUp: "Top-up", Debit: "Message", Refund: "Message refunded", Reversal: "Payment reversed", Adjustment: "Adjustment", Opening: "Opening balance",
}

// Described is the entry's label for the customer: its description, or else what its kind and purpose say.
func (e Entry) Described() string {
	if e.Kind == Adjustment && e.Message != "" {
		return cmp.Or(e.Description, "Price of a message corrected")
	}
	return cmp.Or(e.Description, purposeWords[e.Purpose], kindWords[e.Kind])
}
