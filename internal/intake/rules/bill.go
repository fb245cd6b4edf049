package rules

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// chargeOf asks the provider again where the event had to guess its channel, and guessed wrong.
func (b *Books) chargeOf(try attempt, channel event.Channel) event.Charge {
	stated := try.facts.Message
	if stated.ChannelAssumed && channel != "" && channel != stated.Channel {
		return b.known.Sources[try.Delivery.Source].Messaging.ChargeOf(channel, stated.Status)
	}
	return stated.Charge
}

// bill decides the money of a message that has none decided yet.
func (b *Books) bill(try attempt, message *inbox.Message, owner account.Account) verdict {
	charge := b.chargeOf(try, message.Channel)
	if charge == event.ChargeNone && message.Billing == inbox.AwaitingTerms {
		charge = event.ChargeOnTerms
	}
	switch {
	case b.settledEarlier(message.MessageID, try.Namespace, message.Namespace), b.settledEarlier(try.facts.Message.Alias, try.Namespace, message.Namespace):
		message.Billing = inbox.Settled
	case charge == event.ChargeNone:
	case charge == event.ChargeOnTerms && message.Terms.V == nil && try.reservation == nil:
		message.Billing = inbox.AwaitingTerms
	default:
		return b.debit(try, message, owner, Debit{Billed: *try.facts, Source: b.known.Sources[try.Delivery.Source]}, charge)
	}
	return verdict{outcome: event.Accepted}
}

// debit prices the message by the event that is billed, and posts its one debit unless that comes to nothing.
func (b *Books) debit(try attempt, message *inbox.Message, owner account.Account, debit Debit, charge event.Charge) verdict {
	debit.Currency = owner.Currency
	due, missing := debit.price(b.Card, message)
	if try.reservation != nil {
		due, missing = b.quoted(debit, try.reservation, message)
	}
	if missing != "" && charge != event.ChargeIfRated {
		return b.unrated(try, message, owner, missing)
	}
	if !try.Agreed.allows(owner.ID, due.amount) {
		return verdict{skipped: true}
	}
	accepted := verdict{outcome: event.Accepted}
	if message.Billing != inbox.Free || due.amount.Sign() > 0 {
		message.Billing, message.Price, message.Event = inbox.Free, &due.amount, try.record.ID
	}
	if due.amount.Sign() > 0 {
		accepted.posted = b.post(try, owner, due.amount.Neg(), ledger.Entry{Kind: ledger.Debit, Message: message.ID, Pricing: due.how})
		message.Billing, message.Entry = inbox.Debited, accepted.posted.Entry
		debit.Entry, debit.PaidFor = *b.changes.Entries[len(b.changes.Entries)-1], due.how
	}
	b.Debits[message.ID] = debit
	return accepted
}

// settledEarlier looks in the event's namespace, and in the one that the message is filed under.
func (b *Books) settledEarlier(messageID string, told, filed event.Namespace) bool {
	return b.settled[Settled{messageID, told, messageSubject}] || b.settled[Settled{messageID, filed, messageSubject}]
}

func corridorOf(message *inbox.Message) string {
	corridor := string(message.Direction) + " " + string(message.Channel)
	if category := message.Category(); category != "" {
		corridor += " (" + category + ")"
	}
	return corridor
}

func (b *Books) unrated(try attempt, message *inbox.Message, owner account.Account, missing event.Reason) verdict {
	corridor, rate := corridorOf(message), journal.OfRate(usageOf(message, owner.Currency, message.OccurredAt), try.Delivery.Source)
	if by := b.known.Sources[try.Delivery.Source].Pricing; statesPrice(by, try.facts, try.facts.Currency) && !statesPrice(by, try.facts, owner.Currency) {
		return hold(event.CurrencyMismatch, "The event's amount is in %s, the account %s is in %s, and no %[3]s rate covers %[4]s for %[5]s.",
			try.facts.Currency, owner.ID, owner.Currency, corridor, message.Outside).lacking(rate)
	}
	return hold(missing, "No rate in %s, the currency of account %s, covers %s for %s.", owner.Currency, owner.ID, corridor, message.Outside).lacking(rate)
}

// amounts sorts what an event states into the account's price and our cost. Either may be nil.
func amounts(by event.Pricing, facts *event.Facts, currency money.Currency) (price, cost *money.Amount, costCurrency money.Currency) {
	if statesPrice(by, facts, currency) {
		price = facts.Amount
	} else if facts.Cost == nil && !facts.Charged {
		return nil, facts.Amount, cmp.Or(facts.Currency, currency)
	}
	return price, facts.Cost, cmp.Or(facts.CostCurrency, currency)
}

// noteAmounts records amounts that move no money: our cost, or an amount that differs
// from the stored one, for finance to see. Only a first cost counts as news.
func (b *Books) noteAmounts(try attempt, message *inbox.Message, owner account.Account) (news bool) {
	price, cost, currency := amounts(b.known.Sources[try.Delivery.Source].Pricing, try.facts, owner.Currency)
	switch {
	case cost == nil:
	case message.Cost == nil:
		message.Cost, message.CostCurrency, news = cost, currency, true
	case !message.Cost.Equal(*cost):
		message.OtherAmount = cost
	}
	if price != nil && message.Price != nil && !message.Price.Equal(*price) {
		message.OtherAmount = price
	}
	return news
}
