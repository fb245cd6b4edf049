package apptest

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// The cast of most tests.
const (
	Actor    audit.Actor     = "test"
	Acme     ident.Account   = "acme"
	Own      address.Address = "+12025550100"
	Outside  address.Address = "+12025550101"
	Password                 = "correct horse battery"
)

// Account opens an account in USD that owns the given numbers.
func (a *App) Account(id ident.Account, numbers ...address.Address) {
	a.t.Helper()
	_, err := account.Create(a.t.Context(), a.DB, Actor, account.Draft{ID: id.String(), Currency: "USD"})
	require.NoError(a.t, err)
	for _, number := range numbers {
		_, err := account.AddNumber(a.t.Context(), a.DB, Actor, string(number), id, time.Time{})
		require.NoError(a.t, err)
	}
}

// History gives a new account many debits of 0.0075 from yesterday, far faster than intake could.
func (a *App) History(id ident.Account, debits int) {
	a.Account(id)
	a.Exec(`
		INSERT INTO entries (id, account, kind, amount, currency, balance_after, posted_at, message, reference, reason, actor, segments, segments_assumed, rate_prefix)
		SELECT stored_id('ent_' || $1::text || n), $1::text, 'debit', -0.0075, 'USD', -0.0075 * n, now() - interval '1 day' + n * interval '1 ms',
			stored_id('msg_' || $1::text || n), '', '', '', 1, false, ''
		FROM generate_series(1, $2) n`, id, debits)
	a.Exec(`UPDATE accounts SET balance = -0.0075 * $2::int WHERE id = $1`, id, debits)
}

// Balance is an account's, as the API spells it.
func (a *App) Balance(id ident.Account) string {
	a.t.Helper()
	found, err := account.Get(a.t.Context(), a.DB, id)
	require.NoError(a.t, err)
	return found.Balance.String()
}

// Rate sets a price in USD on the default card.
func (a *App) Rate(direction event.Direction, channel event.Channel, prefix, price string) {
	a.t.Helper()
	_, err := rates.Set(a.t.Context(), a.DB, Actor,
		rates.Form{Direction: string(direction), Channel: string(channel), Prefix: prefix, Price: price, Currency: "USD"})
	require.NoError(a.t, err)
}

// User adds a user whose password is Password, and returns the email.
func (a *App) User(roles ...auth.Role) string {
	a.t.Helper()
	email := strings.NewReplacer(" ", "", ",", "-").Replace(auth.Roles(roles).String()) + "@example.test"
	_, err := auth.CreateUser(a.t.Context(), a.DB, Actor, email, Password, roles)
	require.NoError(a.t, err)
	return email
}

// Key makes an API key. A customer's needs its account.
func (a *App) Key(role auth.Role, owner ...ident.Account) string {
	a.t.Helper()
	draft := auth.NewKey{Name: string(role), Roles: auth.Roles{role}}
	if len(owner) > 0 {
		draft.Account = owner[0]
	}
	_, key, err := auth.CreateKey(a.t.Context(), a.DB, Actor, draft)
	require.NoError(a.t, err)
	return key.Reveal()
}

// Source is a source, and its provider's side of the wire.
type Source struct {
	sender.Sender
	// Verifying is the half of the key that the source holds.
	Verifying string
	app       *App
}

// Formats names every provider and every preset.
func Formats() (names []provider.Name) {
	for _, format := range catalog.All() {
		names = append(names, format.Traits().Name)
	}
	for _, preset := range custom.Presets {
		names = append(names, provider.Name(preset))
	}
	return names
}

// Source adds a source with a fresh key. The format may be a preset's name.
func (a *App) Source(name string, format provider.Name, changes ...func(*source.Draft)) *Source {
	a.t.Helper()
	found, ok := catalog.Find(format)
	if !ok {
		preset, err := custom.FindPreset(string(format))
		require.NoError(a.t, err)
		return a.Mapped(name, preset.Document(), changes...)
	}
	return a.addSource(source.Draft{Name: name, Provider: string(format)}, found.NewKey(), changes)
}

// Mapped adds a custom source with a fresh key.
func (a *App) Mapped(name string, mapping custom.Document, changes ...func(*source.Draft)) *Source {
	a.t.Helper()
	format, err := custom.Read(mapping)
	require.NoError(a.t, err)
	return a.addSource(source.Draft{Name: name, Provider: string(custom.Name), Options: source.Options{Mapping: mapping}}, format.NewKey(), changes)
}

