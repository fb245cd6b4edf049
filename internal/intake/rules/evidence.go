package rules

import (
	"cmp"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const day = 24 * time.Hour

// evidence is what shows a message's account: the event, the message's held events and its inbox row.
type evidence struct {
	own    address.Address
	named  ident.Account
	guests []ident.Account
	began  time.Time
	// dayOnly is set where began is only the start of the message's day.
	dayOnly      bool
	onlyReceipts bool
}

func (b *Books) gatherEvidence(try attempt, filed *inbox.Message) evidence {
	known := evidence{onlyReceipts: true}
	known.own, _ = try.facts.Message.Addresses()
	events := []*event.Facts{try.facts}
	for _, held := range b.heldBeside(try) {
		events, known.named = append(events, held.Facts.V), cmp.Or(known.named, held.Facts.V.Account)
	}
	var date time.Time
	for _, facts := range events {
		own, _ := facts.Message.Addresses()
		known.own, known.guests = cmp.Or(known.own, own), append(known.guests, facts.Message.Guests...)
		if facts.Message.DayOnly {
			date = earlier(date, facts.Began())
		} else {
			known.began, known.onlyReceipts = earlier(known.began, facts.Began()), known.onlyReceipts && b.isReceipt(try, facts.Message)
		}
	}
	if filed != nil {
		known.own, known.began, known.onlyReceipts = cmp.Or(known.own, filed.Own), earlier(known.began, filed.OccurredAt), false
	}
	// A date counts unless the time of sending is known to be within it, or before.
	if !date.IsZero() && (known.onlyReceipts || !known.began.Before(date.Add(day))) {
		known.began, known.dayOnly, known.onlyReceipts = earlier(known.began, date), true, false
	}
	return known
}

// isReceipt reports whether the event may come long after its message was sent, and lacks the time of sending.
func (b *Books) isReceipt(try attempt, stated *event.Message) bool {
	late := failure(stated.Status) || stated.Status == event.Delivered || stated.Status == event.Read
	return late && stated.BeganAt.IsZero() && b.known.Sources[try.Delivery.Source].Messaging.ReportsSending
}

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
