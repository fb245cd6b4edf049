package rules

import (
	"cmp"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/segment"
)

// price is what a message costs its account, and how it came to that.
type price struct {
	amount money.Amount
	how    ledger.Pricing
}

// Segments is the stated count, else counted from the text, else 1 and assumed.
// Only SMS is split into segments: a long WhatsApp text is still one message.
func Segments(message *inbox.Message) (count int, assumed bool) {
	switch {
	case message.Segments > 0:
		return message.Segments, false
	case message.Channel != event.SMS:
		return 1, false
	case message.Text != "":
		return segment.Count(message.Text), false
	default:
		return 1, true
	}
}

// SegmentsToKeep is the count that a message needs stored once its text is erased, for the event that may still bill it. It is 0 for most.
func SegmentsToKeep(message inbox.Message) int {
	count, guessed := Segments(&message)
	message.Text = ""
	if _, wouldGuess := Segments(&message); guessed || !wouldGuess || message.Billing.Priced() {
		return 0
	}
	return count
}

// priceByCard is segments × the rate at a time. Without a rate, the reason says why.
func priceByCard(card rates.Card, message *inbox.Message, currency money.Currency, at time.Time) (price, event.Reason) {
	rate, missing := card.Find(rates.Usage{
		Account: message.Account, Currency: currency, Direction: message.Direction, Channel: message.Channel,
		Outside: message.Outside, Category: message.Category(), At: at,
	})
	how := ledger.Pricing{Rate: &rate.Price, RatePrefix: rate.Prefix}
	how.Segments, how.SegmentsAssumed = Segments(message)
	return price{rate.Price.Times(how.Segments), how}, missing
}

// NeedRates returns the outside addresses by which the card may have to price an arrival.
func (b *Books) NeedRates(a *Arrival) []address.Address {
	if a.Facts == nil || a.Facts.Message == nil {
		return nil
	}
	payer := b.accounts[NamedAccount(a.Namespace, nil, a.Facts)]
	if !a.Retries && (b.events[a.key()] != nil || statesPrice(b.known.Sources[a.Delivery.Source], a.Facts, payer)) {
		return nil
	}
	_, outside := a.Facts.Message.Addresses()
	addresses := []address.Address{outside}
	for _, filed := range b.messages[a.Facts.Message.ID] {
		addresses = append(addresses, filed.Outside)
	}
	return addresses
}

// bill decides the money of a message that has none decided yet.
func (b *Books) bill(try attempt, message *inbox.Message, owner account.Account) verdict {
	accepted := verdict{outcome: event.Accepted}
	charge, terms := try.facts.Message.Charge, message.Terms.V
	if message.Billing == inbox.AwaitingTerms {
		charge = event.ChargeOnTerms
	}
	switch {
	case b.settledEarlier(message.MessageID, try.Namespace, message.Namespace):
		message.Billing = inbox.Settled
		return accepted
	case charge == event.ChargeNone:
		return accepted
	case charge == event.ChargeOnTerms && terms == nil:
		message.Billing = inbox.AwaitingTerms
		return accepted
	}

	var due price
	switch {
	case terms != nil && terms.Free:
	case statesPrice(b.known.Sources[try.Delivery.Source], try.facts, owner):
		// The count plays no part in the price, so it is never marked as assumed, for finance to correct.
		due.amount = *try.facts.Amount
		due.how.Segments, _ = Segments(message)
	default:
		var missing event.Reason
		if due, missing = priceByCard(b.Card, message, owner.Currency, try.facts.OccurredAt); missing != "" && charge != event.ChargeIfRated {
			return b.unrated(try, message, owner, missing)
		}
	}
	if !try.Agreed.allows(owner.ID, due.amount) {
		return verdict{passedOver: true}
	}

	message.Billing, message.Price, message.Event = inbox.Free, &due.amount, try.record.ID
	if due.amount.Sign() > 0 {
		accepted.posted = b.post(try, owner, due.amount.Neg(), ledger.Entry{Kind: ledger.Debit, Message: message.ID, Pricing: due.how})
		message.Billing, message.Entry = inbox.Debited, accepted.posted.Entry
	}
	return accepted
}

// settledEarlier looks in the event's namespace, and in the one that the message is filed under.
func (b *Books) settledEarlier(messageID string, told, filed event.Namespace) bool {
	return b.settled[Settled{messageID, told, "message"}] || b.settled[Settled{messageID, filed, "message"}]
}

// statesPrice reports whether the event's own amount is what this account pays.
func statesPrice(from Source, facts *event.Facts, owner account.Account) bool {
	return from.Pricing == event.PricingEvent && facts.Amount != nil && (facts.Currency == "" || facts.Currency == owner.Currency)
}

func (b *Books) unrated(try attempt, message *inbox.Message, owner account.Account, missing event.Reason) verdict {
	corridor := string(message.Direction) + " " + string(message.Channel)
	if category := message.Category(); category != "" {
		corridor += " (" + category + ")"
	}
	if b.known.Sources[try.Delivery.Source].Pricing == event.PricingEvent && try.facts.Amount != nil {
		return hold(event.CurrencyMismatch, "The event's amount is in %s, the account %s is in %s, and no %[3]s rate covers %[4]s for %[5]s.",
			try.facts.Currency, owner.ID, owner.Currency, corridor, message.Outside)
	}
	return hold(missing, "No rate in %s, the currency of account %s, covers %s for %s.", owner.Currency, owner.ID, corridor, message.Outside)
}

// noteAmount keeps a stated amount that moved no money: as our cost, or as one that
// differs from what stands, for finance to see. Only a first cost is news.
func (b *Books) noteAmount(try attempt, message *inbox.Message, owner account.Account) (news bool) {
	from, stated := b.known.Sources[try.Delivery.Source], try.facts.Amount
	standing := message.Price
	switch {
	case stated == nil:
		return false
	case statesPrice(from, try.facts, owner):
	case message.Cost == nil:
		message.Cost, message.CostCurrency = stated, cmp.Or(try.facts.Currency, owner.Currency)
		return true
	default:
		standing = message.Cost
	}
	if standing != nil && !standing.Equal(*stated) {
		message.OtherAmount = stated
	}
	return false
}
