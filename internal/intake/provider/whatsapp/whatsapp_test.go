package whatsapp_test

import (
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestGroupingChangesNoItem(t *testing.T) {
	t.Parallel()
	samples := make([]provider.Sample, 1000)
	for i := range samples {
		samples[i] = provider.Sample{SubjectID: strconv.Itoa(i), Type: "message.delivered", From: "+12025550100", To: "+12025550101"}
	}
	read := func(size int) (items []event.Item) {
		for group := range slices.Chunk(samples, size) {
			request, err := whatsapp.SignBatch(group, "", "key")
			require.NoError(t, err)
			_, refusal := whatsapp.Provider{}.Verify(request, "key")
			require.Nil(t, refusal)
			items = append(items, whatsapp.Provider{}.Parse(request, provider.Settings{})...)
		}
		return items
	}
	whole := read(len(samples))
	require.Len(t, whole, len(samples))
	assert.Equal(t, &event.Terms{Category: whatsapp.SampleCategory}, whole[999].Facts.Message.Terms)
	assert.Equal(t, whole, read(7))
}

func TestHandshake(t *testing.T) {
	t.Parallel()
	var subject provider.Handshaker = whatsapp.Provider{}
	query := func(mode, token string) url.Values {
		return url.Values{"hub.mode": {mode}, "hub.verify_token": {token}, "hub.challenge": {"1158201444"}}
	}
	answer, ok := subject.Handshake(query("subscribe", "token"), "token")
	assert.True(t, ok)
	assert.Equal(t, "1158201444", answer)

	_, ok = subject.Handshake(query("subscribe", "other"), "token")
	assert.False(t, ok)
	_, ok = subject.Handshake(query("unsubscribe", "token"), "token")
	assert.False(t, ok)
	_, ok = subject.Handshake(query("subscribe", ""), "")
	assert.False(t, ok, "a source with no token answers nobody")
}
