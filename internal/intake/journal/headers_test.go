package journal_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
)

func TestHeadersAreStoredShortAndReadWhole(t *testing.T) {
	t.Parallel()
	sent := journal.Headers{"Content-Type": {"text/plain"}, "Webhook-Id": {`a"]`}, "Webhook-Signature": {"one", "two"}, "C": {"its own"}}
	stored, err := json.Marshal(sent)
	require.NoError(t, err)
	require.JSONEq(t, `{"c": "text/plain", "i": "a\"]", "Webhook-Signature": ["one", "two"], "C": ["its own"]}`, string(stored))

	const inFull = `{"Content-Type": ["text/plain"], "Webhook-Id": ["a\"]"], "Webhook-Signature": ["one", "two"], "C": ["its own"]}`
	for _, form := range []string{string(stored), inFull} {
		var read journal.Headers
		require.NoError(t, json.Unmarshal([]byte(form), &read))
		require.Equal(t, sent, read)
	}
}
