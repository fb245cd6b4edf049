package reconcile_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// business is a reseller's life as a simple model: who owns each number, and what each corridor costs, at this moment.
type business struct {
	desk
	random   *rand.Rand
	platform *apptest.Source
	keys     map[ident.Account]string
	paused   bool

	owners map[address.Address]ident.Account
	// Prices are in thousandths, by the outside number. A corridor has none at first.
	prices   map[address.Address]int
	messages []*modelled
	// pending is the webhooks that have yet to arrive, or to arrive again.
	pending []provider.Sample
}

// modelled is a message, with the owner and the price of the moment when it happened.
type modelled struct {
	provider.Sample
	owner           ident.Account
	price, segments int
	// read is set once a customer's key has read its text.
	read bool
}

var (
	customers  = []ident.Account{"alpha", "beta", "gamma"}
	ownNumbers = []address.Address{"+12025550170", "+12025550171"}
	corridors  = []rates.Form{{Country: "CA"}, {Country: "United States"}, {Prefix: "4477"}}
	outsiders  = []address.Address{"+14165550101", "+12025550101", "+447700900123"}
)

func pick[T any](b *business, from []T) T { return from[b.random.IntN(len(from))] }

func (b *business) send() {
	id := fmt.Sprint("m", len(b.messages))
	message := &modelled{segments: 1 + b.random.IntN(3), Sample: provider.Sample{
		SubjectID: id, From: pick(b, ownNumbers), To: pick(b, outsiders), Text: "text of " + id, OccurredAt: time.Now(),
	}}
	message.owner, message.price = b.owners[message.From], b.prices[message.To]
	if b.random.IntN(8) == 0 {
		message.owner = pick(b, customers)
		message.Account, message.From = message.owner, "SHARED"
	}
	b.messages = append(b.messages, message)
	for _, status := range []event.Status{event.Queued, event.Sent, event.Delivered} {
		webhook := message.Sample
		if webhook.EventID, webhook.Type = id+string(status), event.Type("message."+status); status == event.Delivered {
			webhook.Segments, webhook.Text = message.segments, ""
		}
		// Two webhooks in five are lost.
		if b.random.IntN(5) >= 2 {
			b.pending = append(b.pending, webhook)
		}
	}
}

func (b *business) deliver() {
	if len(b.pending) == 0 {
		return
	}
	i := b.random.IntN(len(b.pending))
	require.NotEqual(b.t, event.Conflict, b.platform.Deliver(b.pending[i]).Outcome)
	if b.random.IntN(4) > 0 {
		b.pending = slices.Delete(b.pending, i, i+1)
	}
}

func (b *business) changeOwner() {
	number, next := pick(b, ownNumbers), pick(b, customers)
	var err error
	switch present := b.owners[number]; present {
	case "":
		_, err = account.AddNumber(b.t.Context(), b.DB, apptest.Actor, string(number), next, time.Time{})
	case next:
		next, err = "", account.RemoveNumber(b.t.Context(), b.DB, apptest.Actor, string(number))
	default:
		_, err = account.MoveNumber(b.t.Context(), b.DB, apptest.Actor, string(number), next, time.Time{})
	}
	require.NoError(b.t, err)
	b.owners[number] = next
}

func (b *business) changePrice(corridor int) {
	form, outside, price := corridors[corridor], outsiders[corridor], 1+b.random.IntN(99)
	form.Direction, form.Channel, form.Currency, form.Price = "outbound", "sms", "USD", money.FromMinor(int64(price), 3).String()
	// A price starts on a whole millisecond.
	time.Sleep(2 * time.Millisecond)
	_, err := rates.Set(b.t.Context(), b.DB, apptest.Actor, form)
	require.NoError(b.t, err)
	time.Sleep(2 * time.Millisecond)
	b.prices[outside] = price
	for _, message := range b.messages {
		if message.To == outside {
			message.price = cmp.Or(message.price, price)
		}
	}
}

func (b *business) pauseOrResume() {
	change := source.Pause
	if b.paused {
		change = source.Resume
	}
	require.NoError(b.t, change(b.t.Context(), b.DB, apptest.Actor, b.platform.Name(), "a test"))
	b.paused = !b.paused
}

