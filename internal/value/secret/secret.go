// Package secret keeps signing secrets encrypted at rest and out of logs.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
)

const keyBytes = 32

// Text is a secret in the clear. It prints and marshals as a placeholder, so
// showing one takes a deliberate Reveal.
type Text string

func (Text) String() string { return "[secret]" }

// GoString hides the secret from %#v.
func (t Text) GoString() string { return t.String() }

// MarshalText hides the secret from JSON and slog.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// Reveal returns the secret itself.
func (t Text) Reveal() string { return string(t) }

// Random returns 32 random bytes in base64, the form of HOOKLEDGER_SECRET_KEY.
func Random() Text {
	key := make([]byte, keyBytes)
	rand.Read(key)
	return Text(base64.StdEncoding.EncodeToString(key))
}

// ErrWrongKey means that a stored secret was sealed under another key.
var ErrWrongKey = errors.New("HOOKLEDGER_SECRET_KEY is not the key that this database's secrets were encrypted with")

// Box seals and opens secrets with AES-256-GCM.
type Box struct {
	aead      cipher.AEAD
	digestKey []byte
}

// NewBox takes the installation's key.
func NewBox(key Text) (*Box, error) {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(key.Reveal()))
	if err != nil || len(raw) != keyBytes {
		return nil, errors.New("HOOKLEDGER_SECRET_KEY must be 32 bytes in base64; make one with: openssl rand -base64 32")
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	digestKey, err := hkdf.Expand(sha256.New, raw, "digests", keyBytes)
	return &Box{aead, digestKey}, err
}

// Seal encrypts text for the row named by owner, so that it opens in no other row.
func (b *Box) Seal(text Text, owner string) []byte {
	return b.aead.Seal(nil, nil, []byte(text), []byte(owner))
}

// Open decrypts what Seal made for the same owner.
func (b *Box) Open(sealed []byte, owner string) (Text, error) {
	text, err := b.aead.Open(nil, nil, sealed, []byte(owner))
	if err != nil {
		return "", ErrWrongKey
	}
	return Text(text), nil
}

const digestMark = "hidden."

// Digest stands for a secret where it must be recognised again, and never read. It is keyed, so no guess can be tested against it.
func (b *Box) Digest(text Text, owner string) Text {
	mac := hmac.New(sha256.New, b.digestKey)
	mac.Write([]byte(owner + "\n" + text.Reveal()))
	return Text(digestMark + hex.EncodeToString(mac.Sum(nil)[:16]))
}

var digestForm = regexp.MustCompile(regexp.QuoteMeta(digestMark) + `[0-9a-f]{32}`)

// HoldsDigest reports text with a digest's form in it.
func (t Text) HoldsDigest() bool {
	return strings.Contains(string(t), digestMark) && digestForm.MatchString(string(t))
}
