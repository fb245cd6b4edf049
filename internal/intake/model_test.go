package intake_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// stated is an event as the model sees it. Money is in whole cents; -1 states no amount.
type stated struct {
	id, subject string
	// status is empty for a payment.
	status  event.Status
	account ident.Account
	cents   int
}

// model keeps the books one event at a time, with maps and integers and nothing of intake's.
type model struct {
	owner    ident.Account
	balances map[ident.Account]int
	events   map[string]stated
	payments map[string]stated
	messages map[string]*modelMessage
}

type modelMessage struct {
	account       ident.Account
	named, priced bool
	inbound       bool
	cents         int
	billed        string
	heard         map[event.Status]bool
}

const (
	cardCents = 7
	ghost     = "ghost"
)

func (m *model) take(e stated) string {
	if first, known := m.events[e.id]; known {
		if first != e {
			return "conflict"
		}
		return "duplicate event_id"
	}
	var outcome string
	if e.status == "" {
		outcome = m.takePayment(e)
	} else {
		outcome = m.takeMessage(e)
	}
	if outcome != "conflict" {
		m.events[e.id] = e
	}
	return outcome
}

func (m *model) takePayment(e stated) string {
	first, known := m.payments[e.subject]
	switch {
	case known && (first.account != e.account || first.cents != e.cents):
		return "conflict"
	case known:
		return "duplicate message_id"
	case e.account == ghost:
		return "held"
	}
	m.payments[e.subject] = e
	m.balances[e.account] += e.cents
	return "accepted"
}

func (m *model) takeMessage(e stated) string {
	row := m.messages[e.subject]
	if row == nil {
		row = &modelMessage{account: m.owner, inbound: e.status == event.Received, heard: map[event.Status]bool{}}
	}
	moves := e.account != "" && e.account != row.account
	switch {
	case row.inbound != (e.status == event.Received), moves && (row.priced || (row.named && e.account != ghost)):
		return "conflict"
	case e.account == ghost:
		return "held"
	}
	m.messages[e.subject] = row
	if e.account != "" {
		row.account, row.named = e.account, true
	}
	news := moves || !row.heard[e.status]
	row.heard[e.status] = true
	if !row.priced && e.status != event.Queued && e.status != event.Failed {
		row.priced, row.cents, row.billed = true, e.cents, e.id
		if e.cents < 0 {
			row.cents = cardCents
		}
		m.balances[row.account] -= row.cents
	}
	switch {
	case news:
		return "accepted"
	case row.cents > 0:
		return "duplicate message_id"
	default:
		return "duplicate inbox_key"
	}
}

func (m *model) books() (lines []string) {
	for account, cents := range m.balances {
		lines = append(lines, fmt.Sprintf("%s has %d", account, cents))
	}
	rising := []event.Status{"queued", "sent", "failed", "undelivered", "delivered", "read", "received"}
	for id, row := range m.messages {
		top := slices.MaxFunc(slices.Collect(maps.Keys(row.heard)), func(a, b event.Status) int { return slices.Index(rising, a) - slices.Index(rising, b) })
		line := fmt.Sprintf("%s of %s is %s", id, row.account, top)
		if row.cents > 0 {
			line += fmt.Sprintf(", %d by %s", row.cents, row.billed)
		}
		lines = append(lines, line)
	}
	return lines
}

func (r rig) books(t *rapid.T, run string) []string {
	lines, err := postgres.Select[string](r.t.Context(), r.DB, `
		WITH m AS MATERIALIZED (SELECT id, message_id, account, status FROM messages WHERE message_id LIKE $1),
		keyed AS MATERIALIZED (SELECT id, provider_event_id FROM events WHERE subject_id LIKE $1)
		SELECT id || ' has ' || (balance * 100)::int FROM accounts WHERE id LIKE $1
		UNION ALL
		SELECT message_id || ' of ' || m.account || ' is ' || status || coalesce(', ' || (-amount * 100)::int || ' by ' || provider_event_id, '')
		FROM m LEFT JOIN entries ON entries.message = m.id LEFT JOIN keyed ON keyed.id = entries.event`, run+"%")
	require.NoError(t, err)
	return lines
}

