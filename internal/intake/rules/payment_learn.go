package rules

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// paymentClaim is an account, and why an event takes its payment to be that account's.
type paymentClaim struct {
	account ident.Account
	rank    payment.Claim
}

func (b *Books) claimOfPayment(try attempt) paymentClaim {
	stated := try.facts.Payment
	_, exists := b.accountFor(try, try.named)
	switch {
	case try.assigned:
		return paymentClaim{try.named, payment.ByAssignment}
	// A reference that is no account's ID may be a cart's.
	case try.named == "", stated.Naming == event.NamedByReference && !exists:
		if payer := b.known.Payers[stated.Payer]; payer != "" {
			return paymentClaim{payer, payment.ByPayer}
		}
		return paymentClaim{try.named, payment.NoClaim}
	case stated.Teller == event.ToldByHand:
		return paymentClaim{try.named, payment.ByHand}
	case stated.Naming == event.NamedByReference:
		return paymentClaim{try.named, payment.ByReference}
	case stated.Naming == event.NamedByOrder:
		return paymentClaim{try.named, payment.ByOrder}
	}
	return paymentClaim{try.named, payment.ByName}
}

// learnPayment merges the event into the story. If the two contradict each other, it returns the differences and merges nothing.
func (b *Books) learnPayment(story *payment.Story, try attempt) event.Differences {
	stated := try.facts.Payment
	if differences := b.paymentContradictions(*story, try); len(differences) > 0 {
		return differences
	}
	settled := b.paymentSettled(try, stated.ID)
	switch {
	case stated.Kind == event.PaymentSucceeded:
		story.Settled = story.Settled || (settled && story.Paid == nil)
		learnAmounts(story, try.facts)
		b.learnClaim(story, try)
	case stated.Totals == nil:
		b.learnPart(story, try, stated.ID, payment.Part{
			Amount: *try.facts.Amount, Dispute: stated.Dispute, Undoes: stated.Reversal, GivenBack: stated.GivenBack,
			Lost: stated.Lost, MadeAt: stated.MadeAt, At: try.facts.OccurredAt,
		})
	}
	if stated.Totals != nil && !slices.ContainsFunc(story.Totals, stated.Totals.Equal) {
		story.Totals = append(story.Totals, *stated.Totals)
	}
	return nil
}

func (b *Books) paymentContradictions(story payment.Story, try attempt) (differences event.Differences) {
	stated, amount := try.facts.Payment, *try.facts.Amount
	if stated.Kind != event.PaymentSucceeded {
		if part, known := story.Parts[stated.ID]; known {
			differences.Compare("amount", part.Amount.String(), amount.String())
			differences.Compare("currency", string(story.Currency), string(try.facts.Currency))
		}
		return differences
	}
	claimed := b.claimOfPayment(try)
	if _, exists := b.accountFor(try, story.Account); exists && claimed.rank == story.Claim && claimed.rank > payment.ByPayer && !try.assigned {
		differences.Compare("account", story.Account.String(), claimed.account.String())
	}
	// Staff's amount is checked by Enter, against the credit too.
	if story.Paid != nil && stated.Teller >= story.Teller && stated.Teller != event.ToldByHand {
		if stated.Teller == event.ToldByWebhook || !amount.Equal(story.Paid.Add(story.Uncaptured)) {
			differences.Compare("amount", story.Paid.String(), amount.String())
		}
		differences.Compare("currency", string(story.Currency), string(try.facts.Currency))
	}
	// What staff left out may be the tax that the file does not state.
	if story.Teller == event.ToldByHand && stated.TaxUntold && story.Currency == try.facts.Currency && amount.Cmp(*story.Paid) > 0 {
		differences.Compare("amount", story.Paid.String(), amount.String())
	}
	return differences
}

func learnAmounts(story *payment.Story, facts *event.Facts) {
	stated := facts.Payment
	if story.Paid == nil || stated.Teller < story.Teller {
		if story.Teller == event.ToldByHand && story.Currency != facts.Currency && story.Paid != nil {
			// Staff typed what the payment came to in the account's currency.
			story.Converted = &event.Converted{Currency: story.Currency, Paid: *story.Paid}
		}
		story.Paid, story.Currency, story.Teller = facts.Amount, facts.Currency, stated.Teller
	}
	// An event that leaves these out states them as zero.
	story.Tax, story.Shipping, story.Uncaptured = story.Tax.Max(stated.Tax), story.Shipping.Max(stated.Shipping), story.Uncaptured.Max(stated.Uncaptured)
	story.Converted = cmp.Or(stated.Converted, story.Converted)
	if story.For != event.ForPurchase {
		story.For = cmp.Or(stated.For, story.For)
	}
}

// learnClaim keeps the claim of the highest rank. One on an unknown account yields to another of its rank, and never overrules staff.
func (b *Books) learnClaim(story *payment.Story, try attempt) {
	claimed := b.claimOfPayment(try)
	_, storedExists := b.accountFor(try, story.Account)
	_, exists := b.accountFor(try, claimed.account)
	better := claimed.rank > story.Claim && (exists || story.Claim != payment.ByHand)
	if better || try.assigned || story.Account == "" || (claimed.rank == story.Claim && exists && !storedExists) {
		story.Account, story.Claim = claimed.account, claimed.rank
	}
}

func (b *Books) learnPart(story *payment.Story, try attempt, key string, part payment.Part) {
	if story.Parts == nil {
		story.Parts = map[string]payment.Part{}
	}
	first, known := story.Parts[key]
	part.Settled = first.Settled || (!known && b.paymentSettled(try, key))
	// A part of the first release has no time, and gives way to its fuller reading.
	if !first.At.IsZero() {
		if part.Undoes != "" && part.Dispute && givesMore(first, part) {
			part.Lost, part.GivenBack = first.Lost, first.GivenBack
		}
		if first.At.Before(part.At) {
			part.At = first.At
		}
	}
	story.Parts[key] = part
	if _, heard := story.Parts[part.Undoes]; !heard && b.paymentSettled(try, part.Undoes) {
		story.Parts[part.Undoes] = payment.Part{Amount: part.Amount, Dispute: part.Dispute, Settled: true}
	}
}

// givesMore orders the reinstatements of one dispute. One that was lost may yet be won, and never the other way.
func givesMore(a, b payment.Part) bool {
	if a.Lost != b.Lost {
		return b.Lost
	}
	return cmp.Or(a.GivenBack, &a.Amount).Cmp(*cmp.Or(b.GivenBack, &b.Amount)) > 0
}

// learnUnapplied merges the payment's held and dismissed events, as if they had come later.
func (b *Books) learnUnapplied(story *payment.Story, try attempt) (dismissal string) {
	for _, other := range b.unapplied[event.Key{Namespace: try.Namespace, ID: try.facts.Payment.ID}] {
		if facts := other.Facts.V; other.ID != try.record.ID && facts.Payment.Kind == event.PaymentSucceeded {
			if b.learnPayment(story, b.attempt(try.Arrival, facts, nil)) == nil {
				dismissal = cmp.Or(dismissal, other.Dismissal)
			}
		}
	}
	return dismissal
}

func amountOrZero(amount *money.Amount) money.Amount { return *cmp.Or(amount, new(money.Amount)) }
