package rules

import (
	"cmp"
	"fmt"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// How a message meets its reservation, and what that makes of its price.

// claimed is the reservation that a platform has linked to the message, else the one that its event carries. It may be nil.
func (b *Books) claimed(namespace event.Namespace, stated *event.Message) (r *reservation.Reservation, linked bool) {
	if len(b.reservations) == 0 || stated.Status == event.Received {
		return nil, false
	}
	for _, id := range []string{stated.ID, stated.Alias} {
		if link, found := b.links[event.Key{Namespace: namespace, ID: id}]; found {
			return b.reservations[link], true
		}
	}
	return b.reservations[stated.Reservation], false
}

// followReservation gives the attempt its message's reservation, and that one's account unless the event names one.
func (b *Books) followReservation(try *attempt) {
	if len(b.reservations) == 0 {
		return
	}
	filed := b.findMessage(*try)
	r, linked := b.claimed(try.Namespace, try.facts.Message)
	switch {
	case filed != nil && filed.Reservation != "":
		own := b.reservations[filed.Reservation]
		if try.reservation = own; try.assigned {
			try.named = own.Account
		}
		// Another account's reservation contradicts the message as that account's name would.
		try.named = cmp.Or(try.named, cmp.Or(r, own).Account)
	case r == nil, b.accounts[r.Account].Sandbox != (try.Namespace.Sandbox() != ""), try.assigned && try.named != r.Account:
	case linked && filed != nil && filed.Billing.Priced() && filed.Account != r.Account:
		// Another server took the debit in the very moment of the link, which is void as a later one would have been.
	default:
		try.reservation, try.named = r, cmp.Or(try.named, r.Account)
	}
}

func againstReservation(try attempt, filed *inbox.Message) verdict {
	r := try.reservation
	v := verdict{
		outcome: event.Conflict, reason: event.MessageDiffers,
		detail: fmt.Sprintf("The event is for the account %q, and its message's reservation %s is for %q.", try.named, r.ID, r.Account),
	}
	if v.differences.Compare("account", r.Account.String(), try.named.String()); filed != nil {
		v.event = filed.Event
	}
	return v
}

// meet gives a message what its reservation says of it, and reports whether the two had not met.
// A recipient that the provider states stays: a group's message has several, and the inbox must show where one really went.
func meet(message *inbox.Message, r *reservation.Reservation) (news bool) {
	if r == nil {
		return false
	}
	if message.Reference = r.Reference; message.Reservation != "" {
		return false
	}
	message.Reservation, message.Own, message.Outside = r.ID, cmp.Or(r.Own, message.Own), cmp.Or(message.Outside, r.Outside)
	if r.Text != "" && !message.TextErased {
		message.Text, message.StandIn = r.Text, false
	}
	if message.ChannelAssumed && r.Channel != event.SMS {
		message.Channel = r.Channel
	}
	if r.Category != "" && message.Terms.V == nil {
		message.Terms.V = &event.Terms{Category: r.Category, Assumed: true}
	}
	return true
}

// quoted is the reservation's price, unless the message proved to be free.
func (d Debit) quoted(r *reservation.Reservation, message *inbox.Message) price {
	if d.waived(message) {
		return free(message)
	}
	return price{r.Amount, r.Pricing}
}

// billAsQuoted is billAgain for a message with a reservation.
func (b *Books) billAsQuoted(try attempt, was, message *inbox.Message, owner account.Account, debit Debit) verdict {
	if message.Billing == inbox.Free {
		return b.debit(try, message, owner, debit, event.ChargeDue)
	}
	correction, _ := debit.correctTo(debit.quoted(try.reservation, message), "")
	if correction == nil {
		return verdict{outcome: event.Accepted}
	}
	correction.Reason = fmt.Sprintf("The message met its reservation %s, and costs what that quoted.", try.reservation.ID)
	if was.Reservation != "" {
		correction.Reason = "A later event stated " + learned(was, message, correction.Pricing, correction.Pricing) + "."
	}
	return b.correct(try, owner, debit, correction)
}

// updateReservation settles or releases it as its message now stands, and notes for finance a message that went otherwise than it was quoted.
func (b *Books) updateReservation(r *reservation.Reservation, message *inbox.Message) {
	switch {
	case r == nil:
		return
	case message.Billing.Priced() && r.State != reservation.Settled:
		b.end(r, reservation.Settled)
		r.Message, r.SettledAt = message.ID, new(b.totals[r.Account].AsOf)
	case r.Message == "":
		b.planReservation(r)
		r.Message = message.ID
	}
	if failure(message.Status) && r.Message == message.ID {
		b.release(r, "")
	}
	if message.Billing != inbox.Debited || message.Free() {
		return
	}
	asSent, missing := priceByCard(b.Card, asReserved(*message, r), r.Currency, r.CreatedAt)
	if missing != "" {
		asSent = priceAt(r.Pricing, asReserved(*message, r))
	}
	if !asSent.amount.Equal(r.Amount) {
		message.OtherAmount = &asSent.amount
	}
}

// asReserved gives the message its reservation's count, where the provider has stated none. The row keeps the provider's alone.
func asReserved(message inbox.Message, r *reservation.Reservation) *inbox.Message {
	if message.Segments == 0 && message.Channel == r.Channel && !r.SegmentsAssumed {
		message.Segments = r.Segments
	}
	return &message
}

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
	// The link is applied as an event that tells nothing new, on behalf of the message's own.
	try.record, try.facts.Message.Status, try.facts.Message.Channel = &journal.Event{ID: filed.Event}, filed.Status, filed.Channel
	if b.applyMessage(try).posted != nil {
		b.changes.Entries[len(b.changes.Entries)-1].Actor = a.Order.Actor
	}
	return nil
}

// checkLink names no other account or reservation, as the caller's key may be for one account only.
func (b *Books) checkLink(try attempt, filed *inbox.Message) error {
	r, id := try.reservation, try.facts.Message.ID
	taken := b.links[try.messageKey()]
	another := cmp.Or(b.rulings[try.messageKey()].Account, r.Account) != r.Account
	for _, held := range b.heldBeside(try) {
		another = another || cmp.Or(NamedAccount(try.Namespace, b.holds[held.ID], held.Facts.V), r.Account) != r.Account
	}
	if filed != nil {
		taken = cmp.Or(filed.Reservation, taken)
		another = another || (filed.Account != r.Account && (filed.Billing.Priced() || !filed.AccountInferred))
	}
	switch {
	case b.accounts[r.Account].Sandbox:
		return fault.Conflict("the reservation belongs to a smoke test")
	case another:
		return fault.Conflict("the message %q belongs to another account than the reservation's", id)
	case filed != nil && filed.Direction == event.Inbound:
		return fault.Conflict("the message %q is inbound, and a reservation is for one that is sent", id)
	case taken != "" && taken != r.ID:
		return fault.Conflict("the message %q has another reservation already", id)
	}
	return nil
}
