package provider

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// UsualWindow is the default replay window of a provider that signs each attempt afresh.
const UsualWindow = 5 * time.Minute

// No provider retries for longer than 30 days.
const maxWindowSeconds = 30 * 24 * 60 * 60

// CheckWindow refuses a replay window that is out of range.
func CheckWindow(field string, seconds int) error {
	if seconds < 1 || seconds > maxWindowSeconds {
		return fault.Invalid(field, "must be from 1 to %d (30 days)", maxWindowSeconds)
	}
	return nil
}

// lastSecond is the end of the year 9999 in Unix time: the latest that RFC 3339 can spell.
const lastSecond = 253402300799

// Missing refuses a request that lacks a part of its signature.
func Missing(part string) *Refusal {
	return &Refusal{Reason: event.Unsigned, Detail: "The request has no " + part + "."}
}

// MissingHeader is Missing for a header.
func MissingHeader(header string) *Refusal { return Missing(header + " header") }

// Unreadable refuses a signature that is not in the provider's form.
func Unreadable(format string, args ...any) *Refusal {
	return &Refusal{Reason: event.BadHeader, Detail: text.Text(fmt.Sprintf(format, args...))}
}

// Mismatch refuses a well-formed signature that the key did not make.
func Mismatch(format string, args ...any) *Refusal {
	return &Refusal{Reason: event.NoSecretMatches, Detail: text.Text(fmt.Sprintf(format, args...))}
}

// SignedTime reads a header's Unix seconds as ClampedTime does.
func SignedTime(seconds string) (time.Time, bool) {
	unix, err := strconv.ParseInt(seconds, 10, 64)
	return ClampedTime(unix), err == nil
}

// ClampedTime brings an absurd signed time, such as one in milliseconds,
// within what can be stored, and leaves it for the window to refuse.
func ClampedTime(unix int64) time.Time { return time.Unix(min(max(unix, 0), lastSecond), 0).UTC() }

// IsBodyHash reports whether stated is the body's SHA-256 in hexadecimal.
func IsBodyHash(stated string, body []byte) bool {
	sum := sha256.Sum256(body)
	raw, err := hex.DecodeString(stated)
	return err == nil && hmac.Equal(raw, sum[:])
}

// MAC is the HMAC-SHA256 of prefix and then body, which it does not copy.
func MAC(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

// TextSecret is embedded by a provider whose key is the secret's own text.
type TextSecret struct{}

// CheckSecret takes any text that was copied cleanly.
func (TextSecret) CheckSecret(candidate secret.Text) error {
	switch {
	case candidate == "":
		return fault.Invalid("secret", "is required")
	case strings.ContainsFunc(candidate.Reveal(), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return fault.Invalid("secret", "holds a space or an invisible character; copy it again")
	}
	return nil
}

// NewKey makes a shared secret of 32 hexadecimal digits.
func (TextSecret) NewKey() Key { return SharedKey(secret.Text(HexID(secret.Random().Reveal()))) }

// SharedKey is a key whose one secret both signs and verifies.
func SharedKey(text secret.Text) Key { return Key{Signing: text, Verifying: text} }
