package journal

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// EventStates lists the states of an event.
var EventStates = []event.State{event.StateApplied, event.StateHeld, event.StateDismissed}

// EventFilter narrows the events. Empty fields match everything.
type EventFilter struct {
	// Search is one of our IDs, a provider's event, message or payment ID, or a phone number however it is typed.
	Search string
	Source ident.Source
	State  event.State
	Window query.Window
}

// ParseEventFilter reads "q", "source", "state", "from" and "to".
func ParseEventFilter(r *query.Reader) EventFilter {
	return EventFilter{
		Search: r.Text("q"),
		Source: ident.Source(r.Text("source")),
		State:  query.OneOf(r, "state", EventStates),
		Window: r.Window(),
	}
}

// EventRow is an event with its account and entry.
type EventRow struct {
	Event
	// Account is that of its message or payment. It is empty until the event is applied.
	Account ident.Account `db:"account"`
	// Entry is the one entry of its message or payment, whichever event posted it.
	Entry      ident.Entry  `db:"entry"`
	HoldReason event.Reason `db:"hold_reason"`
}

// ListEvents returns a page of events, newest first. Those of smoke runs are left out.
func ListEvents(ctx context.Context, q postgres.Querier, filter EventFilter, page query.Page) (query.List[EventRow], error) {
	after, err := query.After[ident.Event](page)
	if err == nil {
		err = requireSource(ctx, q, filter.Source)
	}
	if err != nil {
		return query.List[EventRow]{}, err
	}
	return query.Within(ctx, query.Patience, "narrow the filter to a shorter period", func(ctx context.Context) (query.List[EventRow], error) {
		where := filter.where(after)
		if filter.Search == "" {
			return readEvents(ctx, q, page, filter.newest(selectEvents, where, page.Fetch()), where)
		}
		found, err := eventSearch{filter, q, page.Fetch()}.find(ctx, after)
		if err != nil || len(found) == 0 {
			return query.List[EventRow]{}, err
		}
		where = &postgres.Where{}
		return readEvents(ctx, q, page, selectEvents+`WHERE id = ANY (`+where.Arg(postgres.Array(found))+`) ORDER BY id DESC LIMIT `+where.Arg(page.Fetch()), where)
	})
}

func readEvents(ctx context.Context, q postgres.Querier, page query.Page, events string, where *postgres.Where) (query.List[EventRow], error) {
	return query.Read(ctx, q, page, func(row EventRow) ident.Event { return row.ID }, `
		WITH page AS MATERIALIZED (`+events+`),
			filed AS MATERIALIZED (SELECT id, account, entry FROM messages WHERE id = ANY (ARRAY(SELECT message FROM page)))
		SELECT `+postgres.ColumnsOf[Event]("page")+`, coalesce(filed.account, payments.account) AS account,
			coalesce(filed.entry, payments.entry) AS entry, coalesce(holds.reason, '') AS hold_reason
		FROM page
		LEFT JOIN filed ON filed.id = page.message
		LEFT JOIN payments ON payments.id = page.payment
		LEFT JOIN holds ON holds.event = page.id
		ORDER BY page.id DESC`, where.Args...)
}

// where is all of the filter but its search. Its equalities are spelled as in run, and for the same reason.
func (f EventFilter) where(before ident.Event) *postgres.Where {
	var where postgres.Where
	where.And(event.OutsideSandboxes)
	where.AndIf(before != "", "id < ?", before)
	where.AndIf(f.Source != "", "source = ANY (ARRAY[?::text])", f.Source)
	if f.Source == "" && f.unapplied() {
		where.And("state = ANY (ARRAY[?::text])", f.State)
	} else {
		where.AndIf(f.State != "", "state = ?", f.State)
	}
	if f.Window != (query.Window{}) {
		where.And(query.Minted[ident.Event](&where, f.Window, "id", "received_at"))
	}
	return &where
}

// newest completes a query of the events that meet the filter's where, in the order of the index that suits it.
func (f EventFilter) newest(selectFrom string, where *postgres.Where, limit int) string {
	from, last := selectFrom+where.SQL(), `id DESC LIMIT `+where.Arg(limit)
	switch {
	case f.Source == "" && f.unapplied():
		return from + `ORDER BY state DESC, ` + last
	case f.Source == "":
		return from + `ORDER BY ` + last
	case f.unapplied():
		return from + `ORDER BY source DESC, ` + last
	}
	return unionOf([]string{
		from + `AND request IS NULL ORDER BY source DESC, ` + last,
		from + `AND request IS NOT NULL ORDER BY source DESC, ` + last,
	}) + ` ORDER BY ` + last
}

// SourcesOf returns the source of each of the events that exists.
func SourcesOf(ctx context.Context, q postgres.Querier, ids []ident.Event) (map[ident.Event]ident.Source, error) {
	sources := make(map[ident.Event]ident.Source, len(ids))
	return sources, query.Each(ctx, q, func(found Event) error {
		sources[found.ID] = found.Source
		return nil
	}, `SELECT id, source FROM events WHERE id = ANY ($1)`, postgres.Array(ids))
}
