package apptest

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Source is a source, with a sender that signs webhooks as its provider would.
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

// GroupMMS is Telnyx's report, for one recipient, of a message from Own to a group.
func (s *Source) GroupMMS(id, status string, to address.Address, others ...address.Address) provider.Request {
	s.app.t.Helper()
	body := fmt.Sprintf(`{"data": {"id": %q, "event_type": "message.finalized", "payload": {"id": %q, "group_message_id": "g", "type": "MMS",
		"from": {"phone_number": %q}, "to": [{"phone_number": %q, "status": %q}], "cc": [`, provider.UUID(id+status+string(to)), id, Own, to, status)
	for i, other := range others {
		body += fmt.Sprintf(`%s{"phone_number": %q}`, ","[:min(i, 1)], other)
	}
	body += "]}}}"
	private, err := base64.StdEncoding.DecodeString(s.Key.Reveal())
	require.NoError(s.app.t, err)
	now := strconv.FormatInt(time.Now().Unix(), 10)
	return provider.Request{URL: s.Source.Endpoint(s.PublicURL), Body: []byte(body), Header: http.Header{
		"Telnyx-Timestamp": {now}, "Telnyx-Signature-Ed25519": {base64.StdEncoding.EncodeToString(ed25519.Sign(private, []byte(now+"|"+body)))},
	}}
}
