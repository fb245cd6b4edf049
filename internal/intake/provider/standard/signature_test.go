package standard_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

var (
	subject standard.Provider
	body    = []byte(`{"type":"ping"}`)
)

func TestOfficialLibraryAgrees(t *testing.T) {
	t.Parallel()
	key, now := subject.NewKey().Signing, time.Now()
	official, err := webhooks.NewWebhook(key.Reveal())
	require.NoError(t, err)
	ours, err := standard.SignBody("e-1", now, body, key)
	require.NoError(t, err)
	require.NoError(t, official.Verify(body, ours))

	signature, err := official.Sign("e-1", now, body)
	require.NoError(t, err)
	for _, family := range []string{"Webhook-", "Svix-"} {
		request := provider.Request{Body: body, Header: http.Header{
			family + "Id":        {"e-1"},
			family + "Timestamp": {strconv.FormatInt(now.Unix(), 10)},
			family + "Signature": {"v2,AAAA junk v1,AAAA " + signature},
		}}
		_, refusal := subject.Verify(request, secret.Text(strings.TrimPrefix(key.Reveal(), "whsec_")))
		assert.Nil(t, refusal)
		assert.Equal(t, "e-1", subject.Parse(request, provider.Settings{})[0].ID)
	}
}

func TestTheKeyedIDIsTheSignedOne(t *testing.T) {
	t.Parallel()
	key := subject.NewKey().Signing
	signed, err := standard.SignBody("signed", time.Now(), body, key)
	require.NoError(t, err)
	request := provider.Request{Body: body, Header: http.Header{"Webhook-Id": {"forged"}}}
	for name, values := range signed {
		request.Header[strings.Replace(name, "Webhook", "Svix", 1)] = values
	}
	_, refusal := subject.Verify(request, key)
	require.Nil(t, refusal)
	assert.Equal(t, "signed", subject.Parse(request, provider.Settings{})[0].ID)
}

func TestKeyPair(t *testing.T) {
	t.Parallel()
	rawPublic, rawPrivate, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	public := secret.Text("whpk_" + base64.StdEncoding.EncodeToString(rawPublic))
	private := secret.Text("whsk_" + base64.StdEncoding.EncodeToString(rawPrivate))
	require.NoError(t, subject.CheckSecret(public))
	require.ErrorContains(t, subject.CheckSecret(private), "private key")
	_, err = subject.Sign(provider.Sample{Type: "message.sent"}, "", public)
	require.ErrorIs(t, err, standard.ErrPublicKey)

	verify := func(header http.Header) *provider.Refusal {
		_, refusal := subject.Verify(provider.Request{Header: header, Body: body}, public)
		return refusal
	}
	header, err := standard.SignBody("e-1", time.Now(), body, private)
	require.NoError(t, err)
	assert.Nil(t, verify(header))

	header.Set("Webhook-Signature", strings.Repeat(header.Get("Webhook-Signature")+" ", 1000))
	assert.Equal(t, event.BadHeader, verify(header).Reason, "each listed signature would cost a pass over the body")

	header, err = standard.SignBody("e-1", time.Now(), body, secret.Text(base64.StdEncoding.EncodeToString(rawPublic)))
	require.NoError(t, err)
	assert.Equal(t, event.NoSecretMatches, verify(header).Reason, "a public key is no HMAC secret")
}

func TestMillisecondsAreLeftToTheWindow(t *testing.T) {
	t.Parallel()
	key := subject.NewKey().Signing
	header, err := standard.SignBody("e-1", time.Unix(time.Now().UnixMilli(), 0), body, key)
	require.NoError(t, err)
	at, refusal := subject.Verify(provider.Request{Header: header, Body: body}, key)
	require.Nil(t, refusal)
	assert.Equal(t, 9999, at.Year())
}
