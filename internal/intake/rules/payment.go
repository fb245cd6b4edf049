package rules

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// applyPayment adds the event to its payment's story, and posts what that changes of the worth.
func (b *Books) applyPayment(try attempt) verdict {
	if !b.resolveInvoice(&try) {
		return hold(event.UnknownPayment, "No invoice_payment.paid has named a payment for all of the invoice %s. If it was paid in parts or outside Stripe, dismiss this.", try.facts.Payment.ID)
	}
	b.linkInvoice(try)
	change, v := b.decidePayment(try)
	v.waitsFor = cmp.Or(v.waitsFor, try.facts.Payment.ID)
	if change == nil {
		return v
	}
	if agreed := try.Agreed; agreed != nil {
		moved := cmp.Or(change.moved(), &Posted{})
		if (v.outcome == event.Held && !agreed.Held) || !agreed.allows(moved.Account, moved.Amount.Neg()) {
			return verdict{skipped: true}
		}
	}
	v.posted = b.planPayment(try, change)
	if v.outcome != event.Held {
		try.record.Payment = change.key().ID
	}
	return v
}

// paymentChange is what an event would make of its payment. Nothing is changed until planPayment.
type paymentChange struct {
	// stored is nil for a payment that is new, and next is the payment as it would be.
	stored, next *payment.Payment
	// part is the key of a refund, a dispute or the undoing of one.
	part *payment.Payment
	// minted is the keys that are new, the event's own last.
	minted   []*payment.Payment
	postings []payment.Posting
}

// decidePayment returns no change where the event leaves no trace on a payment. A key is used up only once its account is certain.
func (b *Books) decidePayment(try attempt) (*paymentChange, verdict) {
	stated := try.facts.Payment
	r := &paymentChange{}
	story, waiting := b.storyOf(try, r)
	if waiting != nil {
		return nil, *waiting
	}
	if differences := b.learnPayment(&story, try); len(differences) > 0 {
		return nil, r.conflict(differences)
	}
	var dismissal string
	if stated.Kind == event.PaymentSucceeded && (r.stored == nil || r.stored.Review == "") {
		dismissal = b.learnUnapplied(&story, try)
	}
	owner, unplaced := b.ownerOf(try, story, r.stored)
	if stated.MayBeTaxed && r.stored == nil && story.Tax.Sign() == 0 && !story.Settled && !try.assigned {
		unplaced = taxInDoubt(unplaced)
	}
	// Only staff undo a dismissal.
	uncredited := r.stored == nil || r.stored.Figures.V.DueTo == ""
	if dismissal != "" && (unplaced != nil || (uncredited && !try.assigned && stated.Teller != event.ToldByHand)) {
		unplaced = &verdict{outcome: event.Duplicate, signal: event.SignalMessageID, detail: "Staff have dismissed this payment.", dismissal: dismissal}
	}
	if unplaced != nil && (r.stored == nil || (uncredited && dismissal != "")) {
		return nil, *unplaced
	}
	r.mintKeys(try, owner.ID)
	b.settle(try, r, story, owner)
	switch {
	case unplaced != nil && stated.Kind == event.PaymentSucceeded:
		return r, *unplaced
	case len(r.minted) > 0 || len(r.postings) > 0:
		return r, verdict{outcome: event.Accepted}
	}
	return r, verdict{outcome: event.Duplicate, signal: event.SignalMessageID}
}

