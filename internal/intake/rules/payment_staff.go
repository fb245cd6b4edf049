package rules

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// What staff and the upgrade do to a payment. None of it is an event.

func (b *Books) withoutEvent(a *Arrival) attempt {
	try := b.attempt(a, a.Facts, nil)
	try.record = &journal.Event{Source: a.Delivery.Source}
	return try
}

// Enter credits a payment that staff have typed, on its own key. typed gives the top-up its reference and words.
// Where the account has been credited for it already, the result is that payment, and no entry.
func (b *Books) Enter(a *Arrival, typed ledger.Entry) (*ledger.Entry, ident.Payment, error) {
	try, id := b.withoutEvent(a), a.Facts.Payment.ID
	r, v := b.decidePayment(try)
	if r == nil || v.outcome == event.Held || v.dismissal != "" {
		return nil, "", fault.Conflict("the payment %s cannot be credited to %s. %s", id, typed.Account, v.detail)
	}
	story, summed := *r.next.Story.V, r.next.Figures.V
	credit := summed.Paid.Sub(summed.Tax).Sub(summed.Shipping)
	switch {
	case r.next.Account != typed.Account:
		return nil, "", fault.Conflict("the payment %s belongs to the account %s", id, r.next.Account)
	case !typed.Amount.Equal(summed.Paid) && !typed.Amount.Equal(credit):
		return nil, "", fault.Conflict("the payment %s is already recorded with a credit of %s %s", id, summed.Currency, credit)
	case story.Settled:
		return nil, "", fault.Conflict("an earlier system has settled the payment %s", id)
	}
	b.planPayment(try, r)
	var topUp *ledger.Entry
	for _, posting := range r.postings {
		entry := posting.Entry
		if entry.Actor, entry.Reason = typed.Actor, typed.Reason; entry.Kind == ledger.TopUp {
			topUp, entry.Reference, entry.Description = entry, typed.Reference, typed.Description
		}
	}
	return topUp, r.next.ID, nil
}

// Reread merges one of its requests, as it is parsed now, into a payment of the first release. It moves no money.
func (b *Books) Reread(a *Arrival) {
	try, r := b.withoutEvent(a), &paymentChange{}
	if story, _ := b.storyOf(try, r); r.stored != nil && story.Currency != "" && b.learnPayment(&story, try) == nil {
		r.stored.Review = cmp.Or(r.stored.Review, payment.Unread)
		b.review(try, r.stored, story)
	}
}

// FlagDifference lists a payment of the first release for finance, if its worth is not what it was credited.
func (b *Books) FlagDifference(a *Arrival, id ident.Payment) {
	if paid := b.byID(a, id); paid.Review == payment.Unread {
		paid.Review = payment.Differs
		b.review(b.withoutEvent(a), paid, *paid.Story.V)
	}
}

func (b *Books) review(try attempt, paid *payment.Payment, story payment.Story) {
	b.storeFigures(try, paid, story, paid.Figures.V.Posted)
	b.planKey(paid)
}

// Resolve ends a payment's review: it posts the difference as typed's actor, or with a nil typed leaves it for good.
func (b *Books) Resolve(a *Arrival, id ident.Payment, typed *ledger.Entry) error {
	try, paid := b.withoutEvent(a), b.byID(a, id)
	if paid.Review != payment.Differs {
		return fault.Conflict("the payment %s has no difference to confirm", paid.PaymentID)
	}
	story := *paid.Story.V
	if typed == nil {
		paid.Review = payment.Left
		b.review(try, paid, story)
		return nil
	}
	r := &paymentChange{stored: paid, next: new(*paid)}
	r.next.Review, try.record.ID = "", paid.Event
	owner, _ := b.ownerOf(try, story, nil)
	b.settle(try, r, story, owner)
	for _, posting := range r.postings {
		posting.Entry.Actor, posting.Entry.Reason = typed.Actor, typed.Reason
	}
	b.planPayment(try, r)
	return nil
}

// Settle takes back what was posted under a key that an earlier system had settled. The first entry gets typed's link, reference and words.
func (b *Books) Settle(a *Arrival, key payment.Payment, typed ledger.Entry) error {
	try, paid := b.withoutEvent(a), b.byID(a, key.PartOf)
	story := paid.Story.V.Clone()
	if part, isPart := story.Parts[key.PaymentID]; isPart {
		part.Settled = true
		story.Parts[key.PaymentID] = part
	} else {
		story.Settled = true
	}
	r := &paymentChange{stored: paid, next: new(*paid)}
	try.record.ID = key.Event
	owner, _ := b.ownerOf(try, story, paid)
	b.settle(try, r, story, owner)
	if len(r.postings) == 0 {
		return fault.Conflict("nothing is left to take back for %s; dismiss the incident", key.PaymentID)
	}
	entry := r.postings[0].Entry
	entry.Linked, entry.Reference, entry.Reason, entry.Actor = typed.Linked, typed.Reference, typed.Reason, typed.Actor
	b.planPayment(try, r)
	return nil
}

func (b *Books) byID(a *Arrival, id ident.Payment) *payment.Payment {
	known := b.payments[a.Facts.Payment.ID]
	return known[slices.IndexFunc(known, func(paid *payment.Payment) bool { return paid.ID == id })]
}
