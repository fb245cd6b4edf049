package telnyx

import (
	"crypto/ed25519"
	"encoding/base64"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	signatureHeader = "Telnyx-Signature-Ed25519"
	timestampHeader = "Telnyx-Timestamp"
)

// decode returns nil unless text is base64 of exactly size bytes.
func decode(text string, size int) []byte {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(raw) != size {
		return nil
	}
	return raw
}

// CheckSecret takes an ed25519 public key in base64.
func (Provider) CheckSecret(candidate secret.Text) error {
	if decode(candidate.Reveal(), ed25519.PublicKeySize) == nil {
		return fault.Invalid("secret", "must be the account's public key: 44 characters of base64, and not an API key")
	}
	return nil
}

// NewKey makes a key pair, each half in base64.
func (Provider) NewKey() provider.Key {
	public, private, _ := ed25519.GenerateKey(nil) // The default source of randomness never fails.
	return provider.Key{
		Signing:   secret.Text(base64.StdEncoding.EncodeToString(private)),
		Verifying: secret.Text(base64.StdEncoding.EncodeToString(public)),
	}
}

// Verify checks the signature with the account's public key.
// Telnyx publishes no test vector for v2.
func (Provider) Verify(request provider.Request, key secret.Text) (time.Time, *provider.Refusal) {
	for _, name := range []string{signatureHeader, timestampHeader} {
		if request.Header.Get(name) == "" {
			return time.Time{}, provider.MissingHeader(strings.ToLower(name))
		}
	}
	timestamp := request.Header.Get(timestampHeader)
	signedAt, ok := provider.SignedTime(timestamp)
	signature := decode(request.Header.Get(signatureHeader), ed25519.SignatureSize)
	public := decode(key.Reveal(), ed25519.PublicKeySize)
	switch {
	case !ok:
		return time.Time{}, provider.Unreadable("The telnyx-timestamp header is not a time in Unix seconds.")
	case signature == nil:
		return time.Time{}, provider.Unreadable("The telnyx-signature-ed25519 header is not an ed25519 signature in base64.")
	case public == nil || !ed25519.Verify(public, signedContent(timestamp, request.Body), signature):
		return time.Time{}, provider.Mismatch("The signature does not match: the public key is another account's or has been rotated, or the body changed on the way.")
	}
	return signedAt, nil
}

func signedContent(timestamp string, body []byte) []byte {
	return append([]byte(timestamp+"|"), body...)
}
