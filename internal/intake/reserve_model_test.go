package intake_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// funds keeps one account in whole cents, with nothing of intake's. A segment costs one.
type funds struct {
	rig
	platform apptest.Platform
	owner    ident.Account
	seen     map[string]bool

	balance, credit, clock int
	held                   map[string]*setAside
	messages               map[string]*sentMessage
}

type setAside struct {
	id             ident.Reservation
	cents, expires int
	state          reservation.State
	first          *sentMessage
}

type sentMessage struct {
	// linked waits for the message's next event, and met is the reservation that it has.
	linked, met   *setAside
	filed, billed bool
	failed        bool
	paid          int
	sent          []provider.Sample
}

func (f *funds) stateOf(r *setAside) reservation.State {
	if r.state == reservation.Open && r.expires <= f.clock {
		return reservation.Expired
	}
	return r.state
}

func (f *funds) reserved() (cents int) {
	for _, r := range f.held {
		if f.stateOf(r) == reservation.Open {
			cents += r.cents
		}
	}
	return cents
}

func cents(count int) string { return money.FromMinor(int64(count), 2).String() }

func (f *funds) check(t *rapid.T) {
	require.Equal(t, fmt.Sprintf("balance %s, reserved %s, available %s", cents(f.balance), cents(f.reserved()), cents(f.balance+f.credit-f.reserved())), f.Funds(f.owner))
}

// The model's clock goes in steps of 1,000 seconds, so the test's own time decides nothing.
const tick = 1000

func (f *funds) reserve(t *rapid.T) {
	reference := fmt.Sprint(rapid.IntRange(0, 11).Draw(t, "reference"))
	segments := rapid.IntRange(1, 3).Draw(t, "segments")
	got := f.platform.Reserve(f.owner, reference, fmt.Sprintf(`"segments": %d, "expires_in_seconds": %d`, segments, 2*tick))
	switch first := f.held[reference]; {
	case first != nil && first.cents != segments:
		f.expectAnswer(t, "reused", http.StatusConflict, got)
	case first != nil:
		f.expectAnswer(t, "repeated", http.StatusCreated, got)
		require.Equal(t, []any{first.id, f.stateOf(first)}, []any{got.ID, got.State})
	case f.balance+f.credit-f.reserved() < segments:
		f.expectAnswer(t, "refused", http.StatusPaymentRequired, got)
	default:
		f.expectAnswer(t, "granted", http.StatusCreated, got)
		f.held[reference] = &setAside{id: got.ID, cents: segments, expires: f.clock + 2*tick, state: reservation.Open}
	}
}

func (f *funds) expectAnswer(t *rapid.T, what string, status int, got apptest.Answer) {
	require.Equal(t, status, got.Status, "%s: %s", what, got.Detail)
	f.seen[what] = true
}

func (f *funds) drawReservation(t *rapid.T) *setAside {
	if len(f.held) == 0 {
		t.Skip("there is no reservation yet")
	}
	return f.held[rapid.SampledFrom(slices.Sorted(maps.Keys(f.held))).Draw(t, "reservation")]
}

func (f *funds) drawMessage(t *rapid.T) (string, *sentMessage) {
	id := fmt.Sprint(f.owner, "-m", rapid.IntRange(0, 7).Draw(t, "message"))
	if f.messages[id] == nil {
		f.messages[id] = &sentMessage{}
	}
	return id, f.messages[id]
}

func (f *funds) release(t *rapid.T) {
	r := f.drawReservation(t)
	f.free(r)
	require.Equal(t, f.stateOf(r), f.platform.Release(r.id).State)
}

func (f *funds) free(r *setAside) {
	if f.stateOf(r) == reservation.Open {
		r.state = reservation.Released
	}
}

func (f *funds) link(t *rapid.T) {
	r := f.drawReservation(t)
	id, m := f.drawMessage(t)
	got := f.platform.Link(r.id, "hooks", id)
	if (m.met != nil && m.met != r) || (m.linked != nil && m.linked != r) {
		f.expectAnswer(t, "taken", http.StatusConflict, got)
		return
	}
	f.expectAnswer(t, fmt.Sprint("linked, billed ", m.billed), http.StatusOK, got)
	if m.linked = r; m.filed {
		f.update(m, nil)
	}
	require.Equal(t, f.stateOf(r), got.State)
}

