package intake_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// get gives a reply's status, one of its headers and its body.
func get(t *testing.T, request provider.Request, header string) string {
	t.Helper()
	asked, err := http.NewRequestWithContext(t.Context(), http.MethodGet, request.URL, nil)
	require.NoError(t, err)
	reply, err := http.DefaultClient.Do(asked)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return fmt.Sprintf("%d %s %s", reply.StatusCode, reply.Header.Get(header), body)
}

func (r rig) newestDelivery() ident.Delivery {
	r.t.Helper()
	id, err := postgres.Get[ident.Delivery](r.t.Context(), r.DB, "SELECT max(id) FROM deliveries")
	require.NoError(r.t, err)
	return id
}

func TestASinchBatchToThreePeopleIsThreeDebits(t *testing.T) {
	t.Parallel()
	r := startWith(t, "sinch")
	for range 2 {
		for _, to := range []address.Address{"+12025550101", "+12025550102", "+12025550103"} {
			for _, status := range []event.Status{event.Sent, event.Delivered} {
				r.hooks.Deliver(with(message("", "batch", status), func(s *provider.Sample) { s.To = to }))
			}
		}
	}
	r.requireBooks(3, 3, "-0.0225")
	assert.Equal(t, 6, r.counted(event.OriginProvider, event.Duplicate))
}

func TestAReceiptWithNoAddressesWaitsForItsMessageOrItsReservation(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	jasmin := r.Source("jasmin", "jasmin")
	receipt := func(id, more string) string {
		return get(t, jasmin.Raw("&level=2&message_status=DELIVRD&id="+id+more, ""), "Hookledger-Outcome")
	}
	assert.Equal(t, "200 accepted ACK/Jasmin", receipt("carried", "&reservation="+platform.Reserve(acme, "carried").ID.String()))
	assert.Equal(t, "200 held ACK/Jasmin", receipt("linked", ""))
	assert.Equal(t, "200 held ACK/Jasmin", receipt("filed", ""))
	assert.Equal(t, 2, r.Count("holds WHERE reason = 'unknown_message'"))
	assert.Contains(t, receipt("", ""), `400 rejected_malformed {"outcome"`, "Jasmin must not hear that it succeeded")

	platform.Link(platform.Reserve(acme, "linked").ID, jasmin.Name(), "linked")
	jasmin.Deliver(message("", "filed", event.Queued))
	r.AwaitCount(0, "holds")
	r.requireBooks(3, 3, "0.97")
}

func TestEachPartThatArrivesApartPaysItsShareOfTheReservation(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	vonage := r.Source("vonage", "vonage-sms")
	granted := platform.Reserve(acme, "long", `"segments": 3`)
	assert.Equal(t, "vonage client-ref", fmt.Sprint(granted.Passes[1].Source, " ", granted.Passes[1].Field))
	for _, part := range []string{"1", "2", "3", "1"} {
		vonage.Deliver(carrying(granted.ID, part, event.Sent))
		vonage.Deliver(carrying(granted.ID, part, event.Delivered))
	}
	assert.Equal(t, "balance 0.97, reserved 0.00, available 0.97", r.Funds(acme))
	assert.Zero(t, r.Count("messages WHERE other_amount IS NOT NULL"))
	r.RequireVerified()
}

func TestARequestWithNoCredentialsIsChallengedAndIsNoRefusal(t *testing.T) {
	t.Parallel()
	r := startWith(t, "bandwidth")
	bare := provider.Request{URL: r.hooks.Source.Endpoint(r.URL)}
	assert.Contains(t, get(t, bare, "WWW-Authenticate"), `401 Basic realm="hookledger"`)
	assert.Zero(t, r.Count("requests")+r.Count("deliveries")+r.Count("counters"))

	require.NoError(t, r.hooks.Remap(custom.Preset("kannel").Provider().Document()))
	assert.Equal(t, "200 dropped ", get(t, r.hooks.Raw("&id=1&status=0", ""), "Hookledger-Outcome"), "a server's stale copy must not go on asking")
}

type lockedLog struct {
	sync.Mutex
	bytes.Buffer
}

func (l *lockedLog) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Buffer.Write(line)
}

