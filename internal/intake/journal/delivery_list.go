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
	statement := selectDeliveries + `WHERE id = ANY (ARRAY(` + filter.NewestIDs(&where, page.Fetch()) + `)) ORDER BY id DESC`
	return query.Read(ctx, q, page, func(row Delivery) ident.Delivery { return row.ID }, statement, where.Args...)
}

// NewestIDs is a query for the IDs of the newest deliveries that match both the filter and where.
func (f DeliveryFilter) NewestIDs(where *postgres.Where, limit int) string {
	if f.Window != (query.Window{}) {
		where.And(query.Minted[ident.Delivery](where, f.Window, "id", "received_at"))
	}
	outcomes, origins := where.Arg(postgres.Array(f.outcomes())), where.Arg(postgres.Array(f.origins()))
	most := where.Arg(limit)
	if f.Event != "" {
		where.AndIf(f.Source != "", "source = ?", f.Source)
		where.And("event = ? AND outcome = ANY ("+outcomes+") AND origin = ANY ("+origins+")", f.Event)
		return `WITH own AS MATERIALIZED (SELECT id FROM deliveries` + where.SQL() + `) SELECT id FROM own ORDER BY id DESC LIMIT ` + most
	}
	// Each combination of source, outcome and origin is one run of deliveries_by_outcome, and the runs are merged.
	// With "= ANY" the source stays in the sort order, so the planner cannot walk the whole primary key for a rare one.
	where.And("source = ANY (ARRAY[sources.name]) AND outcome = each_outcome AND origin = each_origin")
	return `
		SELECT run.id FROM sources, unnest(` + outcomes + `::text[]) each_outcome, unnest(` + origins + `::text[]) each_origin,
			LATERAL (SELECT id FROM deliveries` + where.SQL() + `ORDER BY source DESC, id DESC LIMIT ` + most + `) run
		WHERE sources.name = coalesce(` + where.Arg(f.Source) + `::text, sources.name)
		ORDER BY run.id DESC LIMIT ` + most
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