func (f *funds) webhook(t *rapid.T) {
	id, m := f.drawMessage(t)
	status := rapid.SampledFrom([]event.Status{event.Queued, event.Sent, event.Failed, event.Delivered}).Draw(t, "status")
	sample := unpriced(naming(f.owner, message(fmt.Sprint(id, "-e", len(m.sent)), id, status)))
	var carried *setAside
	if rapid.Bool().Draw(t, "carries") {
		carried = f.drawReservation(t)
		sample.Reservation = carried.id
	}
	require.Contains(t, []event.Outcome{event.Accepted, event.Duplicate}, f.hooks.Deliver(sample).Outcome)
	m.sent, m.filed, m.failed = append(m.sent, sample), true, m.failed || status == event.Failed
	m.billed = m.billed || status == event.Sent || status == event.Delivered
	f.update(m, carried)
}

// update brings a message to what it costs: its reservation's quote, or else one segment.
func (f *funds) update(m *sentMessage, carried *setAside) {
	for _, r := range []*setAside{m.linked, carried} {
		if m.met == nil {
			m.met = r
		}
	}
	due, r := 1, m.met
	if r != nil {
		if due = r.cents; r.first == nil {
			r.first = m
		}
	}
	switch {
	case m.billed:
		f.balance, m.paid = f.balance+m.paid-due, due
		if r != nil {
			f.seen["settled when "+string(f.stateOf(r))], r.state = true, reservation.Settled
		}
	case m.failed && r != nil && r.first == m:
		f.free(r)
	}
}

func (f *funds) repeat(t *rapid.T) {
	if _, m := f.drawMessage(t); len(m.sent) > 0 {
		require.Equal(t, event.Duplicate, f.hooks.Deliver(rapid.SampledFrom(m.sent).Draw(t, "event")).Outcome)
	}
}

func (f *funds) topUp(t *rapid.T) {
	amount := rapid.IntRange(1, 4).Draw(t, "cents")
	f.TopUp(f.owner, cents(amount))
	f.balance += amount
}

func (f *funds) wait(t *rapid.T) {
	f.PassSeconds(f.owner, tick)
	if f.clock += tick; rapid.Bool().Draw(t, "refreshes") {
		require.NoError(t, reservation.RefreshTotals(f.t.Context(), f.DB))
	}
}

func TestReservationsEqualThoseOfAModel(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	runs, seen := 0, map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		runs++
		f := &funds{
			rig: r, platform: platform, owner: ident.Account(fmt.Sprint("run", runs)), seen: seen,
			credit: rapid.IntRange(0, 12).Draw(t, "credit"), held: map[string]*setAside{}, messages: map[string]*sentMessage{},
		}
		_, err := account.Create(r.t.Context(), r.DB, apptest.Actor, account.Draft{ID: f.owner.String(), Currency: "USD", CreditLimit: cents(f.credit)})
		require.NoError(t, err)
		t.Repeat(map[string]func(*rapid.T){
			"": f.check, "reserve": f.reserve, "reserve more": f.reserve, "link": f.link, "release": f.release,
			"wait": f.wait, "webhook": f.webhook, "another webhook": f.webhook, "repeat": f.repeat, "top up": f.topUp,
		})

		f.PassSeconds(f.owner, 2*tick)
		f.clock += 2 * tick
		require.Zero(t, f.reserved())
		f.check(t)
		for id, m := range f.messages {
			require.Equal(t, min(m.paid, 1), r.Count("entries WHERE kind = 'debit' AND message IN (SELECT id FROM messages WHERE message_id = $1)", id), id)
		}
	})
	require.ElementsMatch(t, []string{
		"granted", "refused", "repeated", "reused", "taken", "linked, billed false", "linked, billed true",
		"settled when open", "settled when released", "settled when expired", "settled when settled",
	}, slices.Collect(maps.Keys(seen)), "the runs must reach every case")
	r.RequireBalanced()
	r.RequireVerified()
}
