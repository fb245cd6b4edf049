package catalog_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const endpoint = "https://hooks.example.com/webhooks/main"

var (
	signedAt = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	allTypes = []event.Type{
		"message.queued", "message.sent", "message.failed", "message.undelivered", "message.delivered",
		"message.read", "message.received", "payment.succeeded", "payment.reversed", "payment.reinstated",
	}
)

// What each provider cannot send, beyond what its traits rule out, and what its samples carry.
var abilities = map[provider.Name]struct {
	lacks                     []event.Type
	account, amount, segments bool
}{
	"standard": {lacks: []event.Type{"payment.reversed", "payment.reinstated"}, account: true, amount: true, segments: true},
	"twilio":   {account: true, segments: true},
	"telnyx":   {amount: true, segments: true},
	"vonage":   {lacks: []event.Type{"message.queued"}, amount: true, segments: true},
	"whatsapp": {lacks: []event.Type{"message.queued", "message.undelivered"}},
	"stripe":   {account: true, amount: true},
}

func find(t testing.TB, name provider.Name) provider.Provider {
	t.Helper()
	found, ok := catalog.Find(name)
	require.True(t, ok, name)
	return found
}

func sample(kind event.Type) provider.Sample {
	return provider.Sample{
		EventID: "e-" + string(kind), SubjectID: "s-1", Type: kind, Account: "acme & co",
		From: "+12025550100", To: "+447700900123", Text: " Café + 50% & 👍 ", Segments: 2,
		Amount: new(money.Must("12.50")), Currency: "USD",
		OccurredAt: signedAt.Add(-time.Minute), SignedAt: signedAt,
	}
}

// usualSample is one that the provider can send.
func usualSample(p provider.Provider) provider.Sample {
	if p.Traits().Messages {
		return sample("message.received")
	}
	return sample("payment.succeeded")
}

// stored signs a sample and keeps only the headers that a replay would have.
func stored(t testing.TB, p provider.Provider, sample provider.Sample, key provider.Key) provider.Request {
	t.Helper()
	request, err := p.Sign(sample, endpoint, key.Signing)
	require.NoError(t, err)
	for name := range request.Header {
		if !slices.Contains(p.Traits().Headers, name) {
			request.Header.Del(name)
		}
	}
	return request
}

func only(t *testing.T, items []event.Item) event.Item {
	t.Helper()
	require.Len(t, items, 1)
	return items[0]
}

func eachProvider(t *testing.T, test func(t *testing.T, p provider.Provider, key provider.Key)) {
	t.Parallel()
	for _, p := range catalog.All() {
		t.Run(string(p.Traits().Name), func(t *testing.T) { test(t, p, p.NewKey()) })
	}
}

func TestEveryTypeRoundTrips(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider.Provider, key provider.Key) {
		traits := p.Traits()
		can := abilities[traits.Name]
		keys := map[string]bool{}
		for _, kind := range allTypes {
			sent := sample(kind)
			isMessage := sent.Status() != ""
			if slices.Contains(can.lacks, kind) || (isMessage && !traits.Messages) || (!isMessage && !traits.Payments) {
				_, err := p.Sign(sent, endpoint, key.Signing)
				require.ErrorIs(t, err, provider.ErrCannotSend, kind)
				continue
			}
			request := stored(t, p, sent, key)
			at, refusal := p.Verify(request, key.Verifying)
			require.Nil(t, refusal, kind)
			if traits.Window == 0 {
				assert.Zero(t, at)
			} else {
				assert.Equal(t, signedAt, at)
			}

			item := only(t, p.Parse(request, provider.Settings{}))
			require.NotNil(t, item.Facts, "%s: %+v", kind, item)
			assert.Equal(t, kind, item.Facts.Type())
			assert.NotContains(t, keys, item.ID)
			keys[item.ID] = true
			if can.account && (isMessage || kind == "payment.succeeded") {
				assert.Equal(t, sent.Account, item.Facts.Account)
			}
			if can.amount {
				assert.Equal(t, "12.50 USD", item.Facts.Amount.String()+" "+string(item.Facts.Currency))
			}
			if message := item.Facts.Message; isMessage {
				assert.Equal(t, sent.From, message.From)
				assert.Equal(t, sent.To, message.To)
				assert.Equal(t, can.segments, message.Segments == sent.Segments)
				assert.True(t, message.Status != event.Received || message.Text == sent.Text, message.Text)
			}

			sent.Attempt, sent.SignedAt = 1, signedAt.Add(time.Hour)
			retry := stored(t, p, sent, key)
			assert.NotEqual(t, request.Body, retry.Body)
			assert.Equal(t, item, only(t, p.Parse(retry, provider.Settings{})))
		}
	})
}

