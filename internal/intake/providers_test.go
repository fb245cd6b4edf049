package intake_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// startWith has a source of the given provider, and a card that prices as apptest.Message states.
func startWith(t *testing.T, name provider.Name, changes ...func(*apptest.Config)) rig {
	r := start(t, changes...)
	r.hooks = r.Source("carrier", name)
	r.Rate(event.Outbound, event.SMS, "1", "0.0075")
	r.Rate(event.Outbound, event.WhatsApp, "1", "0.0075")
	r.Rate(event.Inbound, event.SMS, "1", "0.0075")
	return r
}

func orders[T any](items []T) (all [][]T) {
	if len(items) <= 1 {
		return [][]T{items}
	}
	for i, first := range items {
		for _, rest := range orders(slices.Concat(items[:i], items[i+1:])) {
			all = append(all, append([]T{first}, rest...))
		}
	}
	return all
}

func TestEveryProvider(t *testing.T) {
	t.Parallel()
	type row struct {
		ok        int
		signsTime bool
		// types happen to one message or payment, in any order, and leave it with net and status.
		types       []event.Type
		net, status string
	}
	rows := map[provider.Name]row{
		"standard": {200, true, []event.Type{"message.delivered", "message.queued", "message.sent", "message.read"}, "-0.0075", "read"},
		"twilio":   {204, false, []event.Type{"message.delivered", "message.queued", "message.sent", "message.undelivered"}, "-0.0075", "delivered"},
		"telnyx":   {200, true, []event.Type{"message.delivered", "message.sent"}, "-0.0075", "delivered"},
		"vonage":   {200, true, []event.Type{"message.delivered", "message.sent", "message.read"}, "-0.0075", "read"},
		"whatsapp": {200, false, []event.Type{"message.delivered", "message.sent", "message.failed", "message.read"}, "-0.0075", "read"},
		"stripe":   {200, true, []event.Type{"payment.succeeded", "payment.reversed", "payment.reinstated"}, "20.00", ""},

		"infobip":    {200, false, []event.Type{"message.delivered", "message.queued", "message.undelivered", "message.failed"}, "-0.0075", "delivered"},
		"sinch":      {200, true, []event.Type{"message.delivered", "message.queued", "message.sent", "message.undelivered", "message.failed"}, "-0.0075", "delivered"},
		"bandwidth":  {200, false, []event.Type{"message.delivered", "message.queued", "message.sent", "message.failed", "message.read"}, "-0.0075", "read"},
		"vonage-sms": {200, false, []event.Type{"message.delivered", "message.sent", "message.undelivered"}, "-0.0075", "delivered"},
		"jasmin":     {200, false, []event.Type{"message.delivered", "message.queued", "message.sent", "message.undelivered", "message.failed"}, "-0.0075", "delivered"},
		"kannel":     {200, false, []event.Type{"message.delivered", "message.sent", "message.undelivered", "message.failed"}, "-0.0075", "delivered"},
	}
	for _, name := range apptest.Formats() {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			want, listed := rows[name]
			require.True(t, listed, "add the provider to this table")
			r := startWith(t, name)
			traits := r.hooks.Source.Format().Traits()
			sample := func(subject string, kind event.Type) provider.Sample {
				built := message(subject+string(kind), subject, event.Sent)
				if want.status == "" {
					built = payment(subject+string(kind), subject, "20")
				}
				built.Type = kind
				return built
			}
			answer := func(request provider.Request) string {
				reply := r.Post(request)
				return fmt.Sprint(reply.Status, " ", reply.Outcome)
			}
			ok := strconv.Itoa(want.ok)

			once := sample("once", want.types[0])
			first, retry := r.hooks.Signed(once), r.hooks.Signed(with(once, func(s *provider.Sample) { s.Attempt = 1 }))
			require.NotEqual(t, first.Body, retry.Body)
			stranger := *r.hooks
			stranger.Key = r.hooks.Source.Format().NewKey().Signing
			require.Equal(t, "401 rejected_signature", answer(stranger.Signed(once)))
			if !traits.SendsSecret {
				require.Equal(t, "401 rejected_signature", answer(sender.Tamper(first)))
			}
			require.Equal(t, ok+" accepted", answer(first))
			require.Equal(t, ok+" duplicate", answer(retry))
			stale := answer(r.hooks.Signed(with(once, func(s *provider.Sample) { s.SignedAt = time.Now().Add(-49 * time.Hour) })))
			require.Equal(t, map[bool]string{true: "403 rejected_window", false: ok + " duplicate"}[want.signsTime], stale)
			require.Equal(t, ok+" dropped", answer(r.hooks.Signed(sample("other", "contact.updated"))))

			id, err := postgres.Get[ident.Event](t.Context(), r.DB, "SELECT id FROM events")
			require.NoError(t, err)
			require.Equal(t, map[bool]string{true: "duplicate 0/0 0/0", false: "duplicate 1/1 1/1"}[want.status == ""], counts(r.replay(id)))
			require.Equal(t, want.net, r.Balance(acme))

			if traits.GlobalIDs {
				failover := r.Source("failover", name)
				require.Equal(t, event.Duplicate, failover.Deliver(once).Outcome)
				require.Equal(t, 1, r.Count("events"))
			}

			all := orders(want.types)
			for n, order := range all {
				for _, kind := range order {
					require.Equal(t, want.ok, r.hooks.Deliver(sample("order"+strconv.Itoa(n), kind)).Status)
				}
			}
			r.AwaitCount(0, "holds")
			require.Equal(t, 1, r.Count("accounts WHERE balance = $1::numeric * $2", want.net, len(all)+1))
			if want.status != "" {
				require.Equal(t, len(all)+1, r.Count(debits))
				require.Equal(t, len(all), r.Count("messages WHERE status = $1 AND json_array_length(statuses) = $2", want.status, len(want.types)))
			}
			r.RequireBalanced()
		})
	}
}

