package custom

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// MaxMappingBytes is several times the largest preset. Spaces between the parts do not count.
const MaxMappingBytes = 16 << 10

// Document is a mapping as JSON.
type Document string

// Mapping says how to read one provider. Its tags are a stored format, and the API's too.
type Mapping struct {
	Title  string `json:"title,omitempty"`
	Help   string `json:"help,omitempty"`
	Auth   Auth   `json:"auth"`
	Format Format `json:"format,omitempty"`
	Events string `json:"events,omitempty"`
	// Numbers is set where the provider documents how it writes them.
	Numbers Spelling `json:"numbers,omitempty"`
	Reading
	Shapes []Shape        `json:"shapes,omitempty"`
	Bills  []event.Status `json:"bills,omitzero"`
	// ByPart is set where each part of a long SMS has its own ID and receipts.
	ByPart bool `json:"by_part,omitempty"`
	// Carrier is the field of the provider's sending API whose value comes back as the reservation.
	Carrier string  `json:"carrier,omitempty"`
	Reply   *string `json:"reply,omitempty"`
}

// Reading is where an event's fields are, and what its status words mean.
type Reading struct {
	Fields    map[Field]List          `json:"fields,omitempty"`
	Constants map[Field]Literal       `json:"constants,omitempty"`
	Statuses  map[string]event.Status `json:"statuses,omitempty"`
}

// Shape adds to the mapping's Reading, for the events that it fits.
type Shape struct {
	When When `json:"when"`
	Reading
}

// When fits an event that has the one field, and whose other equals one of the values. Either test may be left out.
type When struct {
	Has    string `json:"has,omitempty"`
	Field  string `json:"field,omitempty"`
	Equals List   `json:"equals,omitzero"`
}

// Auth is how a request is authenticated.
type Auth struct {
	Kind            AuthKind `json:"kind"`
	Query           string   `json:"query,omitempty"`
	Header          string   `json:"header,omitempty"`
	Prefix          string   `json:"prefix,omitempty"`
	Hash            Hash     `json:"hash,omitempty"`
	Encoding        Encoding `json:"encoding,omitempty"`
	Signed          string   `json:"signed,omitempty"`
	TimestampHeader string   `json:"timestamp_header,omitempty"`
	// WindowSeconds is the source's default replay window.
	WindowSeconds int `json:"window_seconds,omitempty"`
}

type (
	// AuthKind is a way to authenticate a request.
	AuthKind string
	// Hash is that of an HMAC.
	Hash string
	// Encoding is how a signature is written.
	Encoding string
	// Format is how a request holds its fields.
	Format string
	// Spelling is how a provider writes international numbers.
	Spelling string
	// Field is something that an event can state.
	Field string
)

// The words that a mapping chooses from.
const (
	Token AuthKind = "token"
	Basic AuthKind = "basic"
	HMAC  AuthKind = "hmac"

	SHA256 Hash = "sha256"
	SHA512 Hash = "sha512"
	SHA1   Hash = "sha1"

	Hex    Encoding = "hex"
	Base64 Encoding = "base64"

	JSON Format = "json"
	Form Format = "form"

	Digits Spelling = "digits"
	E164   Spelling = "e164"
)

// The fields.
const (
	MessageID   Field = "message_id"
	Status      Field = "status"
	From        Field = "from"
	To          Field = "to"
	Text        Field = "text"
	Segments    Field = "segments"
	Time        Field = "time"
	EventID     Field = "event_id"
	Account     Field = "account"
	Reservation Field = "reservation"
	Channel     Field = "channel"
	Category    Field = "category"
	Attachments Field = "attachments"
	Coding      Field = "coding"
	Amount      Field = "amount"
	Cost        Field = "cost"
	Currency    Field = "currency"
	ErrorCode   Field = "error_code"
)

// Each list has the usual choice first.
var (
	AuthKinds = []AuthKind{Token, Basic, HMAC}
	Hashes    = []Hash{SHA256, SHA512, SHA1}
	Encodings = []Encoding{Hex, Base64}
	Formats   = []Format{JSON, Form}
	Spellings = []Spelling{Digits, E164}
	Fields    = []Field{
		MessageID, Status, From, To, Text, Segments, Time,
		EventID, Account, Reservation, Channel, Category, Attachments, Coding, Amount, Cost, Currency, ErrorCode,
	}
)

// Literal is a string, a number or a boolean, as text.
type Literal string

// UnmarshalJSON keeps a number's own digits.
func (l *Literal) UnmarshalJSON(raw []byte) error {
	*l = Literal(scalar(gjson.ParseBytes(raw)))
	return nil
}

// List is one value or several.
type List []Literal

// UnmarshalJSON takes a bare value for a list of one.
func (l *List) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		raw = []byte("[" + string(raw) + "]")
	}
	return json.Unmarshal(raw, (*[]Literal)(l))
}

// MarshalJSON writes a list of one as its value.
func (l List) MarshalJSON() ([]byte, error) {
	if len(l) == 1 {
		return json.Marshal(l[0])
	}
	return json.Marshal([]Literal(l))
}

// Decode checks a document's structure and reads it. Compile checks its meaning.
func Decode(document Document) (Mapping, error) {
	var mapping Mapping
	var compact bytes.Buffer
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(document), new(json.RawMessage))); bad {
		line := 1 + strings.Count(string(document[:syntax.Offset]), "\n")
		return mapping, fault.Invalid("mapping", "is not JSON: %s, on line %d", text.Text(syntax.Error()), line)
	}
	if err := json.Compact(&compact, []byte(document)); err != nil {
		return mapping, err
	}
	if compact.Len() > MaxMappingBytes {
		return mapping, errTooLong
	}
	if err := checkSchema("mapping", gjson.Parse(compact.String()), reflect.TypeFor[Mapping]()); err != nil {
		return mapping, err
	}
	return mapping, json.Unmarshal(compact.Bytes(), &mapping)
}

var errTooLong = fault.Invalid("mapping", "is over the limit of %d KiB", MaxMappingBytes>>10)

// Document spells the mapping in one way, so that two can be compared.
func (m Mapping) Document() Document {
	var written bytes.Buffer
	encoder := json.NewEncoder(&written)
	encoder.SetEscapeHTML(false)
	// A Mapping holds nothing that JSON cannot.
	_ = encoder.Encode(m)
	return Document(bytes.TrimSpace(written.Bytes()))
}

// Indented is the document as a person reads it.
func (d Document) Indented() string {
	return string(pretty.PrettyOptions([]byte(d), &pretty.Options{Width: 80, Indent: "  "}))
}
