package audit

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
)

// Row is one recorded action.
type Row struct {
	ID      int64     `db:"id"`
	At      time.Time `db:"at"`
	Actor   Actor     `db:"actor"`
	Action  Action    `db:"action"`
	Subject string    `db:"subject"`
	Detail  string    `db:"detail"`
	// Client is the network address that asked for it, if a request did.
	Client string `db:"client"`
}

// Filter narrows the log. Empty fields match everything.
type Filter struct {
	// Search is found anywhere in a row, in any letter case.
	Search string
	Actor  Actor
	// Action is a whole action, such as "source.pause", or its thing, "source".
	Action  Action
	Subject string
	Window  query.Window
}

// ParseFilter reads "q", "actor", "action", "subject", "from" and "to".
func ParseFilter(r *query.Reader) Filter {
	return Filter{
		Search:  r.Text("q"),
		Actor:   Actor(r.Text("actor")),
		Action:  Action(r.Text("action")),
		Subject: r.Text("subject"),
		Window:  r.Window(),
	}
}

// List returns a page of the log, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Row], error) {
	var where postgres.Where
	where.AndIf(filter.Search != "", "concat_ws(' ', actor, action, subject, detail, client) ILIKE ?", postgres.Containing(filter.Search))
	where.AndIf(filter.Actor != "", "lower(actor) = lower(?)", filter.Actor)
	where.AndIf(filter.Action != "", "lower(?) IN (action, split_part(action, '.', 1))", filter.Action)
	where.AndIf(filter.Subject != "", "lower(subject) = lower(?)", filter.Subject)
	filter.Window.Narrow(&where, "at")
	return query.Newest(ctx, q, `SELECT id, at, actor, action, subject, detail, client FROM audit_log`, &where, "id", page,
		func(row Row) int64 { return row.ID })
}
