package rules

import (
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Refusal is why a message may not be sent.
type Refusal string

// The refusals, in order of precedence.
const (
	Suspended         Refusal = "suspended"
	NoRate            Refusal = "no_rate"
	InsufficientFunds Refusal = "insufficient_funds"
)

// Quote is what a message would cost, and whether its account may send it.
type Quote struct {
	// Amount is nil where no rate covers the message.
	Amount   *money.Amount
	Currency money.Currency
	Segments int
	// Refusal is empty where it may.
	Refusal Refusal

	price price
}

// QuoteFor prices a message as its debit would be at that time. The owner's balance and Reserved must be the present ones.
func QuoteFor(card rates.Card, owner account.Account, ask reservation.Ask, at time.Time) Quote {
	due, missing := priceByCard(card, asked(ask), owner.Currency, at)
	quote := Quote{Currency: owner.Currency, Segments: due.how.Segments, price: due}
	if missing == "" {
		quote.Amount = &due.amount
	}
	switch {
	case owner.Suspended:
		quote.Refusal = Suspended
	case missing != "":
		quote.Refusal = NoRate
	case owner.Available().Cmp(due.amount) < 0:
		quote.Refusal = InsufficientFunds
	}
	return quote
}

// asked is the inbox row that the message would have.
func asked(ask reservation.Ask) *inbox.Message {
	message := &inbox.Message{Account: ask.Account, Direction: event.Outbound, Channel: ask.Channel, Outside: ask.Outside, Text: ask.Text}
	if message.Terms.V = (&event.Terms{Category: ask.Category}); takesAnyCount(message) {
		message.Segments = ask.Segments
	}
	return message
}

func (q Quote) refuse(owner account.Account, ask reservation.Ask) error {
	refused := &fault.Error{Kind: fault.KindUnfunded, Reason: string(q.Refusal)}
	switch q.Refusal {
	case Suspended:
		refused.Message = fmt.Sprintf("the account %s is suspended", owner.ID)
	case NoRate:
		refused.Kind = fault.KindInvalid
		refused.Message = fmt.Sprintf("no rate in %s, the currency of account %s, covers %s for %s", owner.Currency, owner.ID, corridorOf(asked(ask)), ask.Outside)
	default:
		refused.Message = fmt.Sprintf("the message costs %s %s, and the account %s has %[1]s %[4]s available", q.Currency, q.Amount, owner.ID, owner.Available())
	}
	return refused
}
