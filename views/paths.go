package views

import (
	"net/url"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Path adds an ID to a path as one segment, whatever it holds, and then any fixed segments.
func Path[ID ~string](base string, id ID, rest ...string) string {
	// Gin would read a plus sign as a space.
	segment := strings.ReplaceAll(url.PathEscape(string(id)), "+", "%2B")
	return strings.Join(append([]string{base, segment}, rest...), "/")
}

// Paged is the IDs that have a page of their own.
type Paged interface {
	ident.Event | ident.Delivery | ident.Message | ident.Thread | ident.Entry | ident.Payment | ident.Reservation |
		ident.Account | ident.Source | auth.UserID
	Prefix() string
}

// PathOf is an ID's page, or with more segments something under it: PathOf(entry.ID, "refund").
func PathOf[ID Paged](id ID, rest ...string) string {
	var base string
	switch any(id).(type) {
	case ident.Event:
		base = "/events"
	case ident.Delivery:
		base = "/deliveries"
	case ident.Message:
		base = "/messages"
	case ident.Thread:
		base = "/threads"
	case ident.Entry:
		base = "/ledger"
	case ident.Payment:
		base = "/payments"
	case ident.Reservation:
		base = "/reservations"
	case ident.Account:
		base = "/accounts"
	case ident.Source:
		base = "/sources"
	case auth.UserID:
		base = "/users"
	}
	return Path(base, id, rest...)
}