// reconcile posts what the log of all messages so far shows to be lost, and corrects the counts.
func (b *business) reconcile() {
	log := "id,time,from,to,status,segments,text,account\n"
	for _, m := range b.messages {
		// A log names the account wherever its webhooks do.
		log += fmt.Sprintf("%s,%s,%s,%s,delivered,%d,%s,%s\n", m.SubjectID, m.Time(), m.From, m.To, m.segments, m.Text, m.Account)
	}
	found := b.compareAs(reconcile.Request{Source: b.platform.Source, Window: aroundNow()}, log)
	if found.Lost() > 0 {
		b.post(found.ID)
	}
	notes, err := reconcile.Notes(b.t.Context(), b.DB, found.ID)
	require.NoError(b.t, err)
	if notes[rules.OtherSegments] > 0 {
		b.correctCounts(found.ID)
	}
}

func (b *business) requireNoLeak() {
	for customer, key := range b.keys {
		request, err := http.NewRequestWithContext(b.t.Context(), http.MethodGet, b.URL+"/api/v1/inbox?limit=500", http.NoBody)
		require.NoError(b.t, err)
		request.Header.Set("Authorization", "Bearer "+key)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(b.t, err)
		body, err := io.ReadAll(reply.Body)
		require.NoError(b.t, errors.Join(err, reply.Body.Close()))
		require.Equal(b.t, http.StatusOK, reply.StatusCode)
		for _, message := range b.messages {
			if bytes.Contains(body, []byte(`"`+message.Text+`"`)) {
				require.Equal(b.t, message.owner, customer, "reads the %s", message.Text)
				message.read = true
			}
		}
	}
}

func (b *business) step() {
	switch roll := b.random.IntN(100); {
	case roll < 30:
		b.send()
	case roll < 85:
		b.deliver()
	case roll < 92:
		b.changeOwner()
		b.requireNoLeak()
	case roll < 97:
		b.changePrice(b.random.IntN(len(corridors)))
	default:
		b.pauseOrResume()
	}
}

// settle lets everything arrive, and mends every hold but those between two owners.
func (b *business) settle() {
	if b.paused {
		b.pauseOrResume()
	}
	for corridor := range corridors {
		b.changePrice(corridor)
	}
	for len(b.pending) > 0 {
		b.deliver()
	}
	var unowned []string
	for _, message := range b.messages {
		if message.owner == "" {
			unowned = append(unowned, message.SubjectID)
		}
	}
	b.AwaitCount(0, "holds WHERE waits_for <> ALL ($1)", postgres.Array(unowned))
	b.reconcile()
}

func TestEachMessageEndsWithTheAccountAndPriceOfItsMoment(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			app := apptest.Start(t)
			b := &business{
				desk: desk{App: app, t: t}, random: rand.New(rand.NewPCG(seed, 12)), platform: app.Source("platform", standard.Name),
				keys: map[ident.Account]string{}, owners: map[address.Address]ident.Account{}, prices: map[address.Address]int{},
			}
			for i, customer := range customers {
				if i < len(ownNumbers) {
					b.owners[ownNumbers[i]] = customer
				}
				app.Account(customer, ownNumbers[min(i, len(ownNumbers)):min(i+1, len(ownNumbers))]...)
				b.keys[customer] = app.Key(auth.Customer, customer)
			}
			for step := range 400 {
				if b.step(); step%150 == 149 {
					b.reconcile()
				}
			}
			b.settle()
			b.requireNoLeak()
			b.requireBooks()
		})
	}
}

func (b *business) requireBooks() {
	ends, err := postgres.Select[string](b.t.Context(), b.DB, `
		WITH m AS MATERIALIZED (SELECT id, message_id, account FROM messages)
		SELECT message_id || ' costs ' || m.account || ' ' || coalesce((SELECT -1000 * sum(amount) FROM entries WHERE message = m.id), 0)::int FROM m
		UNION SELECT waits_for || ' is held' FROM holds`)
	require.NoError(b.t, err)
	var want []string
	for _, message := range b.messages {
		if message.owner == "" {
			want = append(want, message.SubjectID+" is held")
		} else {
			want = append(want, fmt.Sprintf("%s costs %s %d", message.SubjectID, message.owner, message.price*message.segments))
		}
	}
	assert.ElementsMatch(b.t, want, ends)
	assert.True(b.t, slices.ContainsFunc(b.messages, func(m *modelled) bool { return m.read }), "the keys must read something")
	for _, way := range []string{"deliveries WHERE origin = 'worker'", "deliveries WHERE origin = 'reconciliation'", "deliveries WHERE outcome = 'duplicate'", "entries WHERE kind = 'adjustment' AND actor = ''"} {
		assert.Positive(b.t, b.Count(way), way)
	}
	b.RequireBalanced()
}
