// Package provider is the interface between intake and the senders of webhooks.
// A provider verifies a request, parses it, chooses the reply's status and builds samples. It touches no database.
//
// To add one, implement Provider in a package of its own, and list it in package catalog. Package vonage is a short example.
package provider

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Name is a provider's name in the API, such as "twilio".
type Name string

// Provider is one sender's format.
type Provider interface {
	Traits() Traits
	// CheckSecret refuses, with a fault.Invalid on "secret", one that could never verify.
	CheckSecret(candidate secret.Text) error
	// NewKey makes a key of this provider's kind.
	NewKey() Key
	// Verify checks only the signature; the caller checks the window.
	// The time is zero where the provider signs none.
	Verify(request Request, key secret.Text) (signedAt time.Time, refusal *Refusal)
	// Parse returns at least one item. It is safe on any bytes, signed or not.
	Parse(request Request, settings Settings) []event.Item
	// Status is the HTTP status that this provider needs to hear for an outcome.
	Status(outcome event.Outcome, reason event.Reason) int
	// Sign builds the request that this provider would send to endpoint.
	// It returns ErrCannotSend for a sample that the provider has no form for.
	Sign(sample Sample, endpoint string, key secret.Text) (Request, error)
}

// ErrCannotSend means that a provider has no form for a sample, as Stripe has none for a message.
var ErrCannotSend = errors.New("this provider sends no such event")

// Handshaker is a provider that proves an endpoint with a GET before it posts.
type Handshaker interface {
	// Handshake returns the body to answer with, if the query carries the source's token.
	Handshake(query url.Values, token secret.Text) (answer string, ok bool)
}

// Concealer is a provider whose requests may carry the secret itself, which must never be stored.
type Concealer interface {
	// Conceal returns the request as it is to be kept, given all the headers that it came with. Verify then takes a key's digest, if Traits say SendsSecret.
	Conceal(request Request, all http.Header, known Secrets) Request
	// Challenges reports a request that is to be asked for its credentials, and not refused.
	Challenges(header http.Header) bool
}

// Secrets are a source's, with the digest that replaces a secret in its stored requests.
type Secrets struct {
	Texts  []secret.Text
	Digest func(secret.Text) secret.Text
}

// PaymentExporter is a provider whose payments are reconciled from a file that it exports.
type PaymentExporter interface {
	ExportColumns() []sheet.Column
	// ReadExported returns nil for a row that brought no money. A fault stays on the row.
	ReadExported(row *sheet.Row, file *sheet.Reader, settings Settings) *event.Facts
}

// Traits is what set-up, the gate and the console need to know of a provider.
type Traits struct {
	Name  Name
	Title string
	// GlobalIDs makes the provider's name the default namespace, so that a failover URL shares its keys.
	GlobalIDs bool
	// Window is the default replay window. It is zero where the provider signs no time.
	Window  time.Duration
	Pricing event.Pricing
	// OwnSecret is set where the provider issues the secret, so that we cannot make one.
	OwnSecret bool
	// PublicKey is set where we hold only a public key, and so cannot sign.
	PublicKey bool
	// Messages and Payments say what the provider reports.
	Messages, Payments bool
	Messaging          Messaging
	// PaymentPrefix starts every payment key, where the provider has several IDs for a payment.
	PaymentPrefix string
	// SendsSecret is set where a request carries a token or a password, in SecretPlace, and no signature.
	SendsSecret bool
	SecretPlace string
	// TakesGET is set where an event may come as a GET.
	TakesGET bool
	// Reply is set where every success must have this body.
	Reply *string
	// Headers are stored with each request, because a replay needs them.
	Headers []string
	// URLSuffix is added to the URL that a person pastes into the provider's console.
	URLSuffix string
	// URLQuery shows a person where the URL takes the secret.
	URLQuery string
	// Carrier is how a message takes its reservation's ID along. It is zero where none can.
	Carrier Carrier
	// SecretHelp and URLHelp say where the provider keeps its secret, and where the URL goes.
	SecretHelp, URLHelp string
	Contract            Contract
}

// Carrier is the field of a provider's sending API whose value comes back in the message's webhooks.
type Carrier struct {
	Field string
	// IsURL is set where the field takes the endpoint's URL, with the ID in its query.
	IsURL bool
}

// WithReservation adds a reservation's ID, if there is one, to an endpoint that has no query.
func WithReservation(endpoint string, id ident.Reservation) string {
	if id == "" {
		return endpoint
	}
	return endpoint + "?reservation=" + id.String()
}

// IsPaymentID reports whether a payment could be keyed on the ID.
func (t Traits) IsPaymentID(id string) bool { return strings.HasPrefix(id, t.PaymentPrefix) }

// Contract describes, for people, what a source accepts and how it is keyed.
type Contract struct {
	Types              []string
	EventKey, MoneyKey string
}

// Settings are the parts of a source that change how its payloads are read.
type Settings struct {
	Livemode bool
	// CollectsTax is set, for reading an export, once any of its payments has had tax.
	CollectsTax bool
}

// Request is a webhook as the provider sent it.
type Request struct {
	// URL is the public URL with the request's own path and query, never one built from Host.
	URL    string
	Header http.Header
	Body   []byte
}

// Key signs and verifies. The halves are the same text for a shared secret.
type Key struct {
	Signing, Verifying secret.Text
}

// Refusal says why a signature failed. It is for staff, and never goes to the sender.
type Refusal struct {
	// Reason is event.Unsigned, event.BadHeader or event.NoSecretMatches.
	Reason event.Reason
	Detail string
}
