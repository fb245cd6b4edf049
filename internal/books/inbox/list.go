package inbox

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Directions lists the ways a message can go.
var Directions = []event.Direction{event.Inbound, event.Outbound}

// Filter narrows the inbox. Empty fields match everything.
type Filter struct {
	Account ident.Account
	// MessageID is the provider's.
	MessageID string
	Thread    ident.Thread
	// Number is either address of the message, however it is typed.
	Number string
	// Text is found anywhere in the message, in any letter case.
	Text      string
	Direction event.Direction
	Status    event.Status
	// Billing finds only AwaitingTerms, which an index serves.
	Billing Billing
	Window  query.Window
}

// ParseFilter reads "account", "message_id", "thread", "number", "text", "direction", "status", "billing", "from" and "to".
func ParseFilter(r *query.Reader) Filter {
	return Filter{
		Account:   ident.Account(r.Text("account")),
		MessageID: r.Text("message_id"),
		Thread:    ident.Thread(r.Text("thread")),
		Number:    r.Text("number"),
		Text:      r.Text("text"),
		Direction: query.OneOf(r, "direction", Directions),
		Status:    query.OneOf(r, "status", event.Statuses),
		Billing:   query.OneOf(r, "billing", []Billing{AwaitingTerms}),
		Window:    r.Window(),
	}
}

var selectMessages = `SELECT ` + ShownColumns("messages") + ` FROM messages `

// Get returns one message.
func Get(ctx context.Context, q postgres.Querier, id ident.Message) (Message, error) {
	return postgres.Find[Message](ctx, q, "message", selectMessages+`WHERE id = $1`, id)
}

// List returns a page of messages, last filed first. A smoke run's are there only for a filter that names their sandbox or thread.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Message], error) {
	after, err := query.After[ident.Message](page)
	if err != nil {
		return query.List[Message]{}, err
	}
	var where postgres.Where
	where.AndIf(after != "", "id < ?", after)
	where.AndIf(filter.Account == "" && filter.Thread == "", event.OutsideSandboxes)
	where.AndIf(filter.Account != "", "account = ?", filter.Account)
	where.AndIf(filter.MessageID != "", "message_id = ?", filter.MessageID)
	where.AndIf(filter.Thread != "", "thread = ?", filter.Thread)
	where.AndIf(filter.Text != "", "text ILIKE ?", postgres.Containing(filter.Text))
	where.AndIf(filter.Direction != "", "direction = ?", filter.Direction)
	where.AndIf(filter.Status != "", "status = ?", filter.Status)
	where.AndIf(filter.Billing == AwaitingTerms, "billing = 'awaiting_terms'")
	if filter.Number != "" {
		candidates := postgres.Array(address.Candidates(filter.Number))
		where.And("thread IN (SELECT id FROM threads WHERE own_address = ANY (?) OR outside_address = ANY (?))", candidates, candidates)
	}
	if filter.Window != (query.Window{}) {
		where.And(query.Minted[ident.Message](&where, filter.Window, "id", "filed_at"))
	}
	statement := selectMessages + where.SQL() + `ORDER BY id DESC LIMIT ` + where.Arg(page.Fetch())
	return query.Within(ctx, query.Patience, "narrow it to an account, a number or a shorter period", func(ctx context.Context) (query.List[Message], error) {
		return query.Read(ctx, q, page, func(row Message) ident.Message { return row.ID }, statement, where.Args...)
	})
}
