package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

type sample = provider.Sample

// lateAccount is opened halfway, so its earlier events are held and then released among the faults.
const lateAccount ident.Account = "late"

// shortAccount sends nothing. It is asked for twice as many reservations as it has funds for.
const shortAccount ident.Account = "short"

const eventsPerShortAsk = 20

// segments is what the rate card asks for that many.
func segments(count int) money.Amount { return money.FromMinor(int64(count), 3) }

var (
	accounts = []ident.Account{"busy", "second", "third", "fourth", "fifth"}
	// Half of the traffic is one account's.
	accountShares = append(slices.Repeat(accounts, 4), append(slices.Repeat(accounts[:1], 12), lateAccount)...)
)

// lifecycle is the events of a message, and what they must come to in any order.
type lifecycle struct {
	statuses []event.Status
	final    event.Status
	billed   bool
}

var lifecycles = []lifecycle{
	{[]event.Status{event.Queued, event.Sent, event.Delivered}, event.Delivered, true},
	{[]event.Status{event.Sent, event.Delivered, event.Read}, event.Read, true},
	{[]event.Status{event.Sent, event.Sent, event.Undelivered}, event.Undelivered, true},
	{[]event.Status{event.Queued, event.Failed}, event.Failed, false},
	{[]event.Status{event.Received, event.Received}, event.Received, true},
	{[]event.Status{event.Received}, event.Received, true},
}

// traffic is the events to send, with the sender's own record of what they add up to.
type traffic struct {
	events   []*sample
	balances map[ident.Account]money.Amount
	// By the provider's ID: each message's last status, and the entry of each message or payment that has one.
	statuses, entries map[string]string
	// By reference, which is a message's ID or, for the short account, an event's: what is reserved, and how a message's must end.
	bookings map[string]booking
	ends     map[string]string
}

// shortFunds is how many reservations the short account can have.
func (t *traffic) shortFunds() int { return len(t.events) / eventsPerShortAsk / 2 }

func newTraffic(random *rand.Rand, count int) *traffic {
	t := &traffic{
		balances: map[ident.Account]money.Amount{}, statuses: map[string]string{}, entries: map[string]string{},
		bookings: map[string]booking{}, ends: map[string]string{},
	}
	for subject := 0; len(t.events) < count; subject++ {
		base := sample{Account: accountShares[random.IntN(len(accountShares))], Currency: "USD", OccurredAt: time.Now()}
		chosen := lifecycles[random.IntN(len(lifecycles))]
		if random.IntN(20) == 0 || len(chosen.statuses) > count-len(t.events) {
			base.SubjectID, base.Amount = fmt.Sprint("p", subject), new(money.FromMinor(1+random.Int64N(5000), 2))
			t.post(base, *base.Amount)
			for range min(1+random.IntN(2), count-len(t.events)) {
				t.add(base, "payment.succeeded")
			}
			continue
		}
		base.SubjectID, base.Amount = fmt.Sprint("m", subject), new(money.FromMinor(1+random.Int64N(900), 4))
		base.From, base.To, base.Text = "+12025550100", address.Address(fmt.Sprintf("+141555501%02d", random.IntN(100))), "Hello"
		if chosen.final == event.Received {
			base.From, base.To = base.To, base.From
		}
		for _, status := range chosen.statuses {
			t.add(base, event.Type("message."+status))
		}
		price := *base.Amount
		if chosen.final != event.Received && base.Account != lateAccount && random.IntN(3) == 0 {
			price = t.book(base, booking{base.Account, base.To, 1 + random.IntN(9), random.IntN(2) == 0}, chosen.billed)
		}
		if t.statuses[base.SubjectID] = string(chosen.final); chosen.billed {
			t.post(base, price.Neg())
		}
	}
	return t
}

// book returns the quote, which is the price whatever amount the message's events state.
func (t *traffic) book(of sample, booked booking, billed bool) money.Amount {
	t.bookings[of.SubjectID], t.ends[of.SubjectID] = booked, string(reservation.Released)
	if billed {
		t.ends[of.SubjectID] = string(reservation.Settled)
	}
	return segments(booked.segments)
}

func (t *traffic) add(base sample, kind event.Type) {
	base.EventID, base.Type = fmt.Sprint("e", len(t.events)), kind
	if t.events = append(t.events, &base); len(t.events)%eventsPerShortAsk == 0 {
		t.bookings[base.EventID] = booking{account: shortAccount, to: "+14155550100", segments: 1}
	}
}

func (t *traffic) post(of sample, amount money.Amount) {
	t.balances[of.Account] = t.balances[of.Account].Add(amount)
	t.entries[of.SubjectID] = fmt.Sprint(of.Account, " ", amount)
}

// schedule shuffles nearby events, and repeats a quarter of them: at the same moment, or much later.
// The rest get no copy, which would hide their loss.
func (t *traffic) schedule(random *rand.Rand) []*sample {
	type slot struct {
		place int
		event *sample
	}
	var slots []slot
	for i, next := range t.events {
		place := i + random.IntN(200)
		slots = append(slots, slot{place, next})
		switch random.IntN(8) {
		case 0:
			slots = append(slots, slot{place, next})
		case 1:
			slots = append(slots, slot{place + random.IntN(len(t.events)-i), next})
		}
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(a.place, b.place) })
	schedule := make([]*sample, len(slots))
	for i, slot := range slots {
		schedule[i] = slot.event
	}
	return schedule
}
