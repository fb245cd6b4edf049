package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Sample describes a test event in our words.
type Sample struct {
	// EventID and SubjectID are seeds. A provider whose IDs have a fixed shape derives
	// its own from them, the same each time; Parse tells what it chose.
	EventID, SubjectID string
	// Type is one of ours. Any other gives an event that the provider's contract drops.
	Type        event.Type
	Account     ident.Account
	From, To    address.Address
	Text        string
	Segments    int
	Reservation ident.Reservation
	// ErrorCode is left out by most formats.
	ErrorCode string
	Amount    *money.Amount
	Currency  money.Currency
	Settings  Settings
	// OccurredAt is stated in the payload, and SignedAt in the signature.
	OccurredAt, SignedAt time.Time
	// Attempt counts from 0. Each gives other bytes for the same facts, as a retry does.
	Attempt int
}

// Status is the status that the sample reports, or empty if it is not about a message.
func (s Sample) Status() event.Status {
	word, found := strings.CutPrefix(string(s.Type), "message.")
	if !found || !slices.Contains(event.Statuses, event.Status(word)) {
		return ""
	}
	return event.Status(word)
}

// PaymentKind is what the sample reports of a payment, or empty if it is not about one.
func (s Sample) PaymentKind() event.PaymentKind {
	word, found := strings.CutPrefix(string(s.Type), "payment.")
	kinds := []event.PaymentKind{event.PaymentSucceeded, event.PaymentReversed, event.PaymentReinstated}
	if !found || !slices.Contains(kinds, event.PaymentKind(word)) {
		return ""
	}
	return event.PaymentKind(word)
}

// Time is OccurredAt in RFC 3339, or empty if the sample states none.
func (s Sample) Time() string {
	if s.OccurredAt.IsZero() {
		return ""
	}
	return s.OccurredAt.UTC().Format(time.RFC3339Nano)
}

// UnixTime is OccurredAt in Unix seconds, or empty if the sample states none.
func (s Sample) UnixTime() string {
	if s.OccurredAt.IsZero() {
		return ""
	}
	return strconv.FormatInt(s.OccurredAt.Unix(), 10)
}

// HexID derives 32 hexadecimal digits from a sample's seed.
func HexID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return hex.EncodeToString(sum[:16])
}

// UUID derives a UUID from a sample's seed.
func UUID(seed string) string {
	id := HexID(seed)
	return id[:8] + "-" + id[8:12] + "-4" + id[13:16] + "-8" + id[17:20] + "-" + id[20:]
}

// Object is a JSON object in a sample's body.
type Object map[string]any

// MarshalJSON leaves out empty strings, which stand for what the sample does not state.
func (o Object) MarshalJSON() ([]byte, error) {
	stated := make(map[string]any, len(o))
	for name, value := range o {
		if value != "" {
			stated[name] = value
		}
	}
	return json.Marshal(stated)
}

// JSONRequest is a request that lacks only its signature.
func JSONRequest(endpoint string, body Object) (Request, error) {
	encoded, err := json.Marshal(body)
	return Request{URL: endpoint, Header: http.Header{"Content-Type": {"application/json"}}, Body: encoded}, err
}
