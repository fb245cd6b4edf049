// Package journal stores what arrived and what became of it.
//
// A Request is a webhook's raw bytes. It makes one Delivery for each event in it. The first delivery
// of an event ID makes an Event, and a Hold says why that event cannot be applied yet.
//
// Intake writes them all in one transaction (write.go). The other files list, count and search them,
// and store what staff do: assigning or dismissing a held event, and reviewing a conflict.
//
// These tables have no foreign keys, which would each cost a trigger call per event. One transaction writes their rows
// together, and package verify checks the links.
package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Request is a webhook's exact bytes, with what a replay needs to check them again.
type Request struct {
	ID         ident.Request `db:"id" json:"id"`
	Source     ident.Source  `db:"source" json:"source"`
	ReceivedAt time.Time     `db:"received_at" json:"received_at"`
	// PublicURL was in force at arrival, and Target is the path and query that followed it.
	PublicURL string                 `db:"public_url" json:"public_url"`
	Target    string                 `db:"target" json:"target"`
	Headers   postgres.JSON[Headers] `db:"headers" json:"headers"`
	Body      []byte                 `db:"body" json:"body"`
	// Refused is set while none of it has passed the gate.
	Refused bool `db:"refused" json:"refused"`
	// WindowSeconds was in force at arrival, and applies to a replay too.
	WindowSeconds int `db:"window_seconds" json:"window_seconds"`
	// Mentions is set where some of it made no event, so that search can find it all the same.
	Mentions postgres.JSON[[]string] `db:"mentions" json:"-"`
	// Withheld keeps it from being stored, as it is about an erased message.
	Withheld bool `db:"-" json:"-"`
}

// MaxDetailBytes bounds the sentence that a delivery or a hold keeps for staff.
const MaxDetailBytes = 4 << 10

// Delivery is one arrival of one event.
type Delivery struct {
	ID      ident.Delivery `db:"id" json:"id"`
	Source  ident.Source   `db:"source" json:"source"`
	Origin  event.Origin   `db:"origin" json:"origin"`
	Outcome event.Outcome  `db:"outcome" json:"outcome"`
	Signal  event.Signal   `db:"signal" json:"signal"`
	Reason  event.Reason   `db:"reason" json:"reason"`
	Detail  string         `db:"detail" json:"detail"`
	// Event is empty where no key was made. In a conflict it is the event whose version is kept.
	Event ident.Event `db:"event" json:"event,omitempty"`
	// ProviderEventID and SubjectID are as the delivery states them; see Unverified.
	ProviderEventID string `db:"provider_event_id" json:"provider_event_id"`
	SubjectID       string `db:"subject_id" json:"subject_id"`
	// Request is empty for the worker's releases and reconciliation. Retention may have removed it.
	Request ident.Request `db:"request" json:"request,omitempty"`
	// Item is the event's place in the request. It is nil where the request was refused whole.
	Item        *int                             `db:"item" json:"item,omitempty"`
	Differences postgres.JSON[event.Differences] `db:"differences" json:"differences,omitzero"`
	ReviewedBy  string                           `db:"reviewed_by" json:"reviewed_by"`
	ReviewedAt  *time.Time                       `db:"reviewed_at" json:"reviewed_at,omitempty"`
	ReviewNote  string                           `db:"review_note" json:"review_note"`
	ReceivedAt  time.Time                        `db:"received_at" json:"received_at"`
}

// Unverified reports that the delivery's IDs are only claims, kept for search.
func (d Delivery) Unverified() bool {
	return (d.Event == "" && d.Outcome != event.Conflict) || d.Outcome == event.RejectedSignature
}

// Event is one keyed fact from a provider.
type Event struct {
	ID              ident.Event     `db:"id" json:"id"`
	Namespace       event.Namespace `db:"namespace" json:"namespace"`
	ProviderEventID string          `db:"provider_event_id" json:"provider_event_id"`
	Source          ident.Source    `db:"source" json:"source"`
	Type            event.Type      `db:"type" json:"type"`
	// SubjectID is the provider's message or payment ID.
	SubjectID string                      `db:"subject_id" json:"subject_id"`
	Facts     postgres.JSON[*event.Facts] `db:"facts" json:"facts"`
	State     event.State                 `db:"state" json:"state"`
	// Dismissal says why a dismissed event was.
	Dismissal string `db:"dismissal" json:"dismissal"`
	// Message or Payment is set once the event is applied.
	Message    ident.Message `db:"message" json:"message,omitempty"`
	Payment    ident.Payment `db:"payment" json:"payment,omitempty"`
	ReceivedAt time.Time     `db:"received_at" json:"received_at"`
}

// Key is the event key.
func (e Event) Key() event.Key { return event.Key{Namespace: e.Namespace, ID: e.ProviderEventID} }

var (
	selectEvents     = postgres.SelectFrom[Event]("events")
	selectDeliveries = postgres.SelectFrom[Delivery]("deliveries")
)

// Unkeyed is the SQL condition that a delivery has no event under the IDs it states. Two indexes are spelled the same.
const Unkeyed = `outcome NOT IN ('accepted', 'duplicate', 'held')`

// DeliveriesAmong begins a query of the few deliveries that meet a condition. They
// are found first, or the planner may walk every delivery from the newest.
func DeliveriesAmong(condition string) string {
	return `WITH found AS MATERIALIZED (` + selectDeliveries + `WHERE ` + condition + `) ` + postgres.SelectFrom[Delivery]("found")
}

// GetEvent returns one event.
func GetEvent(ctx context.Context, q postgres.Querier, id ident.Event) (Event, error) {
	return postgres.Find[Event](ctx, q, "event", selectEvents+`WHERE id = $1`, id)
}

// GetDelivery returns one delivery.
func GetDelivery(ctx context.Context, q postgres.Querier, id ident.Delivery) (Delivery, error) {
	return postgres.Find[Delivery](ctx, q, "delivery", selectDeliveries+`WHERE id = $1`, id)
}

// GetRequest returns one request.
func GetRequest(ctx context.Context, q postgres.Querier, id ident.Request) (Request, error) {
	return postgres.Find[Request](ctx, q, "request", postgres.SelectFrom[Request]("requests")+`WHERE id = $1`, id)
}

// RequestOf returns a delivery's stored request, or a fault that says why there is none.
func RequestOf(ctx context.Context, q postgres.Querier, delivery Delivery) (Request, error) {
	if delivery.Request == "" {
		return Request{}, fault.Conflict("delivery %s came from the %s, not from a request", delivery.ID, delivery.Origin)
	}
	request, err := GetRequest(ctx, q, delivery.Request)
	if fault.Is(err, fault.KindNotFound) {
		return Request{}, fault.Gone("the raw request of delivery %s has expired; its keys and money are kept", delivery.ID)
	}
	return request, err
}

// Size is about how many bytes the request takes to store.
func (r Request) Size() int64 {
	size := len(r.Target) + len(r.Body)
	for name, values := range r.Headers.V {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	return int64(size)
}
