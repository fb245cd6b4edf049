package rules

import (
	"cmp"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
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

// Debit is a debit with what its price depends on.
type Debit struct {
	ledger.Standing
	Filed inbox.Message
	// BilledAt is the time of the event that was billed, which picked the rate.
	BilledAt time.Time
	// LoggedSegments is the count in a reconciled log, or 0.
	LoggedSegments int
}

// Correct returns the adjustment that brings what was paid to what the card asks, or why there is none.
// The count is a log's, else a webhook's, else from the text.
func Correct(debit Debit, card rates.Card) (*ledger.Entry, Skip) {
	message := debit.Filed
	message.Segments = cmp.Or(debit.LoggedSegments, message.Segments)
	if !debit.SegmentsAssumed {
		// Retention may have erased the text that the debit's count came from.
		message.Segments = cmp.Or(message.Segments, debit.Segments)
	}
	due, missing := priceByCard(card, &message, debit.Currency, debit.BilledAt)
	switch {
	case debit.Refunded():
		return nil, Refunded
	case debit.Rate == nil:
		return nil, PricedByEvent
	case missing != "":
		return nil, Unrated
	case due.amount.Equal(debit.Paid()):
		return nil, AlreadyRight
	}
	return &ledger.Entry{
		Account: debit.Account, Kind: ledger.Adjustment, Amount: debit.Paid().Sub(due.amount),
		Event: debit.Event, Message: debit.Message, Linked: debit.ID, Pricing: due.how,
	}, ""
}