func TestASecretIsNeverStoredAndItsRequestIsStillRecovered(t *testing.T) {
	t.Parallel()
	const password, later = "a-password-to-look-for", "another-that-comes-later"
	var log lockedLog
	r := startWith(t, "standard", func(c *apptest.Config) {
		c.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	mapping := func(auth string) custom.Document {
		return custom.Document(`{"auth": {` + auth + `}, "fields": {"message_id": "id", "from": "from", "to": "to"}, "constants": {"status": "sent"}}`)
	}
	encode := func(key string) string { return base64.StdEncoding.EncodeToString([]byte(key)) }
	proofs := map[string]func(key string) (query string, header http.Header){
		`"kind": "token", "query": "key"`:                         func(key string) (string, http.Header) { return "?key=" + key, http.Header{} },
		`"kind": "token", "header": "X-Key", "prefix": "Bearer "`: func(key string) (string, http.Header) { return "", http.Header{"X-Key": {"Bearer " + key}} },
		`"kind": "basic"`: func(key string) (string, http.Header) {
			return "", http.Header{"Authorization": {"Basic " + encode(key)}}
		},
	}
	sent := 0
	for auth, prove := range proofs {
		from := r.Mapped(fmt.Sprint("source", sent), mapping(auth), func(d *source.Draft) { d.Secret = "u:" + password })
		post := func(key, echo string) event.Outcome {
			sent++
			query, header := prove(key)
			body := fmt.Sprintf(`{"id": %d, "from": %q, "to": %q, "callback": %q}`, sent, apptest.Own, apptest.Outside, echo)
			return r.Post(provider.Request{URL: from.Source.Endpoint(r.URL) + query, Header: header, Body: []byte(body)}).Outcome
		}
		require.Equal(t, event.Accepted, post("u:"+password, "https://u:"+password+"@hooks.example.com"), auth)
		assert.Equal(t, "duplicate 1/1 1/1", counts(r.replayDelivery(r.newestDelivery())), auth)

		require.Equal(t, event.RejectedSignature, post(r.Box.Digest("u:"+password, from.Name().String()).Reveal(), ""), "what a page shows proves nothing")
		assert.Equal(t, event.RejectedSignature, r.replayDelivery(r.newestDelivery()).Outcome)

		require.Equal(t, event.RejectedSignature, post("u:"+later, ""), auth)
		_, err := source.AddSecret(t.Context(), r.DB, r.Box, apptest.Actor, from.Name(), source.Rotation{Secret: secret.Text("u:" + later)})
		require.NoError(t, err)
		assert.Equal(t, "accepted 0/0 1/1", counts(r.replayDelivery(r.newestDelivery())), auth)

		for _, wrong := range []string{`"kind": "token", "query": "elsewhere"`, `"kind": "hmac", "header": "X-Key"`} {
			require.NoError(t, from.Remap(mapping(wrong)))
			require.Equal(t, event.RejectedSignature, post("u:"+password, ""), auth)
			require.NoError(t, from.Remap(mapping(auth)))
			assert.Equal(t, "accepted 0/0 1/1", counts(r.replayDelivery(r.newestDelivery())), "%s under %s", auth, wrong)
		}
	}
	r.Stop()
	require.Contains(t, log.String(), "outcome=rejected_signature")
	r.App = apptest.Start(t, apptest.On(r.DatabaseURL))
	for _, hidden := range []string{password, later, encode("u:" + password), encode("u:" + later)} {
		assert.Empty(t, r.TablesWith(hidden))
		assert.False(t, strings.Contains(log.String(), hidden))
	}
}

func TestAnIDThatLooksLikeASecretIsNeverBilledAsItsDigest(t *testing.T) {
	t.Parallel()
	mapping := func(token, id string) custom.Document {
		return custom.Document(`{"auth": {"kind": "token", "query": "` + token + `"}, "format": "form",
			"fields": {"message_id": "` + id + `", "from": "from", "to": "to"}, "constants": {"status": "sent"}}`)
	}
	for firstID, want := range map[string]event.Outcome{"message_key": event.Accepted, "id": event.RejectedMalformed} {
		r := startMapped(t, mapping("key", "message_key"))
		request := r.hooks.Raw("&message_key=m1&from=%2B12025550100&to=%2B12025550101", "")
		require.NoError(t, r.hooks.Remap(mapping("elsewhere", firstID)))
		refused := r.Post(request)
		require.Equal(t, event.RejectedSignature, refused.Outcome)

		require.NoError(t, r.hooks.Remap(mapping("key", "message_key")))
		assert.Equal(t, want, r.replayDelivery(r.newestDelivery()).Outcome)
		r.Post(request)
		r.requireBooks(1, 1, "-0.0075")
	}
}

func TestAGoodSignatureHoldsThoughItCoversTheSecret(t *testing.T) {
	t.Parallel()
	const key = "a-secret-that-is-quoted"
	r := startWith(t, "standard")
	from := r.Mapped("signed", `{"auth": {"kind": "hmac", "header": "S", "signed": "{url}{body}"},
		"fields": {"message_id": "id", "from": "from", "to": "to", "text": "text"}, "constants": {"status": "sent"}}`, func(d *source.Draft) { d.Secret = key })
	body := fmt.Sprintf(`{"id": 1, "from": %q, "to": %q, "text": "It is %s"}`, apptest.Own, apptest.Outside, key)
	request := provider.Request{URL: from.Source.Endpoint(r.URL) + "?note=" + key, Body: []byte(body)}
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(request.URL + body))

	request.Header = http.Header{"S": {"00"}}
	require.Equal(t, event.RejectedSignature, r.Post(request).Outcome)
	assert.Empty(t, r.TablesWith(key))
	request.Header = http.Header{"S": {hex.EncodeToString(mac.Sum(nil))}}
	require.Equal(t, event.Accepted, r.Post(request).Outcome)
	assert.Equal(t, "duplicate 1/1 1/1", counts(r.replayDelivery(r.newestDelivery())))
}
