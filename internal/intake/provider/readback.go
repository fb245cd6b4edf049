package provider

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// ReadBacker is a provider whose API lists its messages, with the details that its webhooks leave out.
type ReadBacker interface {
	// CheckAPIKey refuses, with a fault.Invalid, a key that could never work.
	CheckAPIKey(key APIKey) error
	// ListMessages reads one page. Its error is an *APIError, unless ctx has ended.
	ListMessages(ctx context.Context, key APIKey, page PageRequest) (Page, error)
}

// APIKey opens a provider's API.
type APIKey struct {
	Account, Key string
	Secret       secret.Text
	// URL is empty for the provider's usual host.
	URL string
}

// PageRequest asks for the messages that were sent in a span of time. Cursor is empty for the first page.
type PageRequest struct {
	From, To time.Time
	Cursor   string
}

// Page is some messages, each as a log's row would state it. Next is empty on the last.
type Page struct {
	Items []event.Item
	Next  string
}

// APIError says why a page could not be read, in a sentence for staff.
type APIError struct {
	Problem string
	// Refused is set where trying again soon cannot help, as with a wrong key.
	Refused bool
	// Throttled is set for a 429. Wait is how long the provider asks us to, if it says.
	Throttled bool
	Wait      time.Duration
	// BadCursor is set where the page's cursor may have expired.
	BadCursor bool
}

func (e *APIError) Error() string { return e.Problem }