// storyOf finds the payment that the event is about, and returns a copy of its story, or why the event must wait.
func (b *Books) storyOf(try attempt, r *paymentChange) (payment.Story, *verdict) {
	stated := try.facts.Payment
	if stated.Kind == event.PaymentSucceeded {
		if r.stored = cmp.Or(b.findKey(try, stated.ID, true), b.findTwin(try)); r.stored == nil {
			return payment.Story{}, nil
		}
	} else {
		r.stored = b.findKey(try, stated.TopUp, false)
	}
	if stated.ID != stated.TopUp && stated.TopUp != "" {
		r.part = b.findKey(try, stated.ID, false)
	}
	var differences event.Differences
	switch {
	case r.stored != nil && r.stored.Kind != event.PaymentSucceeded:
		differences.Compare("direction", string(r.stored.Kind), string(event.PaymentSucceeded))
	case r.part != nil && r.part.Kind != stated.Kind:
		differences.Compare("direction", string(r.part.Kind), string(stated.Kind))
	case r.part != nil && (r.stored == nil || r.part.PartOf != r.stored.ID):
		differences.Compare("payment", r.part.PartOf.String(), stated.TopUp)
	case r.stored == nil:
		return b.settledStory(try)
	case stated.Kind != event.PaymentSucceeded && r.part == nil && r.stored.Story.V.Currency != try.facts.Currency:
		return payment.Story{}, new(hold(event.CurrencyMismatch, "This is in %s, and the payment %s is in %s.", try.facts.Currency, stated.TopUp, r.stored.Story.V.Currency))
	default:
		return r.stored.Story.V.Clone(), nil
	}
	return payment.Story{}, new(r.conflict(differences))
}

// paymentSettled reports whether an earlier system settled the payment, refund or dispute with this ID.
func (b *Books) paymentSettled(try attempt, id string) bool {
	return b.settled[Settled{id, try.Namespace, paymentSubject}]
}

// settledStory starts the story of a payment that is known only from its refund or dispute.
func (b *Books) settledStory(try attempt) (payment.Story, *verdict) {
	stated := try.facts.Payment
	waiting := hold(event.UnknownPayment, "This event is about the payment %s, which has not arrived.", stated.TopUp)
	if b.paymentSettled(try, stated.TopUp) || b.paymentSettled(try, stated.Reversal) {
		if try.named != "" {
			return payment.Story{Currency: try.facts.Currency, Account: try.named, Claim: payment.ByAssignment, Settled: true}, nil
		}
		waiting = hold(event.UnknownPayment, "The earlier system settled the payment %s, so its account is not known. Assign this event to it.", stated.TopUp)
	}
	waiting.waitsFor = stated.TopUp
	return payment.Story{}, &waiting
}

func (r *paymentChange) conflict(differences event.Differences) verdict {
	return conflict(event.PaymentDiffers, "payment", cmp.Or(r.part, r.stored).Event, differences)
}

// findKey prefers the event's own namespace. What a reversal undoes may have come through another.
func (b *Books) findKey(try attempt, id string, ownNamespaceOnly bool) *payment.Payment {
	var elsewhere *payment.Payment
	for _, known := range b.payments[id] {
		if known.Namespace == try.Namespace || b.adopted[Adoption{try.Namespace, known.ID.String()}] {
			return known
		}
		if !ownNamespaceOnly && known.Namespace.Sandbox() == try.Namespace.Sandbox() {
			elsewhere = known
		}
	}
	return elsewhere
}

// findTwin takes the same ID for the same payment, sent to two namespaces by mistake, unless its amount or a named account is another.
func (b *Books) findTwin(try attempt) *payment.Payment {
	claimed, stated := b.claimOfPayment(try), try.facts.Payment
	for _, twin := range b.payments[stated.ID] {
		if twin.Kind != event.PaymentSucceeded {
			continue
		}
		story, sameAmount := twin.Story.V, twin.Amount.Equal(*try.facts.Amount)
		unnamed := min(claimed.rank, story.Claim) <= payment.ByPayer && twin.Namespace.Sandbox() == try.Namespace.Sandbox()
		// Staff may have typed the amount without its tax.
		typed := max(stated.Teller, story.Teller) == event.ToldByHand
		if (twin.Account == claimed.account && (sameAmount || typed)) || (unnamed && sameAmount) {
			return twin
		}
	}
	return nil
}

