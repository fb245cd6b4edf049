package custom_test

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // A mapping may ask for it.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestEachProofPassesOnlyWithItsKey(t *testing.T) {
	t.Parallel()
	const key, address, body = "user:p+ss", "https://hooks.example.com/webhooks/a?x=1", `{"id": "1"}`
	mac := func(kind func() hash.Hash, signed string) []byte {
		signer := hmac.New(kind, []byte(key))
		signer.Write([]byte(signed))
		return signer.Sum(nil)
	}
	encode, signedAt := base64.StdEncoding.EncodeToString, time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		mapping custom.Document
		query   string
		header  http.Header
		at      time.Time
	}{
		{mapping: auth(`"kind": "token", "query": "k"`), query: "&k=user:p+ss"},
		{mapping: auth(`"kind": "token", "query": "k"`), query: "&k=user%3Ap%2Bss"},
		{mapping: auth(`"kind": "token", "header": "x-key"`), header: http.Header{"X-Key": {key}}},
		{mapping: auth(`"kind": "token", "header": "Authorization", "prefix": "Bearer "`), header: http.Header{"Authorization": {"bearer " + key}}},
		{mapping: auth(`"kind": "token", "header": "Authorization"`), header: http.Header{"Authorization": {"Bearer " + key}}},
		{mapping: auth(`"kind": "basic"`), header: http.Header{"Authorization": {"Basic " + encode([]byte(key))}}},
		{mapping: auth(`"kind": "hmac", "header": "S", "prefix": "v1="`), header: http.Header{"S": {"v1=" + hex.EncodeToString(mac(sha256.New, body))}}},
		{
			mapping: auth(`"kind": "hmac", "header": "S", "hash": "sha1", "encoding": "base64", "signed": "{url}\n{body}"`),
			header:  http.Header{"S": {encode(mac(sha1.New, address+"\n"+body))}},
		},
		{
			mapping: auth(`"kind": "hmac", "header": "S", "hash": "sha512", "signed": "{timestamp}.{body}", "timestamp_header": "T"`),
			header:  http.Header{"T": {"1767607200500"}, "S": {hex.EncodeToString(mac(sha512.New, "1767607200500."+body))}}, at: signedAt,
		},
		{mapping: custom.Preset("sinch").Provider().Document(), at: signedAt, header: http.Header{
			"X-Sinch-Webhook-Signature-Nonce": {"n"}, "X-Sinch-Webhook-Signature-Timestamp": {"1767607200"},
			"X-Sinch-Webhook-Signature": {encode(mac(sha256.New, body+".n.1767607200"))},
		}},
	} {
		p, request := mustRead(t, test.mapping), provider.Request{URL: address + test.query, Header: test.header, Body: []byte(body)}
		at, refusal := p.Verify(request, key)
		require.Nil(t, refusal, test.mapping)
		assert.Equal(t, test.at, at)

		_, refusal = p.Verify(request, key+"x")
		require.NotNil(t, refusal, test.mapping)
		assert.Equal(t, event.NoSecretMatches, refusal.Reason)
		_, refusal = p.Verify(provider.Request{URL: address}, key)
		assert.Equal(t, event.Unsigned, refusal.Reason)
		request.Body = append(request.Body, ' ')
		_, refusal = p.Verify(request, key)
		assert.Equal(t, p.Traits().SendsSecret, refusal == nil, test.mapping)
	}
}
