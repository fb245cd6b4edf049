package rules

import (
	"cmp"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Skip is why a correction leaves a debit alone.
type Skip string

// The reasons to skip.
const (
	AlreadyRight Skip = "already_right"
	Refunded     Skip = "refunded"
	// PricedByEvent was debited the amount that its event stated, in which no rate had a part.
	PricedByEvent Skip = "priced_by_event"
	Unrated       Skip = "no_rate"
)

// Skips lists every reason to skip.
var Skips = []Skip{AlreadyRight, Refunded, PricedByEvent, Unrated}

// Debit is what a priced message's price depends on. Its Standing is zero where the message was free.
type Debit struct {
	ledger.Standing
	// Billed is the event that was billed, and Source is its source as that is now.
	Billed event.Facts
	Source Source
	// LoggedSegments is the count in a reconciled log, or 0.
	LoggedSegments int
	// Reservation is the message's, if it has one. Intake bills its quote, and only finance's corrections ask the card again.
	Reservation *reservation.Reservation
}

// price is what the message costs by all that is known now. Without a rate, the reason says why.
func (d Debit) price(card rates.Card, message *inbox.Message) (price, event.Reason) {
	switch {
	case d.waived(message):
		return free(message), ""
	case d.Reservation != nil:
		return priceByCard(card, message, d.Currency, d.Reservation.CreatedAt)
	case statesPrice(d.Source.Pricing, &d.Billed, d.Currency):
		return statedPrice(&d.Billed, message), ""
	}
	return priceByCard(card, message, d.Currency, d.sentAt(message))
}

// sentAt is the time that picks the rate. A log's bare date is used unless an event gives a time within that day.
func (d Debit) sentAt(message *inbox.Message) time.Time {
	sent := d.Billed.Sent()
	if message.SentAt != nil {
		sent = earlier(sent, *message.SentAt)
	}
	switch dated := d.Billed.OccurredAt; {
	case !sent.IsZero() && sent.Before(dated.Add(day)):
		return sent
	case message.OccurredAt.After(dated):
		return message.OccurredAt
	default:
		return dated
	}
}

// Repriced applies a message's Repriced, unless a correction has moved money since.
func (d Debit) Repriced(how *ledger.Pricing) Debit {
	if how != nil && how.Rate.Times(how.Segments).Equal(d.Paid()) {
		d.PaidFor = *how
	}
	return d
}

// reprice prices the message as it is now, and reports whether its rate differs from that of the message as it was.
func (d Debit) reprice(card rates.Card, was, now *inbox.Message) (due price, missing event.Reason, otherRate bool) {
	before, lacked := d.price(card, was)
	due, missing = d.price(card, d.counted(*now))
	return due, missing, missing == "" && (lacked != "" || !before.sameRate(due))
}

// waived reports whether the message is free by its terms, or was billed as an SMS and is not billable as what it proved to be.
func (d Debit) waived(message *inbox.Message) bool {
	billed := d.Billed.Message
	mistaken := billed != nil && billed.ChannelAssumed && billed.Channel != message.Channel
	return message.Free() || (mistaken && !billable(d.Source.Messaging, message))
}

// counted gives the message its best count: a log's, else a webhook's, else its reservation's, else its text's.
func (d Debit) counted(message inbox.Message) *inbox.Message {
	if d.LoggedSegments > 0 && takesAnyCount(&message) {
		message.Segments = d.LoggedSegments
	}
	if d.Reservation != nil {
		message = *asReserved(message, d.Reservation)
	}
	if message.TextErased && !d.PaidFor.SegmentsAssumed {
		// Retention has erased the text that the debit's count came from.
		message.Segments = cmp.Or(message.Segments, d.PaidFor.Segments)
	}
	return &message
}

func (d Debit) adjustment(due price) *ledger.Entry {
	return &ledger.Entry{
		Account: d.Account, Kind: ledger.Adjustment, Amount: d.Paid().Sub(due.amount),
		Event: d.Event, Message: d.Message, Linked: d.ID, Pricing: due.how,
	}
}

// Correct returns the adjustment that brings what was paid to what is due now, or why there is none.
func Correct(debit Debit, message inbox.Message, card rates.Card) (*ledger.Entry, Skip) {
	due, missing := debit.price(card, debit.counted(message))
	return debit.correctTo(due, missing)
}

// CorrectCount is Correct for the count alone: the debit keeps its own rate.
func CorrectCount(debit Debit, message inbox.Message) (*ledger.Entry, Skip) {
	due := price{amount: debit.Paid()}
	if debit.PaidFor.Rate != nil {
		due = priceAt(debit.PaidFor, debit.counted(message))
	}
	return debit.correctTo(due, "")
}

func (d Debit) correctTo(due price, missing event.Reason) (*ledger.Entry, Skip) {
	switch {
	case d.Refunded():
		return nil, Refunded
	case missing != "":
		return nil, Unrated
	case !due.amount.Equal(d.Paid()):
		return d.adjustment(due), ""
	case due.how.Rate == nil:
		return nil, PricedByEvent
	}
	return nil, AlreadyRight
}
