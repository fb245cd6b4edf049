package whatsapp

import (
	"crypto/hmac"
	"encoding/hex"
	"net/url"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	signatureHeader = "X-Hub-Signature-256"
	signaturePrefix = "sha256="
)

// Verify returns no time, because Meta signs none.
func (Provider) Verify(request provider.Request, key secret.Text) (time.Time, *provider.Refusal) {
	header := request.Header.Get(signatureHeader)
	encoded, prefixed := strings.CutPrefix(header, signaturePrefix)
	signature, err := hex.DecodeString(encoded)
	switch {
	case header == "":
		return time.Time{}, provider.MissingHeader(signatureHeader)
	case !prefixed || err != nil:
		return time.Time{}, provider.Unreadable(`The %s header is not of the form "sha256=HEX".`, signatureHeader)
	case !hmac.Equal(signature, sign(request.Body, key)):
		return time.Time{}, provider.Mismatch("The signature does not match. Check that the secret is the app secret, not the verify token or an access token.")
	}
	return time.Time{}, nil
}

func sign(body []byte, key secret.Text) []byte { return provider.MAC([]byte(key.Reveal()), "", body) }

// Handshake answers the GET with which Meta proves a callback URL.
func (Provider) Handshake(query url.Values, token secret.Text) (answer string, ok bool) {
	matches := hmac.Equal([]byte(query.Get("hub.verify_token")), []byte(token.Reveal()))
	if token == "" || !matches || query.Get("hub.mode") != "subscribe" {
		return "", false
	}
	return query.Get("hub.challenge"), true
}
