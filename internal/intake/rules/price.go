package rules

import (
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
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

func (p price) sameRate(other price) bool {
	if p.how.Rate == nil || other.how.Rate == nil {
		return p.how.Rate == other.how.Rate
	}
	return p.how.Rate.Equal(*other.how.Rate)
}

// Segments is the stated count, else counted from the text, else 1 and assumed.
// A message on a channel that is not sold by the segment is one, whatever count its provider gives.
func Segments(message *inbox.Message) (count int, assumed bool) {
	switch {
	case message.Segments > 0 && message.Channel.BySegment():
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
	if _, wouldGuess := Segments(&message); guessed || !wouldGuess || message.Billing.Priced() || message.Reservation != "" {
		return 0
	}
	return count
}

// priceByCard is segments × the rate at a time. Without a rate, the reason says why.
func priceByCard(card rates.Card, message *inbox.Message, currency money.Currency, at time.Time) (price, event.Reason) {
	rate, missing := card.Find(usageOf(message, currency, at))
	return priceAt(ledger.Pricing{Rate: &rate.Price, RatePrefix: rate.Prefix, RateCountry: rate.Country}, message), missing
}

func usageOf(message *inbox.Message, currency money.Currency, at time.Time) rates.Usage {
	return rates.Usage{
		Account: message.Account, Currency: currency, Direction: message.Direction, Channel: message.Channel,
		Outside: message.Outside, Category: message.Category(), At: at,
	}
}

// priceAt is the message's segments × the rate of how.
func priceAt(how ledger.Pricing, message *inbox.Message) price {
	how.Segments, how.SegmentsAssumed = Segments(message)
	return price{how.Rate.Times(how.Segments), how}
}

func free(message *inbox.Message) price {
	return priceAt(ledger.Pricing{Rate: new(money.Amount)}, message)
}

// statedPrice is an event's own amount. The count plays no part in it, so it is never marked as assumed, for finance to correct.
func statedPrice(facts *event.Facts, message *inbox.Message) price {
	count, _ := Segments(message)
	return price{*facts.Amount, ledger.Pricing{Segments: count}}
}

// NeedRates returns the outside addresses by which the card may have to price an arrival, or a debit that it corrects.
func (b *Books) NeedRates(a *Arrival, corrects bool) []address.Address {
	if order := a.Order; order != nil && order.Ask != nil {
		return []address.Address{order.Ask.Outside}
	}
	stated, r := b.aboutMessage(a)
	if stated == nil {
		return nil
	}
	filed := b.filedUnder(stated)
	reserved := r != nil || slices.ContainsFunc(filed, func(message *inbox.Message) bool { return message.Reservation != "" })
	if a.Order == nil && !a.Retries {
		payer := b.accounts[NamedAccount(a.Namespace, nil, a.Facts)]
		if b.events[a.key()] != nil || (!corrects && !reserved && statesPrice(b.known.Sources[a.Delivery.Source].Pricing, a.Facts, payer.Currency)) {
			return nil
		}
	}
	_, outside := stated.Addresses()
	addresses := []address.Address{outside}
	if r != nil {
		addresses = append(addresses, r.Outside)
	}
	for _, message := range filed {
		addresses = append(addresses, message.Outside)
	}
	for _, contact := range b.known.Contacts {
		if contact.UserID == outside {
			addresses = append(addresses, contact.Number)
		}
	}
	return addresses
}

// aboutMessage is what an event or a link states of a message, and the reservation that it may bring. Either may be nil.
func (b *Books) aboutMessage(a *Arrival) (*event.Message, *reservation.Reservation) {
	switch {
	case a.Order != nil && a.Order.Links:
		return &event.Message{ID: a.Delivery.SubjectID}, b.reservations[a.Order.Reservation]
	case a.Facts == nil || a.Facts.Message == nil:
		return nil, nil
	}
	r, _ := b.claimed(a.Namespace, a.Facts.Message)
	return a.Facts.Message, r
}

// statesPrice reports whether the event's own amount is what an account in that currency pays.
func statesPrice(by event.Pricing, facts *event.Facts, currency money.Currency) bool {
	return facts.Amount != nil && (by == event.PricingEvent || facts.Charged) && (facts.Currency == "" || facts.Currency == currency)
}
