package inbox

import (
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Directions lists the ways a message can go.
var Directions = []event.Direction{event.Inbound, event.Outbound}

// Order says by which time a list has the newest first.
type Order string

// The orders. The first is the default.
const (
	ByFiled    Order = "filed"
	ByOccurred Order = "occurred"
)

// Orders lists them.
var Orders = []Order{ByFiled, ByOccurred}

// Filter narrows the inbox. Empty fields match everything.
type Filter struct {
	Account ident.Account
	// MessageID is the provider's, and for a customer ours, so that none can probe for a provider's.
	MessageID string
	// Reference is the platform's, from the message's reservation.
	Reference   string
	Reservation ident.Reservation
	Thread      ident.Thread
	// Number is either address of the message, however it is typed.
	Number string
	// Text is found anywhere in the message, in any letter case.
	Text      string
	Direction event.Direction
	Status    event.Status
	// Billing finds only AwaitingTerms, which an index serves.
	Billing Billing
	// Window is of the time that Order goes by.
	Window      query.Window
	Order       Order
	ForCustomer bool
}

// ParseFilter reads "account", "message_id", "reference", "thread", "number", "text", "direction", "status", "billing", "order", "from" and "to".
func ParseFilter(r *query.Reader) Filter {
	return Filter{
		Account:   ident.Account(r.Text("account")),
		MessageID: r.Text("message_id"),
		Reference: r.Text("reference"),
		Thread:    ident.Thread(r.Text("thread")),
		Number:    r.Text("number"),
		Text:      r.Text("text"),
		Direction: query.OneOf(r, "direction", Directions),
		Status:    query.OneOf(r, "status", event.Statuses),
		Billing:   query.OneOf(r, "billing", []Billing{AwaitingTerms}),
		Order:     query.OneOf(r, "order", Orders),
		Window:    r.Window(),
	}
}