func TestUnknownTypeIsDroppedUnderItsID(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider.Provider, key provider.Key) {
		request := stored(t, p, sample("contact.updated"), key)
		_, refusal := p.Verify(request, key.Verifying)
		require.Nil(t, refusal)
		item := only(t, p.Parse(request, provider.Settings{}))
		assert.NotEmpty(t, item.Dropped)
		assert.NotEmpty(t, item.ID)
	})
}

func TestRefusals(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider.Provider, key provider.Key) {
		good := stored(t, p, usualSample(p), key)
		refused := func(want event.Reason, request provider.Request, with secret.Text) string {
			t.Helper()
			at, refusal := p.Verify(request, with)
			require.NotNil(t, refusal)
			assert.Equal(t, want, refusal.Reason, refusal.Detail)
			assert.Zero(t, at)
			assert.NotContains(t, refusal.Detail, with.Reveal())
			for _, values := range good.Header {
				assert.NotContains(t, refusal.Detail, values[0])
			}
			return refusal.Detail
		}
		refused(event.NoSecretMatches, good, p.NewKey().Verifying)

		tampered := good
		tampered.Body = bytes.Replace(good.Body, []byte("50"), []byte("51"), 1)
		refused(event.NoSecretMatches, tampered, key.Verifying)

		for name := range good.Header {
			changed := good
			changed.Header = good.Header.Clone()
			changed.Header.Del(name)
			assert.Contains(t, strings.ToLower(refused(event.Unsigned, changed, key.Verifying)), strings.ToLower(name))

			want := event.BadHeader
			if name == "Webhook-Id" {
				want = event.NoSecretMatches
			}
			changed.Header.Set(name, "?")
			refused(want, changed, key.Verifying)
		}
	})
}

func TestSignedTimeCannotBeChanged(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider.Provider, key provider.Key) {
		request := stored(t, p, usualSample(p), key)
		changed := false
		for _, values := range request.Header {
			if later := strings.Replace(values[0], "1767607200", "1767607201", 1); later != values[0] {
				values[0], changed = later, true
			}
		}
		_, refusal := p.Verify(request, key.Verifying)
		assert.Equal(t, changed, refusal != nil)
	})
}

func TestSecrets(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider.Provider, key provider.Key) {
		require.NoError(t, p.CheckSecret(key.Verifying))
		assert.Equal(t, p.Traits().PublicKey, key.Signing != key.Verifying)
		for _, bad := range []secret.Text{"", "two words", "a\x00"} {
			err := p.CheckSecret(bad)
			require.True(t, fault.Is(err, fault.KindInvalid), "%q", bad.Reveal())
			assert.Equal(t, "secret", fault.As(err).Field)
		}
	})
}

func TestReplies(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider.Provider, _ provider.Key) {
		success, unsigned := http.StatusOK, http.StatusUnauthorized
		switch p.Traits().Name {
		case "twilio":
			success = http.StatusNoContent
		case "vonage":
			unsigned = http.StatusServiceUnavailable
		}
		for _, outcome := range []event.Outcome{event.Accepted, event.Duplicate, event.Conflict, event.Held, event.Dropped} {
			assert.Equal(t, success, p.Status(outcome, ""))
		}
		assert.Equal(t, unsigned, p.Status(event.RejectedSignature, event.Unsigned))
		assert.Equal(t, http.StatusUnauthorized, p.Status(event.RejectedSignature, event.NoSecretMatches))
		assert.Equal(t, http.StatusForbidden, p.Status(event.RejectedWindow, event.TooOld))
		assert.Equal(t, http.StatusBadRequest, p.Status(event.RejectedMalformed, event.InvalidField))
	})
}
