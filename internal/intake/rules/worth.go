package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// A payment's worth is a function of its story alone, and so cannot depend on the order of its events.

// worth is what was paid, less tax and shipping, less the same share of what was taken back. It leaves out what an earlier system settled.
func worth(story payment.Story, in money.Currency) payment.Split {
	earlier := story.Clone()
	earlier.Totals = nil
	maps.DeleteFunc(earlier.Parts, func(_ string, part payment.Part) bool { return !part.Settled })
	due := remaining(story, in, takenBack(story).sum()).Sub(remaining(story, in, takenBack(earlier).sum()))
	if story.Settled {
		return due
	}
	return due.Add(remaining(story, in, money.Amount{}))
}

// figures totals a story in a currency that it is paid in.
func figures(story payment.Story, in money.Currency) payment.Figures {
	whole, taken := wholeIn(story, in), takenBack(story)
	if in != story.Currency && story.Paid.Sign() > 0 {
		taken = takenAmounts{whole.Paid.Share(taken.refunded, *story.Paid, in), whole.Paid.Share(taken.disputed, *story.Paid, in)}
	}
	return payment.Figures{Currency: in, Paid: whole.Paid, Tax: whole.Tax, Shipping: whole.Shipping, Refunded: taken.refunded, Disputed: taken.disputed}
}

func paidIn(story payment.Story, in money.Currency) bool {
	return in == story.Currency || (story.Converted != nil && story.Converted.Currency == in)
}

func wholeIn(story payment.Story, in money.Currency) event.Converted {
	if story.Converted != nil && in != story.Currency {
		return *story.Converted
	}
	return event.Converted{Paid: amountOrZero(story.Paid), Tax: story.Tax, Shipping: story.Shipping}
}

// remaining splits what remains of a payment. Tax and shipping are rounded, so that the three add up to the cash.
func remaining(story payment.Story, in money.Currency, taken money.Amount) payment.Split {
	if story.Paid == nil {
		return payment.Split{Credit: taken.Neg()}
	}
	paid, whole := *story.Paid, wholeIn(story, in)
	kept := paid.Sub(taken.Min(paid))
	cash := kept
	if in != story.Currency {
		cash = whole.Paid.Share(kept, paid, in)
	}
	tax := whole.Tax.Share(kept, paid, in).Min(cash)
	shipping := whole.Shipping.Share(kept, paid, in).Min(cash.Sub(tax))
	return payment.Split{Credit: cash.Sub(tax).Sub(shipping), Tax: tax, Shipping: shipping}
}

// takenAmounts is what the buyer has back.
type takenAmounts struct{ refunded, disputed money.Amount }

func (t takenAmounts) sum() money.Amount { return t.refunded.Add(t.disputed) }

func takenBack(story payment.Story) takenAmounts {
	refunded := refunded(story)
	return takenAmounts{refunded, disputed(story, refunded)}
}

// refunded adds up the refunds that did not fail. A total from the provider is a floor, for refunds that had no event of their own.
func refunded(story payment.Story) (sum money.Amount) {
	failed := map[string]payment.Part{}
	for _, part := range story.Parts {
		if part.Undoes != "" && !part.Dispute {
			failed[part.Undoes] = part
		}
	}
	var standing []payment.Part
	uncaptured := story.Uncaptured
	for _, key := range slices.SortedFunc(maps.Keys(story.Parts), func(a, b string) int {
		return cmp.Or(story.Parts[a].MadeAt.Compare(story.Parts[b].MadeAt), cmp.Compare(a, b))
	}) {
		_, hasFailed := failed[key]
		switch part := story.Parts[key]; {
		case part.Dispute, part.Undoes != "", hasFailed:
		case part.Amount.Equal(uncaptured):
			// One refund of this size was never money.
			uncaptured = money.Amount{}
		default:
			sum, standing = sum.Add(part.Amount), append(standing, part)
		}
	}
	for _, total := range story.Totals {
		floor := total.Refunded
		if story.Paid != nil && total.Of.Cmp(*story.Paid) > 0 {
			// What was not captured may be counted as refunded.
			floor = floor.Sub(total.Of.Sub(*story.Paid))
		}
		for _, failure := range failed {
			if !total.Predates(failure.MadeAt) && !failure.At.Before(total.RefundedAt) {
				floor = floor.Sub(failure.Amount)
			}
		}
		sum = sum.Max(withLater(floor, total, standing))
	}
	return sum
}

// withLater adds the refunds that were made after a total, oldest first. It is zero if
// the first few come to just that total: those are its own, whatever their dates say.
func withLater(floor money.Amount, total event.PaymentTotals, refunds []payment.Part) money.Amount {
	var first, later money.Amount
	for _, refund := range refunds {
		if first = first.Add(refund.Amount); first.Equal(floor) {
			return money.Amount{}
		}
		if total.Predates(refund.MadeAt) {
			later = later.Add(refund.Amount)
		}
	}
	return floor.Add(later)
}

// disputed is what disputes took and did not give back. A reinstatement proves its withdrawal.
func disputed(story payment.Story, refunded money.Amount) money.Amount {
	withdrawals := map[string]money.Amount{}
	var withdrawn, won, overlap money.Amount
	for key, part := range story.Parts {
		if !part.Dispute {
			continue
		}
		key = cmp.Or(part.Undoes, key)
		withdrawals[key] = withdrawals[key].Max(part.Amount)
		switch back := *cmp.Or(part.GivenBack, &part.Amount); {
		case part.Undoes == "":
		case part.Lost:
			overlap = overlap.Add(back)
		default:
			won = won.Add(back)
		}
	}
	for _, amount := range withdrawals {
		withdrawn = withdrawn.Add(amount)
	}
	for _, total := range story.Totals {
		if withdrawn = withdrawn.Max(total.Disputed); total.Won {
			won = won.Max(total.Disputed)
		}
	}
	// A lost dispute gives back only what a refund had paid the buyer already.
	return withdrawn.Sub(won).Sub(overlap.Min(refunded)).Max(money.Amount{})
}
