package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Order is what a platform asks about a reservation: to make it, to link it, or else to release it.
type Order struct {
	// Reservation is a newly minted ID where there is an Ask.
	Reservation ident.Reservation
	Ask         *reservation.Ask
	// Links is set where the arrival's source and subject name the message, and InGroup where that is one recipient's of several.
	Links, InGroup bool
	// AskedAt picks the rate. It is by the server's clock, which dates the rates.
	AskedAt time.Time
	reservation.Asker
}

// Fulfil carries out an arrival's order, and returns the reservation's new state. An error is a fault, and changes no money.
func (b *Books) Fulfil(a *Arrival) (reservation.Reservation, error) {
	r, err := b.reservations[a.Order.Reservation], error(nil)
	switch {
	case a.Order.Ask != nil:
		r, err = b.reserve(a.Order.Reservation, *a.Order.Ask, a.Order.AskedAt)
	case r == nil, cmp.Or(a.Order.Within, r.Account) != r.Account:
		err = fault.NotFound("there is no reservation %.80q", a.Order.Reservation)
	case a.Order.Links:
		err = b.link(a, r)
	default:
		b.release(r, a.Order.Asker)
	}
	if err != nil {
		return reservation.Reservation{}, err
	}
	return r.At(b.totals[r.Account].AsOf), nil
}

// An account that can pay for this many segments has not run out, whatever it is refused.
const longestUsualMessage = 10

func (b *Books) reserve(id ident.Reservation, ask reservation.Ask, askedAt time.Time) (*reservation.Reservation, error) {
	owner, exists := b.accounts[ask.Account]
	if !exists || owner.Sandbox != ask.Sandbox {
		return nil, fault.Invalid("account", "there is no account %.80q", ask.Account)
	}
	if first := b.referenced[ask.Key]; first != nil {
		return first, checkRepeat(first, ask)
	}
	total := b.totals[owner.ID]
	owner.Balance, owner.Reserved = b.balanceOf(owner), total.Amount
	quote := QuoteFor(b.Card, owner, ask, askedAt)
	if quote.Refusal == InsufficientFunds && owner.Available().Cmp(quote.price.how.Rate.Times(longestUsualMessage)) < 0 {
		b.planTotal(owner.ID).Exhausted = true
	}
	if quote.Refusal != "" {
		return nil, quote.refuse(owner, ask)
	}
	r := &reservation.Reservation{
		ID: id, Account: owner.ID, Reference: ask.Reference, Own: ask.Own, Outside: ask.Outside, Channel: ask.Channel, Category: ask.Category, Text: ask.Text,
		Amount: quote.price.amount, Currency: owner.Currency, Pricing: quote.price.how,
		State: reservation.Open, CreatedAt: total.AsOf, ExpiresAt: total.AsOf.Add(ask.Lifetime),
	}
	b.reservations[id], b.referenced[ask.Key] = r, r
	b.firstChange(id.String())
	b.changes.Reservations.Granted = append(b.changes.Reservations.Granted, r)
	b.planTotal(owner.ID).Amount = total.Amount.Add(r.Amount)
	if r.Amount.Sign() > 0 {
		total.Granted, total.Exhausted = true, total.Exhausted || owner.Available().Equal(r.Amount)
	}
	return r, nil
}

// checkRepeat compares what a reference was first used for, as far as that is still known.
func checkRepeat(first *reservation.Reservation, again reservation.Ask) error {
	var differences event.Differences
	differences.Compare("from", string(first.Own), string(again.Own))
	if !first.Outside.Erased() {
		differences.Compare("to", string(first.Outside), string(again.Outside))
	}
	differences.Compare("channel", string(first.Channel), string(again.Channel))
	differences.Compare("category", first.Category, again.Category)
	if !first.TextErased {
		differences.Compare("text", first.Text, again.Text)
	}
	count, _ := Segments(asked(again))
	differences.Compare("segments", fmt.Sprint(first.Segments), fmt.Sprint(count))
	differences.Compare("expires_in_seconds", first.ExpiresAt.Sub(first.CreatedAt).String(), again.Lifetime.String())
	if len(differences) == 0 {
		return nil
	}
	return fault.Conflict("the account has the reference %q already, on the reservation %s, which differs in: %s", again.Reference, first.ID, differences.Fields())
}

// balanceOf counts the entries that the decisions so far have made.
func (b *Books) balanceOf(owner account.Account) money.Amount {
	for ; b.summed < len(b.changes.Entries); b.summed++ {
		entry := b.changes.Entries[b.summed]
		b.moved[entry.Account] = b.moved[entry.Account].Add(entry.Amount)
	}
	return owner.Balance.Add(b.moved[owner.ID])
}

// release frees an open reservation's money, and leaves any other alone.
func (b *Books) release(r *reservation.Reservation, by reservation.Asker) {
	if now := b.totals[r.Account].AsOf; r.At(now).State == reservation.Open {
		b.end(r, reservation.Released)
		r.ReleasedAt, r.ReleasedBy = &now, by.Actor
	}
}

// end takes a reservation out of its account's total, unless expiry or a release has.
func (b *Books) end(r *reservation.Reservation, state reservation.State) {
	if total := b.planReservation(r); r.At(total.AsOf).State == reservation.Open {
		total.Amount = total.Amount.Sub(r.Amount)
	}
	r.State = state
}

func (b *Books) planReservation(r *reservation.Reservation) *reservation.Total {
	if b.firstChange(r.ID.String()) {
		b.changes.Reservations.Changed = append(b.changes.Reservations.Changed, r)
	}
	return b.planTotal(r.Account)
}

func (b *Books) planTotal(owner ident.Account) *reservation.Total {
	total := b.totals[owner]
	if b.firstChange("total/" + owner.String()) {
		b.changes.Reservations.Totals = append(b.changes.Reservations.Totals, total)
	}
	return total
}