func TestOnePersonHasOneThreadWhicheverProviderCarriesTheMessage(t *testing.T) {
	t.Parallel()
	r := startWith(t, "standard")
	for _, name := range []provider.Name{"twilio", "telnyx", "vonage", "whatsapp"} {
		require.Equal(t, event.Accepted, r.Source(string(name), name).Deliver(message("e", "in-"+string(name), event.Received)).Outcome)
	}
	r.expect("accepted", with(message("e", "out", event.Sent), func(s *provider.Sample) { s.To = "+1 (202) 555-0101" }))
	require.Equal(t, 1, r.Count("threads"))
	require.Equal(t, 1, r.Count("messages WHERE channel = 'whatsapp' AND billing = 'free'"), "free to receive, and not on the card")
	r.requireBooks(4, 5, "-0.03")
}

func TestAThousandWhatsAppUpdatesInAnotherGroupingChangeNothing(t *testing.T) {
	t.Parallel()
	r := startWith(t, whatsapp.Name)
	var updates []provider.Sample
	for n := range 1000 {
		updates = append(updates, message("", strconv.Itoa(n/2), []event.Status{event.Sent, event.Delivered}[n%2]))
	}
	post := func(samples []provider.Sample) []sender.Reply {
		request, err := whatsapp.SignBatch(samples, r.hooks.Source.Endpoint(r.URL), r.hooks.Key)
		require.NoError(t, err)
		reply := r.Post(request)
		require.Equal(t, http.StatusOK, reply.Status)
		require.Len(t, reply.Events, len(samples))
		return reply.Events
	}
	first := post(updates)
	r.requireBooks(500, 500, "-3.75")

	slices.Reverse(updates)
	for part := range slices.Chunk(updates, 300) {
		for _, reply := range post(part) {
			require.Equal(t, "duplicate event_id", verdict(reply))
		}
	}
	require.Equal(t, "duplicate 1/1 1/1", counts(r.replay(first[501].Event)))
	require.Equal(t, 1, r.counted(event.OriginReplay, event.Duplicate), "a replay applies the chosen event only")
	r.requireBooks(500, 500, "-3.75")
}

func TestWhatsAppsHandshake(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Source("meta", whatsapp.Name, func(draft *source.Draft) { draft.HandshakeToken = "our-token" })
	ask := func(token string) (string, error) {
		return r.Intake.Handshake(t.Context(), "meta", url.Values{"hub.mode": {"subscribe"}, "hub.verify_token": {token}, "hub.challenge": {"42"}})
	}
	answer, err := ask("our-token")
	require.NoError(t, err)
	require.Equal(t, "42", answer)
	_, err = ask("a guess")
	require.True(t, fault.Is(err, fault.KindForbidden))
}

func TestTwilioBehindAProxy(t *testing.T) {
	t.Parallel()
	r := startWith(t, "twilio", func(config *apptest.Config) { config.PublicURL = "https://hooks.example.test" })
	for _, signedFor := range []string{"https://hooks.example.test", "https://hooks.example.test:443"} {
		request := r.hooks.Via(signedFor).Signed(message("", signedFor, event.Sent))
		request.URL = r.URL + strings.TrimPrefix(request.URL, signedFor)
		require.Equal(t, event.Accepted, r.Post(request).Outcome)
	}
	r.requireBooks(2, 2, "-0.015")

	// A second server has the wrong public URL. What it refused is recovered where the URL is right.
	wrong := apptest.Start(t, apptest.On(r.DatabaseURL))
	request := r.hooks.Signed(message("", "refused", event.Sent))
	request.URL = wrong.URL + strings.TrimPrefix(request.URL, r.PublicURL)
	require.Equal(t, event.RejectedSignature, r.Post(request).Outcome)
	refused, err := postgres.Get[ident.Delivery](t.Context(), r.DB, "SELECT id FROM deliveries WHERE strpos(detail, $1) > 0", request.URL)
	require.NoError(t, err, "the refusal shows the URL that was checked")
	require.Equal(t, "accepted 0/0 1/1", counts(r.replayDelivery(refused)))
}

func TestAReversalNeverExceedsItsTopUp(t *testing.T) {
	t.Parallel()
	r := startWith(t, "stripe")
	dispute := func(kind event.Type) provider.Sample {
		return with(payment(string(kind), "pay", "80"), func(s *provider.Sample) { s.Type = kind })
	}
	r.expect("held unknown_payment", dispute("payment.reversed"))
	r.expect("accepted", payment("paid", "pay", "50"))
	r.AwaitCount(1, "entries WHERE kind = 'reversal' AND amount = -50 AND linked IS NOT NULL")
	r.requireBooks(0, 0, "0.00")
	r.expect("accepted", dispute("payment.reinstated"))
	r.requireBooks(0, 0, "50.00")
}
