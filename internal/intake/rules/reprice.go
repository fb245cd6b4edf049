package rules

import (
	"slices"
	"strconv"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// What a later event does to a message that is priced already.

// changesPrice reports whether what was learned can change what a priced message costs.
func (b *Books) changesPrice(a *Arrival, was, now *inbox.Message) bool {
	if was.Billing != inbox.Debited && was.Billing != inbox.Free {
		return false
	}
	from := b.known.Sources[a.Delivery.Source].Messaging
	counted := now.Channel.BySegment() && (was.Segments != now.Segments || (now.Segments == 0 && was.Text != now.Text))
	return (was.Billing == inbox.Debited && counted) || was.Channel != now.Channel || was.Category() != now.Category() ||
		was.Free() != now.Free() || sentEarlier(was, now) || billable(from, was) != billable(from, now) || was.Reservation != now.Reservation
}

func sentEarlier(was, now *inbox.Message) bool {
	return now.SentAt != nil && (was.SentAt == nil || now.SentAt.Before(*was.SentAt))
}

// billable reports whether any status that was heard bills on the message's channel.
func billable(from provider.Messaging, message *inbox.Message) bool {
	return slices.ContainsFunc(message.Statuses.V, func(status event.Status) bool { return from.ChargeOf(message.Channel, status) != event.ChargeNone })
}

// NeedDebits returns the priced messages whose price an arrival may change. For most there are none.
func (b *Books) NeedDebits(a *Arrival) (messages []ident.Message) {
	stated, r := b.aboutMessage(a)
	if stated == nil {
		return nil
	}
	facts := a.Facts
	if keyed := b.events[a.key()]; keyed != nil {
		if facts = keyed.Facts.V; keyed.State != event.StateHeld || facts.Message == nil {
			return nil
		}
		stated = facts.Message
		r, _ = b.claimed(a.Namespace, stated)
	}
	for _, filed := range b.filedUnder(stated) {
		next := *filed
		if facts != nil {
			learn(&next, facts)
		}
		if attachReservation(&next, r); b.changesPrice(a, filed, &next) {
			messages = append(messages, filed.ID)
		}
	}
	return messages
}

// billAgain posts the difference that a count, a channel, terms or a time make, where the first price had to do without them.
func (b *Books) billAgain(try attempt, was, message *inbox.Message, owner account.Account) verdict {
	debit, loaded := b.Debits[message.ID]
	if !loaded {
		panic("the debit of message " + message.ID.String() + " was not loaded")
	}
	debit.Currency = owner.Currency
	if try.reservation != nil {
		return b.billAsQuoted(try, was, message, owner, debit)
	}
	// A log's count holds here only once finance has corrected by it, and only on its channel.
	if debit.LoggedSegments != debit.PaidFor.Segments || was.Channel != message.Channel {
		debit.LoggedSegments = 0
	}
	accepted := verdict{outcome: event.Accepted}
	// Unless the event picks another rate, the message keeps its own, whatever the card has become since.
	due, missing, otherRate := debit.reprice(b.Card, was, message)
	needsRate := missing != "" && (was.Channel != message.Channel || debit.waived(was))
	if message.Billing == inbox.Free {
		// An inbound message may be free for want of a rate. An outbound one had a rate, and needs one again.
		if otherRate || (needsRate && message.Direction == event.Outbound) {
			return b.debit(try, message, owner, debit, event.ChargeDue)
		}
		return accepted
	}

	correction, _ := CorrectCount(debit, *message)
	switch {
	case debit.Refunded(), debit.PaidFor.Rate == nil && !debit.waived(message):
	case needsRate:
		return b.unrated(try, message, owner, missing)
	case otherRate:
		if correction, _ = debit.correctTo(due, ""); correction == nil && due.how.Rate != nil {
			message.Repriced.V = &due.how
			b.Debits[message.ID] = debit.Repriced(&due.how)
		}
	}
	if correction == nil {
		return accepted
	}
	correction.Reason = "A later event stated " + learned(was, message, debit.PaidFor, correction.Pricing) + "."
	return b.correct(try, owner, debit, correction)
}

func (b *Books) correct(try attempt, owner account.Account, debit Debit, correction *ledger.Entry) verdict {
	if !try.Agreed.allows(owner.ID, correction.Amount.Neg()) {
		return verdict{skipped: true}
	}
	debit.Corrected, debit.PaidFor = debit.Corrected.Add(correction.Amount), correction.Pricing
	b.Debits[debit.Message] = debit
	return verdict{outcome: event.Accepted, posted: b.post(try, owner, correction.Amount, *correction)}
}

func learned(was, now *inbox.Message, paidFor, due ledger.Pricing) string {
	switch {
	case now.Free():
		return "that the message is free"
	case was.Free():
		return "that the message is billable"
	case was.Channel != now.Channel:
		return "the channel " + string(now.Channel)
	case was.Category() != now.Category():
		return "the category " + now.Category()
	case paidFor.Segments != due.Segments:
		return "a segment count of " + strconv.Itoa(due.Segments)
	case sentEarlier(was, now) && paidFor.Rate != nil && paidFor.Rate.Sign() > 0:
		return "that the message was sent at " + now.SentAt.UTC().Format(time.DateTime) + " UTC"
	}
	return "that the message was " + string(now.Status)
}
