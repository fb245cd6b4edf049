package views

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hookledger/hookledger/internal/books/ledger"
)

var entryKindNames = map[ledger.Kind]string{
	ledger.TopUp: "Top-up", ledger.Debit: "Debit", ledger.Refund: "Refund",
	ledger.Reversal: "Reversal", ledger.Adjustment: "Adjustment", ledger.Opening: "Opening",
}

func entryKindChoices() []Choice {
	choices := Names(ledger.Kinds)
	for i, kind := range ledger.Kinds {
		choices[i].Label = entryKindNames[kind]
	}
	return choices
}

var ledgerViews = map[ledger.View]struct{ name, lede string }{
	"":                      {"All entries", "Every movement of money, newest first. A message has one debit, however often its events arrive."},
	ledger.DebitedButFailed: {"Debited but failed", "Debits whose message, or a part of it, failed or was not delivered. A failure is not refunded automatically, so refund them if you choose."},
	ledger.AmountDiffers:    {"Stated amount differs", "Debits where a later event reported a different amount, or where the message would cost more or less than its reservation quoted. The original price is kept."},
	ledger.SegmentsAssumed:  {"Segments assumed", "Debits priced as one segment, because no segment count or text has arrived for the message."},
	ledger.BelowCost:        {"Below cost", "Debits where the customer paid less than the message cost you. Only costs in the account’s currency are compared."},
}

var findingWords = map[ledger.Finding]string{
	ledger.OtherSegments: "Segment count differs from the log",
	ledger.OtherCost:     "Amount differs from the log",
	ledger.OtherAccount:  "Account differs from the log",
	ledger.NotBillable:   "Failed according to the log",
	ledger.NotInLog:      "Missing from the log",
}

// ledgerURL leads to the entries of a filter.
func ledgerURL(f ledger.Filter) string {
	var refunded string
	if f.Refunded != nil {
		refunded = strconv.FormatBool(*f.Refunded)
	}
	return URL("/ledger", "account", f.Account.String(), "event", f.Event, "message_id", f.MessageID, "kind", string(f.Kind),
		"status", string(f.Status), "view", string(f.View), "reconciliation", f.Reconciliation, "finding", string(f.Finding),
		"refunded", refunded, "from", Stamp(f.Window.From), "to", Stamp(f.Window.To))
}

// ledgerFilterWords spells a filter out, so that a preview says what it covers.
func ledgerFilterWords(f ledger.Filter) string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	if f.View != "" {
		add("", ledgerViews[f.View].name)
	}
	if f.Reconciliation != "" {
		add("", findingWords[cmp.Or(f.Finding, ledger.OtherSegments)])
	}
	add("account ", f.Account.String())
	add("event ", f.Event)
	add("message ", f.MessageID)
	add("kind ", strings.ToLower(entryKindNames[f.Kind]))
	add("status ", string(f.Status))
	if f.Refunded != nil {
		add("", map[bool]string{true: "refunded", false: "not refunded"}[*f.Refunded])
	}
	if from := f.Window.From; !from.IsZero() {
		add("from ", UTC(from))
	}
	if to := f.Window.To; !to.IsZero() {
		add("before ", UTC(to))
	}
	return cmp.Or(capital(strings.Join(parts, " · ")), "None: every debit in the ledger")
}

func entrySentence(d ledger.Detail) string {
	verb, amount := "Credited", d.Amount
	if amount.Sign() < 0 {
		verb, amount = "Debited", amount.Neg()
	}
	if d.Kind == ledger.Refund {
		verb = "Refunded"
	}
	sentence := fmt.Sprintf("%s %s %s.", verb, d.Currency, amount)
	if d.Corrected.Sign() != 0 {
		sentence += fmt.Sprintf(" Corrected to %s since.", d.Net().Neg())
	}
	if d.RefundedBy != "" {
		sentence += " Refunded since."
	}
	return sentence
}
