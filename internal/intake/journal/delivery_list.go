package journal

import (
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// DeliveryFilter narrows the deliveries. Empty fields match everything, except
// that smoke traffic shows only when Origin asks for it.
type DeliveryFilter struct {
	Source  ident.Source  `json:"source"`
	Outcome event.Outcome `json:"outcome"`
	Origin  event.Origin  `json:"origin"`
	Event   ident.Event   `json:"event"`
	Window  query.Window  `json:"window"`
}

// TurnedAway is a filter's word for every outcome that another mapping could change.
const TurnedAway event.Outcome = "turned_away"

// OutcomeFilters is what a filter's Outcome may be.
var OutcomeFilters = append(slices.Clone(event.Outcomes), TurnedAway)

// ParseDeliveryFilter reads "source", "outcome", "origin", "event", "from" and "to".
func ParseDeliveryFilter(r *query.Reader) DeliveryFilter {
	filter := DeliveryFilter{
		Source:  ident.Source(r.Text("source")),
		Outcome: query.OneOf(r, "outcome", OutcomeFilters),
		Origin:  query.OneOf(r, "origin", event.Origins),
		Event:   ident.Event(r.Text("event")),
		Window:  r.Window(),
	}
	if id := filter.Event; id != "" && !strings.HasPrefix(id.String(), id.Prefix()) {
		r.Fail(fault.Invalid("event", "%q is not one of our event IDs, which start with %s; search finds a provider's", text.Clip(id.String(), 40), id.Prefix()))
	}
	return filter
}

// ListDeliveries returns a page of deliveries, newest first.
func ListDeliveries(ctx context.Context, q postgres.Querier, filter DeliveryFilter, page query.Page) (query.List[Delivery], error) {
	after, err := query.After[ident.Delivery](page)
	if err == nil {
		err = requireSource(ctx, q, filter.Source)
	}
	if err != nil {
		return query.List[Delivery]{}, err
	}
	var where postgres.Where
	where.AndIf(after != "", "id < ?", after)
	newest, err := filter.NewestIDs(ctx, q, &where, page.Fetch())
	if err != nil {
		return query.List[Delivery]{}, err
	}
	statement := selectDeliveries + `WHERE id = ANY (ARRAY(` + newest + `)) ORDER BY id DESC`
	return query.Read(ctx, q, page, func(row Delivery) ident.Delivery { return row.ID }, statement, where.Args...)
}

// NewestIDs makes a query for the IDs of the newest deliveries that match both the filter and where, which may name only their ID.
func (f DeliveryFilter) NewestIDs(ctx context.Context, q postgres.Querier, where *postgres.Where, limit int) (string, error) {
	if f.Window != (query.Window{}) {
		where.And(query.Minted[ident.Delivery](where, f.Window, "id", "received_at"))
	}
	newest := ` ORDER BY id DESC LIMIT ` + where.Arg(limit)
	runs := Runs{Outcomes: f.outcomes(), Origins: f.origins(), Each: limit}
	if f.Event != "" {
		where.AndIf(f.Source != "", "source = ?", f.Source)
		where.And("event = ? AND outcome = ANY (?) AND origin = ANY (?)", f.Event, postgres.Array(runs.Outcomes), postgres.Array(runs.Origins))
		return `WITH own AS MATERIALIZED (SELECT id FROM deliveries` + where.SQL() + `) SELECT id FROM own` + newest, nil
	}
	if f.Source != "" {
		runs.Sources = []ident.Source{f.Source}
	}
	queries, err := runs.ofEvents(ctx, q, where)
	if f.Source == "" && f.Outcome == "" && f.Origin == "" {
		queries = append(queries, `SELECT id FROM delivery_rows`+where.SQL()+`AND origin <> 'smoke'`+newest)
	} else {
		queries = append(queries, runs.ofRows(where)...)
	}
	return `SELECT id FROM (` + unionOf(queries) + `) runs` + newest, err
}

func (f DeliveryFilter) outcomes() []event.Outcome {
	switch f.Outcome {
	case "":
		return event.Outcomes
	case TurnedAway:
		return []event.Outcome{event.RejectedSignature, event.RejectedMalformed, event.Dropped, event.Conflict}
	}
	return []event.Outcome{f.Outcome}
}

func (f DeliveryFilter) origins() []event.Origin {
	if f.Origin != "" {
		return []event.Origin{f.Origin}
	}
	return slices.DeleteFunc(slices.Clone(event.Origins), func(origin event.Origin) bool { return origin == event.OriginSmoke })
}
