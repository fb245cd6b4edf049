package stripe_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/stripe"
	"github.com/hookledger/hookledger/internal/value/money"
)

var subject stripe.Provider

func TestOfficialSDKAgrees(t *testing.T) {
	t.Parallel()
	key := subject.NewKey().Signing
	request, err := subject.Sign(provider.Sample{Type: "payment.succeeded", Amount: new(money.Must("20")), SignedAt: time.Now()}, "", key)
	require.NoError(t, err)
	theirs := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: request.Body, Secret: key.Reveal()}).Header
	for header, valid := range map[string]bool{
		request.Header.Get("Stripe-Signature"):               true,
		theirs + ",v0=00":                                    true,
		strings.Replace(theirs, "v1=", "v1=00,v1=zz,v1=", 1): true,
		strings.Replace(theirs, "v1=", "v0=", 1):             false,
		strings.Replace(theirs, "t=", "t=1", 1):              false,
	} {
		request.Header.Set("Stripe-Signature", header)
		_, refusal := subject.Verify(request, key)
		assert.Equal(t, valid, refusal == nil, header)
		assert.Equal(t, valid, webhook.ValidatePayloadIgnoringTolerance(request.Body, header, key.Reveal()) == nil, header)
	}
}

func TestAnAPIKeyIsNotASigningSecret(t *testing.T) {
	t.Parallel()
	assert.ErrorContains(t, subject.CheckSecret("sk_test_1"), "is an API key")
}

func TestSampleAmountIsNeverRounded(t *testing.T) {
	t.Parallel()
	_, err := subject.Sign(provider.Sample{Type: "payment.succeeded", Amount: new(money.Must("0.005"))}, "", "k")
	assert.ErrorContains(t, err, "more decimal places")
}
