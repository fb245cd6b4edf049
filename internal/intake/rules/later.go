package rules

import (
	"strconv"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// What a later event does to a message that is priced already.

// changesRate reports whether what was learned can give the message another rate.
func changesRate(was, now *inbox.Message) bool {
	return was.Channel != now.Channel || was.Category() != now.Category() || was.Free() != now.Free()
}

// changesPrice reports whether what was learned can change what a priced message costs.
func changesPrice(was, now *inbox.Message) bool {
	counted := now.Channel.BySegment() && (was.Segments != now.Segments || (now.Segments == 0 && was.Text != now.Text))
	return (was.Billing == inbox.Debited && counted) || (was.Billing.Priced() && was.Billing != inbox.Settled && changesRate(was, now))
}

// NeedDebits returns the priced messages whose price an arrival may change. For most there are none.
func (b *Books) NeedDebits(a *Arrival) (messages []ident.Message) {
	if a.Facts == nil || a.Facts.Message == nil {
		return nil
	}
	facts := a.Facts
	if keyed := b.events[a.key()]; keyed != nil {
		if facts = keyed.Facts.V; keyed.State != event.StateHeld || facts.Message == nil {
			return nil
		}
	}
	for _, filed := range b.messages[facts.Message.ID] {
		next := *filed
		if learn(&next, facts.Message); changesPrice(filed, &next) {
			messages = append(messages, filed.ID)
		}
	}
	return messages
}

// billAgain posts the difference that a count, a channel or terms make, where the first price had to do without them.
func (b *Books) billAgain(try attempt, was, message *inbox.Message, owner account.Account) verdict {
	debit, loaded := b.Debits[message.ID]
	if !loaded {
		panic("the debit of message " + message.ID.String() + " was not loaded")
	}
	if message.Billing == inbox.Free {
		// An inbound message may be free for want of a rate. An outbound one had a rate, and needs one again.
		if message.Direction == event.Inbound {
			return b.debit(try, message, owner, debit, event.ChargeIfRated)
		}
		return b.debit(try, message, owner, debit, event.ChargeDue)
	}

	correction, _ := CorrectCount(debit, *message)
	if changesRate(was, message) && (debit.PaidFor.Rate != nil || message.Free()) && !debit.Refunded() {
		due, missing := debit.price(b.Card, debit.counted(*message))
		if missing != "" {
			return b.unrated(try, message, owner, missing)
		}
		correction, _ = debit.correctTo(due, "")
	}
	accepted := verdict{outcome: event.Accepted}
	if correction == nil {
		return accepted
	}
	if !try.Agreed.allows(owner.ID, correction.Amount.Neg()) {
		return verdict{passedOver: true}
	}
	correction.Reason = "A later event stated " + learned(was, message, correction.Segments) + "."
	accepted.posted = b.post(try, owner, correction.Amount, *correction)
	debit.Corrected, debit.PaidFor = debit.Corrected.Add(correction.Amount), correction.Pricing
	b.Debits[message.ID] = debit
	return accepted
}

func learned(was, now *inbox.Message, segments int) string {
	switch {
	case now.Free():
		return "that the message is free"
	case was.Channel != now.Channel:
		return "the channel " + string(now.Channel)
	case was.Category() != now.Category():
		return "the category " + now.Category()
	}
	return "a segment count of " + strconv.Itoa(segments)
}
