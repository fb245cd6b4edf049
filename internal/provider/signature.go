package provider

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hookledger/hookledger/internal/event"
	"github.com/hookledger/hookledger/internal/fault"
	"github.com/hookledger/hookledger/internal/plain"
	"github.com/hookledger/hookledger/internal/secret"
)

// UsualWindow is the default replay window of a provider that signs each attempt afresh.
const UsualWindow = 5 * time.Minute

// LastSecond is the end of the year 9999 in Unix time: the latest that RFC 3339 can spell.
const LastSecond = 253402300799

// Missing refuses a request that lacks a header of its signature.
func Missing(header string) *Refusal {
	return &Refusal{Reason: event.Unsigned, Detail: "The request has no " + header + " header."}
}

// Unreadable refuses a signature that is not in the provider's form.
func Unreadable(format string, args ...any) *Refusal {
	return &Refusal{Reason: event.BadHeader, Detail: plain.Text(fmt.Sprintf(format, args...))}
}

// Mismatch refuses a well-formed signature that the key did not make.
func Mismatch(format string, args ...any) *Refusal {
	return &Refusal{Reason: event.NoSecretMatches, Detail: plain.Text(fmt.Sprintf(format, args...))}
}

// SignedTime reads Unix seconds. An absurd time, such as one in milliseconds,
// is brought within what can be stored, and left for the window to refuse.
func SignedTime(seconds string) (time.Time, bool) {
	unix, err := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(min(max(unix, 0), LastSecond), 0).UTC(), err == nil
}

// MAC is the HMAC-SHA256 of prefix and then body, which it does not copy.
func MAC(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

// CheckTextSecret is CheckSecret for a provider whose key is the secret's own text.
func CheckTextSecret(candidate secret.Text) error {
	switch {
	case candidate == "":
		return fault.Invalid("secret", "is required")
	case strings.ContainsFunc(candidate.Reveal(), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return fault.Invalid("secret", "holds a space or an invisible character; copy it again")
	}
	return nil
}

// SharedKey is a key whose one secret both signs and verifies.
func SharedKey(text secret.Text) Key { return Key{Signing: text, Verifying: text} }