func (a *App) addSource(draft source.Draft, key provider.Key, changes []func(*source.Draft)) *Source {
	a.t.Helper()
	draft.Secret = key.Verifying
	for _, change := range changes {
		change(&draft)
	}
	created, err := source.Create(a.t.Context(), a.DB, a.Box, Actor, draft)
	require.NoError(a.t, err)
	return &Source{Sender: sender.Sender{Source: created.Source, PublicURL: a.PublicURL, Key: key.Signing}, Verifying: key.Verifying.Reveal(), app: a}
}

// Name is the source's.
func (s *Source) Name() ident.Source { return s.Source.Name }

// Remap saves another mapping.
func (s *Source) Remap(mapping custom.Document) error {
	saved, err := source.Update(s.app.t.Context(), s.app.DB, s.app.Box, Actor, s.Name(), source.Options{Mapping: mapping})
	if err == nil {
		s.Source = saved
	}
	return err
}

// Raw is any body, with any further parameters, for a source that takes its token in ?key.
func (s *Source) Raw(query, body string) provider.Request {
	return provider.Request{URL: s.Source.Endpoint(s.PublicURL) + "?key=" + s.Key.Reveal() + query, Header: http.Header{}, Body: []byte(body)}
}

// Via is the same source, reached through another server.
func (s *Source) Via(url string) *Source {
	other := *s
	other.PublicURL = url
	return &other
}

// Signed builds a sample's request.
func (s *Source) Signed(sample provider.Sample) provider.Request {
	s.app.t.Helper()
	request, err := s.Sign(sample)
	require.NoError(s.app.t, err)
	return request
}

// Deliver posts a sample. From another goroutine, use Send.
func (s *Source) Deliver(sample provider.Sample) sender.Reply {
	s.app.t.Helper()
	return s.app.Post(s.Signed(sample))
}

// Post posts a request. One signed for the server's public URL goes to where it listens, as through a proxy.
func (a *App) Post(request provider.Request) sender.Reply {
	a.t.Helper()
	if target, ok := strings.CutPrefix(request.URL, a.PublicURL); ok {
		request.URL = a.URL + target
	}
	reply, err := sender.Post(a.t.Context(), request)
	require.NoError(a.t, err)
	return reply
}

// Message is an event of Acme's between Own and Outside, which states an amount of USD 0.0075.
func Message(eventID, messageID string, status event.Status) provider.Sample {
	sample := provider.Sample{
		EventID: eventID, SubjectID: messageID, Type: event.Type("message." + status), Account: Acme, From: Own, To: Outside,
		Text: "Hello", Amount: new(money.Must("0.0075")), Currency: "USD", OccurredAt: time.Now(),
	}
	if status == event.Received {
		sample.From, sample.To = Outside, Own
	}
	return sample
}

// Payment is a top-up of Acme's, in USD.
func Payment(eventID, paymentID, amount string) provider.Sample {
	return provider.Sample{
		EventID: eventID, SubjectID: paymentID, Type: "payment.succeeded", Account: Acme,
		Amount: new(money.Must(amount)), Currency: "USD", OccurredAt: time.Now(),
	}
}

// Pay posts Stripe's events, in order.
func (s *Source) Pay(events ...stripetest.Event) (outcomes []event.Outcome) {
	s.app.t.Helper()
	for _, sent := range events {
		outcomes = append(outcomes, s.app.Post(sent.Signed(s.Source.Endpoint(s.PublicURL), s.Key)).Outcome)
	}
	return outcomes
}

// Payer maps a payment provider's customer to an account.
func (a *App) Payer(payer string, owner ident.Account) {
	a.t.Helper()
	_, err := account.AddPayer(a.t.Context(), a.DB, Actor, payer, owner)
	require.NoError(a.t, err)
}

// DeliverAll posts samples at once, and requires that each is accepted or a duplicate.
func (s *Source) DeliverAll(samples []provider.Sample) {
	var senders errgroup.Group
	senders.SetLimit(64)
	for _, sample := range samples {
		senders.Go(func() error {
			reply, err := s.Send(s.app.t.Context(), sample)
			// Like a provider, it tries again when a busy machine makes the server ask it to.
			for try := 0; try < 5 && (err != nil || reply.Status == http.StatusServiceUnavailable); try++ {
				reply, err = s.Send(s.app.t.Context(), sample)
			}
			if err == nil && reply.Outcome != event.Accepted && reply.Outcome != event.Duplicate {
				err = fmt.Errorf("%s got %d %s", sample.SubjectID, reply.Status, reply.Outcome)
			}
			return err
		})
	}
	require.NoError(s.app.t, senders.Wait())
}
