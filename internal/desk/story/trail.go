package story

import (
	"context"
	"fmt"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Arrivals counts deliveries by what caused them.
type Arrivals struct {
	// Sent came from the provider, or from a smoke run that plays one.
	Sent int `db:"sent"`
	// Duplicates are those of Sent that changed nothing.
	Duplicates int `db:"duplicates"`
	Replays    int `db:"replays"`
	Reconciled int `db:"reconciled"`
}

// counted is the record's answer, with how often its events arrived.
func (a Arrivals) counted(record Record, events int) Answer {
	var arrived, replayed string
	switch {
	case events > 1 && a.Sent >= events:
		arrived = fmt.Sprintf("Arrived %s, as %d events.", times(a.Sent), events)
	case a.Sent > 0:
		arrived = "Arrived " + times(a.Sent) + "."
	case a.Reconciled > 0:
		arrived = "Added by a reconciliation."
	case a.Replays > 0:
		arrived = "Recovered by a replay."
	}
	if a.Replays > 1 || (a.Replays == 1 && a.Sent+a.Reconciled > 0) {
		replayed = "Replayed " + times(a.Replays) + " by staff."
	}
	answer := record.Answer()
	answer.Counts = sentences(arrived, answer.Counts, replayed)
	return answer
}

// Trail is the deliveries of some events.
type Trail struct {
	Arrivals Arrivals
	// Deliveries is one page of them, newest first.
	Deliveries query.List[journal.Delivery]
	// Replays holds the record of each forced replay on that page.
	Replays map[ident.Delivery]journal.Replay
}

func trailOf(ctx context.Context, q postgres.Querier, events []ident.Event, page query.Page) (trail Trail, err error) {
	var where postgres.Where
	deliveries := journal.DeliveriesAmong(`event = ANY (` + where.Arg(postgres.Array(events)) + `)`)
	trail.Deliveries, err = query.Newest(ctx, q, deliveries, &where, "id", page, func(row journal.Delivery) ident.Delivery { return row.ID })
	if err != nil {
		return Trail{}, err
	}
	trail.Arrivals, err = postgres.Get[Arrivals](ctx, q, `
		WITH own AS MATERIALIZED (SELECT id, outcome, origin, request FROM deliveries WHERE event = ANY ($1))
		SELECT count(*) FILTER (WHERE cause = 'provider') AS sent,
			count(*) FILTER (WHERE cause = 'provider' AND outcome = 'duplicate') AS duplicates,
			count(*) FILTER (WHERE cause = 'replay') AS replays,
			count(*) FILTER (WHERE cause = 'reconciliation') AS reconciled
		FROM (
			SELECT outcome, CASE
				WHEN outcome = 'conflict' THEN 'conflict'
				WHEN origin <> 'smoke' THEN origin
				WHEN request IS NULL THEN 'worker'
				WHEN EXISTS (SELECT FROM replays WHERE delivery = own.id) THEN 'replay'
				ELSE 'provider' END AS cause
			FROM own
		) caused`, postgres.Array(events))
	if err != nil {
		return Trail{}, err
	}
	trail.Replays, err = replaysOf(ctx, q, trail.Deliveries.Rows)
	return trail, err
}

// LastReplay is the newest forced replay on the page, or nil.
func (t Trail) LastReplay() *journal.Replay {
	for _, delivery := range t.Deliveries.Rows {
		if replay, ok := t.Replays[delivery.ID]; ok {
			return &replay
		}
	}
	return nil
}

func replaysOf(ctx context.Context, q postgres.Querier, deliveries []journal.Delivery) (map[ident.Delivery]journal.Replay, error) {
	var ids []ident.Delivery
	for _, delivery := range deliveries {
		if delivery.Origin != event.OriginProvider {
			ids = append(ids, delivery.ID)
		}
	}
	return postgres.SelectBy(ctx, q, func(r journal.Replay) ident.Delivery { return r.Delivery },
		postgres.SelectFrom[journal.Replay]("replays")+`WHERE delivery = ANY ($1)`, postgres.Array(ids))
}
