package journal

import (
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// run ends a query for the newest rows with one value in the column that leads an index. With "= ANY" the
// column stays in the sort order, so the planner cannot walk the whole primary key for a value that was common long ago.
func run(column, value, limit string) string {
	return ` AND ` + column + ` = ANY (ARRAY[` + value + `::text]) ORDER BY ` + column + ` DESC, id DESC LIMIT ` + limit
}

func unionOf(queries []string) string { return `(` + strings.Join(queries, `) UNION ALL (`) + `)` }

// Real lists the origins of a provider's events: as they came, released from a hold, or recovered by a replay.
var Real = []event.Origin{event.OriginProvider, event.OriginWorker, event.OriginReplay}

// Runs picks the newest deliveries of each combination of source, outcome and origin. Each is one stretch of an index.
type Runs struct {
	// Sources may be empty, which takes all of them together.
	Sources  []ident.Source
	Outcomes []event.Outcome
	Origins  []event.Origin
	Each     int
	// Before, if set, is above all their IDs.
	Before ident.Delivery
}

// Load returns them newest first.
func (r Runs) Load(ctx context.Context, q postgres.Querier) ([]Delivery, error) {
	var where postgres.Where
	where.AndIf(r.Before != "", "id < ?", r.Before)
	folded, err := r.ofEvents(ctx, q, &where)
	if err != nil {
		return nil, err
	}
	ids := unionOf(append(folded, r.ofRows(&where)...))
	return postgres.Select[Delivery](ctx, q, selectDeliveries+`WHERE id = ANY (ARRAY(`+ids+`)) ORDER BY id DESC`, where.Args...)
}

// ofRows is a query for the IDs of each run of delivery_rows.
func (r Runs) ofRows(where *postgres.Where) (queries []string) {
	most := where.Arg(r.Each)
	for _, origin := range r.Origins {
		from := `SELECT id FROM delivery_rows` + where.SQL() + `AND origin = ` + where.Arg(origin)
		for _, outcome := range r.Outcomes {
			outcome := where.Arg(outcome)
			if len(r.Sources) == 0 {
				queries = append(queries, from+run("outcome", outcome, most))
			}
			for _, name := range r.Sources {
				queries = append(queries, from+` AND outcome = `+outcome+run("source", where.Arg(name), most))
			}
		}
	}
	return queries
}

// ofEvents is ofRows for the deliveries that are derived from events, which are indexed by source only.
func (r Runs) ofEvents(ctx context.Context, q postgres.Querier, where *postgres.Where) (queries []string, err error) {
	if !slices.Contains(r.Outcomes, event.Accepted) || !slices.Contains(r.Origins, event.OriginProvider) {
		return nil, nil
	}
	if len(r.Sources) == 0 {
		r.Sources, err = sourceNames(ctx, q)
	}
	for _, name := range r.Sources {
		queries = append(queries, `SELECT id FROM events`+where.SQL()+`AND request IS NOT NULL`+run("source", where.Arg(name), where.Arg(r.Each)))
	}
	return queries, err
}

// column picks one field of each row.
func column[Row, Field any](rows []Row, of func(Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i, row := range rows {
		fields[i] = of(row)
	}
	return fields
}