// ownerOf returns the account that has the payment's credit, or why none does. A payment under review stays where it is.
func (b *Books) ownerOf(try attempt, story payment.Story, stored *payment.Payment) (account.Account, *verdict) {
	if stored != nil && stored.Review != "" {
		return b.accounts[stored.Account], nil
	}
	owner, exists := b.accountFor(try, story.Account)
	var unplaced verdict
	switch payer := try.facts.Payment.Payer; {
	case story.For == event.ForInvoice && story.Claim <= payment.ByPayer:
		unplaced = hold(event.UnknownAccount, "The payment is for a subscription or an invoice, and names no account. Assign it if it is a top-up, or else dismiss it.")
	case story.Account == "" && payer != "":
		unplaced = hold(event.UnknownAccount, "The payment names no account, and its customer %s is not mapped to one.", payer)
	case story.Account == "":
		unplaced = hold(event.UnknownAccount, "The payment names no account.")
	case !exists:
		unplaced = hold(event.UnknownAccount, "There is no account %q.", story.Account)
	case !paidIn(story, owner.Currency):
		unplaced = hold(event.CurrencyMismatch, "The payment is in %s, and the account %s is in %s.", story.Currency, owner.ID, owner.Currency)
	case story.Currency != owner.Currency && story.Converted.Unconfirmed && story.Claim != payment.ByAssignment:
		unplaced = hold(event.CurrencyMismatch, "The payment came to %s %s, and was held before the upgrade. Assign it to %s, or dismiss it if it was credited by hand.",
			owner.Currency, story.Converted.Paid, owner.ID)
	default:
		return owner, nil
	}
	// A reference may yet become an account's ID, and then outranks the payer.
	unplaced.lacks, unplaced.ownedBy = journal.OfAccount(try.named), journal.OfPayer(try.facts.Payment.Payer)
	if !exists && story.Account != "" {
		unplaced.lacks = journal.OfAccount(story.Account)
	}
	return account.Account{}, &unplaced
}

// key is the event's own.
func (r *paymentChange) key() *payment.Payment { return cmp.Or(r.part, r.next) }

// mintKeys sets next, and makes the keys that are new.
func (r *paymentChange) mintKeys(try attempt, owner ident.Account) {
	stated := try.facts.Payment
	mint := func(id ident.Payment, key string, kind event.PaymentKind) *payment.Payment {
		r.minted = append(r.minted, &payment.Payment{
			ID: id, Namespace: try.Namespace, PaymentID: key, Source: try.record.Source, Kind: kind,
			Account: owner, Event: try.record.ID, OccurredAt: try.facts.OccurredAt, PartOf: id,
		})
		return r.minted[len(r.minted)-1]
	}
	if r.stored == nil {
		r.next = mint(try.NewPayment, cmp.Or(stated.TopUp, stated.ID), event.PaymentSucceeded)
	} else {
		r.next = new(*r.stored)
		r.next.Event = cmp.Or(r.next.Event, try.record.ID)
	}
	if stated.Kind == event.PaymentSucceeded && try.facts.OccurredAt.Before(r.next.OccurredAt) {
		r.next.OccurredAt = try.facts.OccurredAt
	}
	if r.part == nil && stated.ID != r.next.PaymentID {
		r.part = mint(try.NewPart, stated.ID, stated.Kind)
		r.part.Account, r.part.Amount, r.part.PartOf = cmp.Or(owner, r.next.Account), *try.facts.Amount, r.next.ID
	}
}

// planPayment applies the change to the books.
func (b *Books) planPayment(try attempt, r *paymentChange) *Posted {
	if r.stored != nil {
		*r.stored = *r.next
		b.planKey(r.stored)
	}
	for _, key := range r.minted {
		b.payments[key.PaymentID] = append(b.payments[key.PaymentID], key)
		b.planKey(key)
	}
	// Waking on every try would have two held events of a payment wake each other for good.
	if len(r.minted) > 0 || len(r.postings) > 0 {
		b.changes.Journal.Subjects = append(b.changes.Journal.Subjects, r.next.PaymentID)
	}
	b.adopted[Adoption{try.Namespace, r.key().ID.String()}] = true
	for _, posting := range r.postings {
		b.changes.Entries = append(b.changes.Entries, posting.Entry)
	}
	b.changes.Payments.Postings = append(b.changes.Payments.Postings, r.postings...)
	return r.moved()
}

func (b *Books) planKey(changed *payment.Payment) {
	if b.firstChange(changed.ID.String()) {
		b.changes.Payments.Keys = append(b.changes.Payments.Keys, changed)
	}
}
