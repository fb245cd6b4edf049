package rules

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

var entryKinds = map[event.PaymentKind]ledger.Kind{
	event.PaymentSucceeded:  ledger.TopUp,
	event.PaymentReversed:   ledger.Reversal,
	event.PaymentReinstated: ledger.Adjustment,
}

// applyPayment looks the payment key up first, and uses it up only once the account is certain.
func (b *Books) applyPayment(try attempt) verdict {
	stated := try.facts.Payment
	if known := b.findPayment(try, stated.ID, true); known != nil {
		return b.repeatPayment(try, known)
	}

	// A reversal undoes a top-up, a reinstatement undoes a reversal, and each takes that one's account.
	undoneID := cmp.Or(stated.Reversal, stated.TopUp)
	undone := b.findPayment(try, undoneID, false)
	var payer ident.Account
	switch {
	case stated.Kind == event.PaymentSucceeded:
		payer = cmp.Or(try.named, b.known.Payers[stated.Payer])
	case undone != nil:
		payer = undone.Account
	case b.settled[Settled{undoneID, try.Namespace, "payment"}]:
		if payer = try.named; payer == "" {
			return hold(event.UnknownPayment, "The earlier system settled the payment %s, so its account is not known. Assign this event to it.", undoneID)
		}
	default:
		waiting := hold(event.UnknownPayment, "The payment %s that this concerns has not arrived.", undoneID)
		waiting.waitsFor = undoneID
		return waiting
	}

	for _, twin := range b.payments[stated.ID] {
		if twin.Amount.Equal(*try.facts.Amount) && (twin.Account == payer || (payer == "" && twin.Namespace.Sandbox() == "")) {
			return b.repeatPayment(try, twin)
		}
	}
	return b.postPayment(try, payer, undone)
}

// findPayment prefers the event's own namespace. What a reversal undoes may have come through another.
func (b *Books) findPayment(try attempt, id string, ownNamespaceOnly bool) *payment.Payment {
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

func (b *Books) repeatPayment(try attempt, known *payment.Payment) verdict {
	var differences event.Differences
	differences.Compare("direction", string(known.Kind), string(try.facts.Payment.Kind))
	if try.named != "" && known.Kind == event.PaymentSucceeded {
		differences.Compare("account", known.Account.String(), try.named.String())
	}
	differences.Compare("amount", known.Amount.String(), try.facts.Amount.String())
	differences.Compare("currency", string(b.accounts[known.Account].Currency), string(try.facts.Currency))
	if len(differences) > 0 {
		return conflict(event.PaymentDiffers, "payment", known.Event, differences)
	}
	try.record.Payment, b.adopted[Adoption{try.Namespace, known.ID.String()}] = known.ID, true
	return verdict{outcome: event.Duplicate, signal: event.SignalMessageID}
}

func (b *Books) postPayment(try attempt, payer ident.Account, undone *payment.Payment) verdict {
	stated := try.facts.Payment
	owner, ok := b.accountFor(try, payer)
	switch {
	case payer == "" && stated.Payer != "":
		return hold(event.UnknownAccount, "The payment names no account, and its customer %s is mapped to none.", stated.Payer)
	case payer == "":
		return hold(event.UnknownAccount, "The payment names no account.")
	case !ok:
		return hold(event.UnknownAccount, "There is no account %q.", payer)
	case owner.Currency != try.facts.Currency:
		return hold(event.CurrencyMismatch, "The payment is in %s, and the account %s is in %s.", try.facts.Currency, owner.ID, owner.Currency)
	}

	moved := *try.facts.Amount
	entry := ledger.Entry{Kind: entryKinds[stated.Kind], Payment: try.NewPayment}
	if undone != nil {
		moved, entry.Linked = moved.Min(undone.Remaining), undone.Entry
		b.changeRemaining(undone, moved.Neg())
	}
	if stated.Kind == event.PaymentReinstated {
		entry.Reason = "Disputed funds reinstated"
		if topUp := b.findPayment(try, stated.TopUp, false); topUp != nil && undone != nil {
			b.changeRemaining(topUp, moved.Min(topUp.Amount.Sub(topUp.Remaining)))
		}
	}
	keyed := &payment.Payment{
		ID: try.NewPayment, Namespace: try.Namespace, PaymentID: stated.ID, Source: try.record.Source, Kind: stated.Kind,
		Account: owner.ID, Amount: *try.facts.Amount, Remaining: moved, Event: try.record.ID,
	}
	v := verdict{outcome: event.Accepted}
	if moved.Sign() > 0 && !b.settled[Settled{stated.ID, try.Namespace, "payment"}] {
		if stated.Kind == event.PaymentReversed {
			moved = moved.Neg()
		}
		v.posted = b.post(try, owner, moved, entry)
		keyed.Entry = v.posted.Entry
	}
	try.record.Payment = keyed.ID
	b.payments[stated.ID] = append(b.payments[stated.ID], keyed)
	b.changes.Journal.Subjects = append(b.changes.Journal.Subjects, stated.ID)
	b.planPayment(keyed)
	return v
}

func (b *Books) changeRemaining(of *payment.Payment, by money.Amount) {
	of.Remaining = of.Remaining.Add(by)
	b.planPayment(of)
}

func (b *Books) planPayment(changed *payment.Payment) {
	if b.plans(changed.ID.String()) {
		b.changes.Payments = append(b.changes.Payments, changed)
	}
}
