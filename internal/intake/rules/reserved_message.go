package rules

import (
	"cmp"
	"fmt"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/value/event"
)

// How a message is matched to its reservation, and what it then costs.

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
	if linked && b.linkIsVoid(*try, filed, r) {
		r = b.reservations[try.facts.Message.Reservation]
	}
	switch {
	case filed != nil && filed.Reservation != "":
		own := b.reservations[filed.Reservation]
		if try.reservation = own; try.assigned {
			try.named = own.Account
		}
		// Another account's reservation contradicts the message as that account's name would.
		try.named = cmp.Or(try.named, cmp.Or(r, own).Account)
	case r != nil && (!try.assigned || try.named == r.Account):
		if _, usable := b.accountFor(*try, r.Account); usable {
			try.reservation, try.named = r, cmp.Or(try.named, r.Account)
		}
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

// attachReservation copies the reservation's details to the message, and reports whether it was not attached before.
// A recipient that the provider states stays: a group's message has several, and the inbox must show where one really went.
func attachReservation(message *inbox.Message, r *reservation.Reservation) (news bool) {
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
// A quote of nothing holds only for what it was given for, as it leaves no debit that finance could correct.
func (b *Books) quoted(debit Debit, r *reservation.Reservation, message *inbox.Message) (price, event.Reason) {
	switch {
	case debit.waived(message):
		return free(message), ""
	case r.Amount.Sign() == 0 && !wentAsQuoted(r, message):
		return b.priceAsSent(r, message)
	}
	return share(debit.Source, r), ""
}

// share is what one message pays of its reservation: all of it, or one segment where the provider reports each apart.
func share(from Source, r *reservation.Reservation) price {
	whole := price{r.Amount, r.Pricing}
	if !from.Messaging.ByPart || r.Segments <= 1 {
		return whole
	}
	whole.how.Segments = 1
	return price{*r.Pricing.Rate, whole.how}
}

// priceAsSent is what the message would have been quoted, had its reservation described it truly. With no rate for it, that is zero.
func (b *Books) priceAsSent(r *reservation.Reservation, message *inbox.Message) (price, event.Reason) {
	counted := asReserved(*message, r)
	if wentAsQuoted(r, message) {
		return priceAt(r.Pricing, counted), ""
	}
	return priceByCard(b.Card, counted, r.Currency, r.CreatedAt)
}

// wentAsQuoted reports that the message has its reservation's rate, whatever its count.
func wentAsQuoted(r *reservation.Reservation, message *inbox.Message) bool {
	return message.Channel == r.Channel && message.Category() == r.Category && sameRecipient(r.Outside, message.Outside)
}

// billAsQuoted is billAgain for a message with a reservation.
func (b *Books) billAsQuoted(try attempt, was, message *inbox.Message, owner account.Account, debit Debit) verdict {
	r, accepted := try.reservation, verdict{outcome: event.Accepted}
	if message.Billing == inbox.Free {
		return b.debit(try, message, owner, debit, event.ChargeDue)
	}
	// Finance may have corrected the debit since, and only news of the kind that changes a quote undoes that.
	if was.Reservation != "" && debit.waived(was) == debit.waived(message) && r.Amount.Sign() > 0 {
		return accepted
	}
	correction, _ := debit.correctTo(b.quoted(debit, r, message))
	if correction == nil {
		return accepted
	}
	correction.Reason = fmt.Sprintf("The message was matched to reservation %s, and costs the quoted amount.", r.ID)
	if was.Reservation != "" {
		correction.Reason = "A later event stated " + learned(was, message, debit.PaidFor, correction.Pricing) + "."
	}
	return b.correct(try, owner, debit, correction)
}

// updateReservation settles or releases the reservation by its message's state. It flags for finance a message that differs from its quote.
func (b *Books) updateReservation(try attempt, message *inbox.Message) {
	r := try.reservation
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
		b.release(r, reservation.Asker{})
	}
	if message.Billing != inbox.Debited || message.Free() || r.Amount.Sign() == 0 {
		return
	}
	if asSent, _ := b.priceAsSent(r, message); !asSent.amount.Equal(share(b.known.Sources[try.Delivery.Source], r).amount) {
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
