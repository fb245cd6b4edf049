package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
)

// comparePayment classifies a row of an export by what posting it would do.
func (b *Books) comparePayment(row *Arrival) (found Finding) {
	try, stated := b.withoutEvent(row), row.Facts.Payment
	var before takenAmounts
	if stored := cmp.Or(b.findKey(try, stated.ID, true), b.findTwin(try)); stored != nil && stored.Story.V != nil {
		story := *stored.Story.V
		before = takenBack(story)
		found.Known, found.Account, found.Namespace = true, stored.Account, stored.Namespace
		found.Amount, found.Currency = story.Paid, story.Currency
	}
	isHeld := slices.ContainsFunc(b.unapplied[event.Key{Namespace: row.Namespace, ID: stated.ID}], func(e *journal.Event) bool { return e.State == event.StateHeld })
	found.Known = found.Known || isHeld
	totals := cmp.Or(stated.Totals, &event.PaymentTotals{})

	r, v := b.decidePayment(try)
	switch {
	case v.outcome == event.Conflict:
		first := v.differences[0]
		found.Differs, found.Note, found.Detail = true, OtherPayment, fmt.Sprintf("Its %s is %s by the export, and %s here.", first.Field, first.Later, first.First)
	case v.dismissal != "":
		found.Known, found.Note = true, Note(event.StateDismissed)
	case v.outcome == event.Held && isHeld:
		found.Differs, found.Note, found.Detail = true, Note(event.StateHeld), v.detail
	case r != nil && r.next.Story.V.Settled && len(r.postings) > 0:
		found.Differs, found.Note = true, SettledEarlier
		found.Detail = "The export shows more refunded or disputed than the ledger does. The earlier system may have settled the difference."
	case r != nil && r.next.Story.V.Settled:
		found.Note = SettledEarlier
	case r == nil || r.stored == nil:
		found.Lost = true
	case len(r.postings) > 0:
		found.Lost, found.Note, found.Detail = true, Untold, r.postings[len(r.postings)-1].Entry.Described()+"."
	case r.stored.Review == payment.Differs:
		found.Differs, found.Note, found.Detail = true, OtherPayment, "It was credited with another amount before the upgrade. Review it under Payments."
	case v.outcome == event.Held:
		// It is nobody's, as finance confirmed after the upgrade.
		found.Note = Note(event.StateDismissed)
	default:
		story := *r.next.Story.V
		story.Parts, story.Totals = nil, []event.PaymentTotals{*totals}
		logged := takenBack(story)
		if !logged.refunded.Equal(before.refunded) {
			found.Detail = fmt.Sprintf("%s is refunded by the export, and %s here.", logged.refunded, before.refunded)
		} else if !stated.DisputesUntold && logged.disputed.Sign() != before.disputed.Sign() {
			found.Detail = fmt.Sprintf("%s is disputed by the export, and %s here.", logged.disputed, before.disputed)
		}
		if found.Detail != "" {
			found.Differs, found.Note = true, OtherPayment
		}
	}
	return found
}

// taxInDoubt holds a payment that is known only from an export. Assigning it also ends any doubt about its account, so the detail states both.
func taxInDoubt(other *verdict) *verdict {
	held := hold(event.InDoubt, "The export states no tax, and this may be a Checkout or an invoice that has some. "+
		"Resend its event from Stripe, or reconcile again with its Tax Amount. Assign it only if it has no tax.")
	if other != nil {
		held.detail += " " + other.detail
	}
	return &held
}
