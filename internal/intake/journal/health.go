package journal

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Health is how a source's traffic from its provider is going.
type Health struct {
	Source       ident.Source `db:"source"`
	LastAccepted *time.Time   `db:"-"`
	Refusing     bool         `db:"-"`
	// Since starts the last day, which Counts covers.
	Since  time.Time                            `db:"since"`
	Counts postgres.JSON[map[event.Outcome]int] `db:"counts"`
	// Recovered is how many events were released or replayed into the books in that day.
	Recovered int `db:"recovered"`
	// Held is how many of its events are held now. HeldAtLeast is as in HeldGroup.
	Held        int  `db:"-"`
	HeldAtLeast bool `db:"-"`
}

// Arrived counts the last day's deliveries, and those of them that were refused.
func (h Health) Arrived() (all, refused int) {
	for outcome, count := range h.Counts.V {
		if all += count; outcome.Refused() {
			refused += count
		}
	}
	return all, refused
}

// SourceHealth returns every source's health.
func SourceHealth(ctx context.Context, q postgres.Querier) (map[ident.Source]Health, error) {
	rows, err := postgres.Select[Health](ctx, q, `
		SELECT name AS source, $1::timestamptz AS since, day.counts, (
			SELECT coalesce(sum(count), 0) FROM counters
			WHERE minute >= $1 AND source = name AND origin IN ('worker', 'replay') AND outcome = 'accepted') AS recovered
		FROM sources LEFT JOIN (
			SELECT source, json_object_agg(outcome, sum) AS counts
			FROM (SELECT source, outcome, sum(count) FROM counters WHERE minute >= $1 AND origin = 'provider' GROUP BY 1, 2) sums
			GROUP BY source
		) day ON day.source = name`, time.Now().Add(-24*time.Hour).Truncate(time.Minute))
	if err != nil {
		return nil, err
	}
	accepted, err := lastAccepted(ctx, q, column(rows, func(health Health) ident.Source { return health.Source }))
	if err != nil {
		return nil, err
	}
	refusing, err := Refusing(ctx, q)
	if err != nil {
		return nil, err
	}
	groups, err := HeldGroups(ctx, q)
	bySource := make(map[ident.Source]Health, len(rows))
	for _, health := range rows {
		if at, ever := accepted[health.Source]; ever {
			health.LastAccepted = &at
		}
		health.Refusing = slices.Contains(refusing, health.Source)
		for _, group := range groups {
			if group.Source == health.Source {
				health.Held += group.Count
			}
			// Past the bound, any source may have events among those that were not counted.
			health.HeldAtLeast = health.HeldAtLeast || group.AtLeast
		}
		bySource[health.Source] = health
	}
	return bySource, err
}

// lastAccepted is when each of the sources last applied one of its provider's events.
func lastAccepted(ctx context.Context, q postgres.Querier, sources []ident.Source) (map[ident.Source]time.Time, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	newest, err := Runs{Sources: sources, Outcomes: []event.Outcome{event.Accepted}, Origins: Real, Each: 1}.Load(ctx, q)
	last := map[ident.Source]time.Time{}
	for _, delivery := range newest {
		last[delivery.Source] = later(last[delivery.Source], delivery.ReceivedAt)
	}
	return last, err
}
