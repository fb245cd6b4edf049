package journal

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Health is how a source's traffic from its provider is going.
type Health struct {
	Source       ident.Source `db:"source"`
	LastAccepted *time.Time   `db:"last_accepted"`
	// Since starts the last day, which Counts covers.
	Since  time.Time                            `db:"since"`
	Counts postgres.JSON[map[event.Outcome]int] `db:"counts"`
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
			SELECT received_at FROM deliveries WHERE source = ANY (ARRAY[name]) AND outcome = 'accepted' AND origin = 'provider'
			ORDER BY source DESC, id DESC LIMIT 1) AS last_accepted
		FROM sources LEFT JOIN (
			SELECT source, json_object_agg(outcome, sum) AS counts
			FROM (SELECT source, outcome, sum(count) FROM counters WHERE minute >= $1 AND origin = 'provider' GROUP BY 1, 2) sums
			GROUP BY source
		) day ON day.source = name`, time.Now().Add(-24*time.Hour).Truncate(time.Minute))
	if err != nil {
		return nil, err
	}
	groups, err := HeldGroups(ctx, q)
	bySource := make(map[ident.Source]Health, len(rows))
	for _, health := range rows {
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

// MaxRecoverableCounted bounds Recoverable, as anyone can send refused requests.
const MaxRecoverableCounted = 1000

// Recoverable counts, among a source's latest signature refusals, those that are still stored and that no replay has recovered.
func Recoverable(ctx context.Context, q postgres.Querier, name ident.Source) (int, error) {
	return postgres.Get[int](ctx, q, `
		SELECT count(*) FROM requests WHERE refused AND id = ANY (ARRAY(
			SELECT request FROM deliveries WHERE source = ANY ($1) AND outcome = 'rejected_signature' AND origin = 'provider'
			ORDER BY source DESC, id DESC LIMIT $2))`, postgres.Array([]ident.Source{name}), MaxRecoverableCounted)
}
