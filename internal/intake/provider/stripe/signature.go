package stripe

import (
	"crypto/hmac"
	"encoding/hex"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const signatureHeader = "Stripe-Signature"

// CheckSecret takes a signing secret, and refuses the API keys that are often pasted in its place.
func (Provider) CheckSecret(candidate secret.Text) error {
	for _, prefix := range []string{"sk_", "rk_", "pk_"} {
		if strings.HasPrefix(candidate.Reveal(), prefix) {
			return fault.Invalid("secret", "is an API key; paste the endpoint's signing secret, which starts with whsec_")
		}
	}
	return provider.TextSecret{}.CheckSecret(candidate)
}

// NewKey makes a key in the shape of a signing secret.
func (Provider) NewKey() provider.Key {
	return provider.SharedKey("whsec_" + provider.TextSecret{}.NewKey().Signing)
}

// Verify counts v1 signatures only, so that nobody can pick a weaker scheme.
func (Provider) Verify(request provider.Request, key secret.Text) (time.Time, *provider.Refusal) {
	header := request.Header.Get(signatureHeader)
	if header == "" {
		return time.Time{}, provider.MissingHeader(signatureHeader)
	}
	var timestamp string
	var signatures [][]byte
	for item := range strings.SplitSeq(header, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(item), "="); name {
		case "t":
			timestamp = value
		case "v1":
			if signature, err := hex.DecodeString(value); err == nil {
				signatures = append(signatures, signature)
			}
		}
	}
	signedAt, ok := provider.SignedTime(timestamp)
	if !ok || len(signatures) == 0 {
		return time.Time{}, provider.Unreadable(`The %s header is not of the form "t=SECONDS,v1=HEX".`, signatureHeader)
	}
	expected := sign(timestamp, request.Body, key)
	for _, signature := range signatures {
		if hmac.Equal(signature, expected) {
			return signedAt, nil
		}
	}
	return time.Time{}, provider.Mismatch("The signature does not match. Each endpoint has its own signing secret, and so has the Stripe CLI.")
}

// sign keys with the whole secret. Unlike Standard Webhooks, it does not decode what follows whsec_.
func sign(timestamp string, body []byte, key secret.Text) []byte {
	return provider.MAC([]byte(key.Reveal()), timestamp+".", body)
}