// drawStream draws a few messages' and payments' events, then repeats and shuffles them all together.
func drawStream(t *rapid.T, run string, accounts []ident.Account) []stated {
	events := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) stated {
		e := stated{
			id:      fmt.Sprint(run, "e", rapid.IntRange(0, 60).Draw(t, "event")),
			subject: fmt.Sprint(run, "s", rapid.IntRange(0, 5).Draw(t, "subject")),
			status:  rapid.SampledFrom(append(slices.Clone(event.Statuses), "")).Draw(t, "status"),
			account: rapid.SampledFrom([]ident.Account{"", accounts[0], accounts[0], accounts[1], ghost}).Draw(t, "account"),
			cents:   rapid.IntRange(-1, 3).Draw(t, "cents"),
		}
		if e.status == "" && e.account == "" {
			e.account = accounts[0]
		}
		if e.status == "" {
			e.cents = 100 * max(e.cents, 1)
		}
		return e
	}), 10, 40).Draw(t, "events")
	// An event that names no account waits with a held one of its message, and the worker's timing is outside this model.
	for i, e := range events {
		if e.account == "" && slices.ContainsFunc(events, func(other stated) bool { return other.subject == e.subject && other.account == ghost }) {
			events[i].account = accounts[0]
		}
	}
	repeats := rapid.SliceOfN(rapid.SampledFrom(events), 5, 20).Draw(t, "repeats")
	return rapid.Permutation(append(events, repeats...)).Draw(t, "order")
}

func (e stated) sample(own address.Address) provider.Sample {
	sample := naming(e.account, message(e.id, e.subject, e.status))
	switch e.status {
	case "":
		sample = naming(e.account, payment(e.id, e.subject, "0"))
	case event.Received:
		sample.To = own
	default:
		sample.From = own
	}
	if sample.Amount = new(money.FromMinor(int64(e.cents), 2)); e.cents < 0 {
		return unpriced(sample)
	}
	return sample
}

func TestTheBooksEqualThoseOfAModel(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Rate(event.Outbound, event.SMS, "", "0.07")
	r.Rate(event.Inbound, event.SMS, "", "0.07")
	runs, seen := 0, map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		runs++
		run, own := fmt.Sprintf("r%d-", runs), address.Address(fmt.Sprintf("SENDER%d", runs))
		accounts := []ident.Account{ident.Account(run + "a"), ident.Account(run + "b")}
		r.Account(accounts[0], own)
		r.Account(accounts[1])
		expected := &model{
			owner: accounts[0], balances: map[ident.Account]int{accounts[0]: 0, accounts[1]: 0},
			events: map[string]stated{}, payments: map[string]stated{}, messages: map[string]*modelMessage{},
		}
		// Some go one by one over HTTP and the rest as groups, which must make no difference.
		for stream := drawStream(t, run, accounts); len(stream) > 0; {
			size := rapid.IntRange(1, len(stream)).Draw(t, "group")
			for i, got := range r.deliverInOrder(t, stream[:size], own) {
				want := expected.take(stream[i])
				require.Equal(t, want, got, "%+v", stream[i])
				seen[want] = true
			}
			stream = stream[size:]
		}
		require.ElementsMatch(t, expected.books(), r.books(t, run))
	})
	require.Len(t, seen, 6, "the streams must reach every outcome and signal")
	r.RequireBalanced()
}

func (r rig) deliverInOrder(t *rapid.T, group []stated, own address.Address) (outcomes []string) {
	spell := func(outcome event.Outcome, signal event.Signal) string {
		return strings.TrimSpace(string(outcome) + " " + string(signal))
	}
	if len(group) == 1 {
		reply := r.hooks.Deliver(group[0].sample(own))
		return []string{spell(reply.Outcome, reply.Signal)}
	}
	var samples []provider.Sample
	for _, e := range group {
		samples = append(samples, e.sample(own))
	}
	results, err := r.asOneGroup(samples)
	require.NoError(t, err)
	for _, result := range results {
		outcomes = append(outcomes, spell(result.Outcome, result.Signal))
	}
	return outcomes
}
