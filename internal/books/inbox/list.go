package inbox

import (
	"cmp"
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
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

func (o Order) sql() string {
	if o == ByOccurred {
		return ` ORDER BY occurred_at DESC, id DESC `
	}
	return ` ORDER BY id DESC `
}

// Moment is a message's place among others by when they happened. Its ID may be an event's, for one that is held.
type Moment struct {
	At time.Time `json:"at"`
	ID string    `json:"id"`
}

// Valid tells a cursor of this order from another's.
func (m Moment) Valid() bool { return m.ID != "" }

// Compare is as the database sorts.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(m.At.Compare(other.At), cmp.Compare(m.ID, other.ID))
}

// Moment is the message's.
func (m Message) Moment() Moment { return Moment{m.OccurredAt.UTC(), m.ID.String()} }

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

var selectMessages = `SELECT ` + ShownColumns("messages") + ` FROM messages `

// Get returns one message.
func Get(ctx context.Context, q postgres.Querier, id ident.Message) (Message, error) {
	return postgres.Find[Message](ctx, q, "message", selectMessages+`WHERE id = $1`, id)
}

// where leaves out a smoke run's messages, unless the filter names their sandbox, thread or reservation.
func (f Filter) where() *postgres.Where {
	var where postgres.Where
	where.AndIf(f.Account == "" && f.Thread == "" && f.Reservation == "", event.OutsideSandboxes)
	where.AndIf(f.Account != "", "account = ?", f.Account)
	where.AndIf(f.MessageID != "" && !f.ForCustomer, "message_id = ?", f.MessageID)
	where.AndIf(f.MessageID != "" && f.ForCustomer, "id = ?", ident.Message(f.MessageID))
	where.AndIf(f.Reference != "", "id = ANY (ARRAY(SELECT id FROM messages WHERE reservation = ANY (ARRAY(SELECT id FROM reservations WHERE reference = ?))))", f.Reference)
	where.AndIf(f.Reservation != "", "id = ANY (ARRAY(SELECT id FROM messages WHERE reservation = ?))", f.Reservation)
	where.AndIf(f.Thread != "", "thread = ?", f.Thread)
	where.AndIf(f.Text != "", "text ILIKE ?", postgres.Containing(f.Text))
	where.AndIf(f.Direction != "", "direction = ?", f.Direction)
	where.AndIf(f.Status != "", "status = ?", f.Status)
	where.AndIf(f.Billing == AwaitingTerms, "billing = 'awaiting_terms'")
	if f.Number != "" {
		candidates := postgres.Array(address.Candidates(f.Number))
		where.And("thread IN (SELECT id FROM threads WHERE own_address = ANY (?) OR outside_address = ANY (?))", candidates, candidates)
	}
	if f.Order == ByOccurred {
		f.Window.Narrow(&where, "occurred_at")
	} else if f.Window != (query.Window{}) {
		where.And(query.Minted[ident.Message](&where, f.Window, "id", "filed_at"))
	}
	return &where
}

// List returns a page of messages, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Message], error) {
	return query.Within(ctx, query.Patience, "narrow it to an account, a number or a shorter period", func(ctx context.Context) (query.List[Message], error) {
		if filter.Order == ByOccurred {
			return listAsHappened(ctx, q, filter, page)
		}
		return query.Newest(ctx, q, selectMessages, filter.where(), "id", page, func(row Message) ident.Message { return row.ID })
	})
}

func listAsHappened(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Message], error) {
	before, err := query.After[Moment](page)
	if err != nil {
		return query.List[Message]{}, err
	}
	where := filter.where()
	where.AndIf(page.Cursor != "", "(occurred_at, id) < (?, ?)", before.At, ident.Bound[ident.Message](before.ID))
	newest := ByOccurred.sql() + `LIMIT ` + where.Arg(page.Fetch())
	statement := selectMessages + where.SQL() + newest
	if filter.Account == "" && filter.Thread == "" && filter.Number == "" && filter.MessageID == "" && filter.Reference == "" {
		// Messages are indexed in this order within each account only, so the page is merged from each one's newest.
		statement = selectMessages + `WHERE id = ANY (ARRAY(
			SELECT id FROM (SELECT id AS owner FROM accounts) each_account, LATERAL (
				SELECT id, occurred_at FROM messages` + where.SQL() + `AND account = owner` + newest + `) run` + newest + `))` + ByOccurred.sql()
	}
	return query.Read(ctx, q, page, Message.Moment, statement, where.Args...)
}
