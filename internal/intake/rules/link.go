package rules

import (
	"cmp"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// A reservation comes before its message. This much is allowed for a platform that had to catch up.
const latestReservation = time.Hour

// link makes a provider's message the reservation's: now if it is filed, and else when its first event is applied.
func (b *Books) link(a *Arrival, r *reservation.Reservation) error {
	try := attempt{Arrival: a, facts: &event.Facts{Message: &event.Message{ID: a.Delivery.SubjectID, ChannelAssumed: true}}, named: r.Account, reservation: r}
	filed := b.findMessage(try)
	if err := b.checkLink(try, filed); err != nil {
		return err
	}
	if key := try.messageKey(); b.links[key] == "" {
		b.links[key] = r.ID
		b.changes.Reservations.Links = append(b.changes.Reservations.Links, reservation.Link{
			MessageID: key.ID, Namespace: key.Namespace, Reservation: r.ID, Source: a.Delivery.Source, LinkedAt: b.planTotal(r.Account).AsOf,
		})
		b.changes.Journal.Subjects = append(b.changes.Journal.Subjects, key.ID)
	}
	if filed == nil || filed.Reservation != "" {
		return nil
	}
	// The link is applied as an event with no new facts. Any entry is attributed to the message's own event.
	try.record, try.facts.Message.Status, try.facts.Message.Channel = &journal.Event{ID: filed.Event}, filed.Status, filed.Channel
	if b.applyMessage(try).posted != nil {
		b.changes.Entries[len(b.changes.Entries)-1].Actor = a.Order.Actor
	}
	return nil
}

// checkLink names no other account, recipient or reservation, as the caller's key may be for one account only.
func (b *Books) checkLink(try attempt, filed *inbox.Message) error {
	r, id, ruling := try.reservation, try.facts.Message.ID, b.rulings[try.messageKey()]
	taken, otherAccount, otherRecipient := b.links[try.messageKey()], cmp.Or(ruling.Account, r.Account) != r.Account, false
	for _, held := range b.heldBeside(try) {
		otherAccount = otherAccount || cmp.Or(NamedAccount(try.Namespace, b.holds[held.ID], held.Facts.V), r.Account) != r.Account
		otherRecipient = otherRecipient || !sameRecipient(r.Outside, held.Facts.V.Message.To)
	}
	if filed != nil {
		taken, otherRecipient = cmp.Or(filed.Reservation, taken), otherRecipient || !sameRecipient(r.Outside, filed.Outside)
		otherAccount = otherAccount || (filed.Account != r.Account && (filed.Billing.Priced() || !filed.AccountInferred || try.Order.Within != ""))
	}
	switch {
	case b.accounts[r.Account].Sandbox && try.Namespace.Sandbox() != r.Account:
		return fault.Conflict("the reservation belongs to a smoke test")
	case otherAccount:
		return fault.Conflict("the message %q belongs to another account than the reservation's", id)
	case filed != nil && filed.Direction == event.Inbound:
		return fault.Conflict("the message %q is inbound, and a reservation is for one that is sent", id)
	case taken != "" && taken != r.ID:
		return fault.Conflict("the message %q has another reservation already", id)
	case filed != nil && filed.Reservation == r.ID:
	case ruling.Dismissal != "":
		return fault.Conflict("staff have dismissed the message %q; release the reservation", id)
	case otherRecipient && !try.Order.InGroup:
		return fault.Conflict("the message %q went to another recipient than the reservation's", id)
	case filed != nil && r.CreatedAt.Sub(filed.FiledAt) > latestReservation:
		return fault.Conflict("the message %q was filed more than an hour before the reservation was made", id)
	}
	return nil
}

// linkIsVoid reports that the message has turned out to be one for which its link would have been refused.
func (b *Books) linkIsVoid(try attempt, filed *inbox.Message, r *reservation.Reservation) bool {
	otherRecipient := !sameRecipient(r.Outside, try.facts.Message.To)
	if filed != nil {
		if filed.Billing.Priced() && filed.Account != r.Account {
			return true
		}
		otherRecipient = otherRecipient || !sameRecipient(r.Outside, filed.Outside)
	}
	// A link by any other key than the message's own is a group's, which has many recipients.
	return otherRecipient && b.links[try.messageKey()] != ""
}

// sameRecipient goes by the last digits, as providers add and drop trunk and mobile prefixes. What is no number fits any.
func sameRecipient(reserved, stated address.Address) bool {
	const significant = 6
	one, other := reserved.Digits(), stated.Digits()
	return len(one) < significant || len(other) < significant || one[len(one)-significant:] == other[len(other)-significant:]
}
