package catalog_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/segment"
	"github.com/hookledger/hookledger/internal/value/text"
)

// requireSound checks what intake relies on, whatever the bytes were.
func requireSound(t *testing.T, items []event.Item) {
	t.Helper()
	require.NotEmpty(t, items)
	for _, item := range items {
		if item.ID != "" || item.Facts != nil {
			require.NoError(t, text.CheckID("event", item.ID))
		}
		switch {
		case item.Malformed != nil:
			require.True(t, item.Facts == nil && item.Dropped == "")
			require.True(t, fault.Is(item.Malformed, fault.KindInvalid))
			require.NotEmpty(t, fault.As(item.Malformed).Field)
			requireStorable(t, item.Malformed.Error())
		case item.Dropped != "":
			require.Nil(t, item.Facts)
			requireStorable(t, item.Dropped)
		default:
			requireSoundFacts(t, item.Facts)
		}
	}
}

func requireStorable(t *testing.T, texts ...string) {
	t.Helper()
	for _, written := range texts {
		require.Equal(t, text.Text(written), written)
	}
}

func requireSoundFacts(t *testing.T, facts *event.Facts) {
	t.Helper()
	require.NotNil(t, facts)
	require.NotEqual(t, facts.Message == nil, facts.Payment == nil)
	require.NoError(t, text.CheckID("subject", facts.SubjectID()))
	require.True(t, facts.Amount == nil || facts.Amount.Sign() >= 0)
	require.Equal(t, time.UTC, facts.OccurredAt.Location())
	_, err := json.Marshal(facts)
	require.NoError(t, err)

	ids := []string{string(facts.Account)}
	if payment := facts.Payment; payment != nil {
		require.NotNil(t, facts.Amount)
		require.Len(t, facts.Currency, 3)
		ids = append(ids, payment.TopUp, payment.Reversal, payment.Payer)
	} else {
		message := facts.Message
		if message.Status == event.Received {
			require.NotEmpty(t, message.From)
			require.NotEmpty(t, message.To)
		}
		require.Contains(t, event.Statuses, message.Status)
		require.True(t, message.Segments >= 0 && message.Segments <= segment.Max)
		require.NoError(t, text.CheckID("channel", string(message.Channel)))
		requireStorable(t, facts.ProviderType, message.Text, message.ErrorCode)
		for _, attachment := range message.Attachments {
			requireStorable(t, attachment.URL, attachment.ContentType, attachment.MediaID)
		}
		ids = append(ids, string(message.From), string(message.To), string(message.UserID))
	}
	for _, id := range ids {
		if id != "" {
			require.NoError(t, text.CheckID("id", id))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range payloadCases {
		f.Add(test.query, test.body)
	}
	f.Fuzz(func(t *testing.T, query, body string) {
		for _, p := range catalog.All() {
			parse(t, p.Traits().Name, query, body)
		}
	})
}

// FuzzVerify replaces one header of a signed request. The verifying key has signed nothing, so every result must be a refusal.
func FuzzVerify(f *testing.F) {
	providers := catalog.All()
	requests := make([]provider.Request, len(providers))
	strangers := make([]provider.Key, len(providers))
	for i, p := range providers {
		requests[i], strangers[i] = stored(f, p, usualSample(p), p.NewKey()), p.NewKey()
		for name, values := range requests[i].Header {
			f.Add(uint8(i), uint8(slices.Index(p.Traits().Headers, name)), values[0], requests[i].URL)
		}
	}
	f.Fuzz(func(t *testing.T, pick, which uint8, value, url string) {
		i := int(pick) % len(providers)
		request, names := requests[i], providers[i].Traits().Headers
		request.URL, request.Header = url, request.Header.Clone()
		request.Header.Set(names[int(which)%len(names)], value)
		_, refusal := providers[i].Verify(request, strangers[i].Verifying)
		require.NotNil(t, refusal)
		require.Contains(t, []event.Reason{event.Unsigned, event.BadHeader, event.NoSecretMatches}, refusal.Reason)
		require.LessOrEqual(t, len(refusal.Detail), text.MaxNoteBytes)
		requireStorable(t, refusal.Detail)
	})
}
