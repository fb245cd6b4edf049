package twilio_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twilio/twilio-go/client"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/value/event"
)

const token = "0123456789abcdef0123456789abcdef"

var (
	subject twilio.Provider
	sample  = provider.Sample{SubjectID: "m", Type: "message.received", Account: "a", From: "+12025550100", To: "12345", Text: " é+& "}
)

func TestOfficialSDKAgrees(t *testing.T) {
	t.Parallel()
	official := client.NewRequestValidator(token)
	for _, test := range []struct {
		signed, public string
		valid          bool
	}{
		{"https://example.com/w#rc=5&rp=all", "https://example.com/w", true},
		{"https://example.com:443/w", "https://example.com/w", true},
		{"https://example.com/w", "https://example.com:443/w", true},
		{"https://example.com/w", "https://example.com:8443/w", true},
		{"http://example.com:80/w", "http://example.com/w", true},
		{"https://example.com/w", "http://example.com/w", false},
		{"https://example.com/w", "https://example.com/other", false},
	} {
		request, err := subject.Sign(sample, test.signed, token)
		require.NoError(t, err)
		request.URL = test.public + "?account=a"
		_, refusal := subject.Verify(request, token)
		assert.Equal(t, test.valid, refusal == nil, test)
		assert.Equal(t, test.valid, official.ValidateBody(request.URL, request.Body, request.Header.Get("X-Twilio-Signature")), test)
	}
}

func TestRefusalShowsTheURLsButNoPassword(t *testing.T) {
	t.Parallel()
	request, err := subject.Sign(sample, "https://user:hunter2@example.com/w", token)
	require.NoError(t, err)
	request.URL = strings.Replace(request.URL, "account=a", "account=b", 1)
	_, refusal := subject.Verify(request, token)
	require.NotNil(t, refusal)
	assert.Contains(t, refusal.Detail, "example.com/w?account=b")
	assert.Contains(t, refusal.Detail, "example.com:443/w?account=b")
	assert.NotContains(t, refusal.Detail, "hunter2")
}

func TestSharedKeySelectsTheHash(t *testing.T) {
	t.Parallel()
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("https://example.com/wA1B2"))
	request := provider.Request{URL: "https://example.com/w", Body: []byte("B=2&A=1"), Header: http.Header{
		"X-Twilio-Signature":                   {base64.StdEncoding.EncodeToString(mac.Sum(nil))},
		"X-Twilio-Webhooks-Signature-Settings": {"key=k,algorithm=HMAC_SHA256"},
	}}
	_, refusal := subject.Verify(request, token)
	assert.Nil(t, refusal)

	request.Header.Set("X-Twilio-Webhooks-Signature-Settings", "key=k,algorithm=NONE")
	_, refusal = subject.Verify(request, token)
	assert.Equal(t, event.BadHeader, refusal.Reason)
}
