package journal_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestStatsAndSeriesAreExactForAnyWindow(t *testing.T) {
	t.Parallel()
	ctx, db, random := t.Context(), pgtest.DB(t), rand.New(rand.NewPCG(1, 2))
	sources := []ident.Source{"a", "b"}
	_, err := db.ExecContext(ctx, `
		INSERT INTO sources (name, provider, namespace, window_seconds, pricing, livemode)
		SELECT name, 'standard', name, 300, 'event', true FROM unnest($1::text[]) name`, postgres.Array(sources))
	require.NoError(t, err)

	start := time.Date(2026, time.January, 5, 10, 0, 0, 0, time.UTC)
	// The moments cluster around whole seconds and minutes, so windows often begin and end within a delivery's millisecond.
	moment := func() time.Time {
		return start.Add(time.Duration(random.IntN(20))*15*time.Second + time.Duration(random.IntN(5)-2)*400*time.Microsecond)
	}
	group := journal.Group{Mark: journal.Mark{Committer: ident.New[journal.CommitterID]()}}
	for range 600 {
		at := moment()
		delivery := journal.Delivery{
			ID: ident.At[ident.Delivery](at), ReceivedAt: at, Source: sources[random.IntN(2)],
			Origin: event.Origins[random.IntN(3)], Outcome: event.Outcomes[random.IntN(len(event.Outcomes))],
		}
		group.Deliveries = append(group.Deliveries, &delivery)
		group.Counts = append(group.Counts, journal.Count{Minute: at.Truncate(time.Minute), Source: delivery.Source, Origin: delivery.Origin, Outcome: delivery.Outcome})
	}
	require.NoError(t, postgres.InTx(ctx, db, "testing", func(tx *postgres.Tx) error { return journal.Stage(group).Write(ctx, tx) }))

	for round := range 120 {
		filter := journal.StatsFilter{Source: []ident.Source{"", "a", "b"}[round%3], Window: query.Window{From: moment(), To: moment()}}
		switch window := &filter.Window; {
		case round%5 == 0:
			window.From = time.Time{}
		case round%7 == 0:
			window.To = time.Time{}
		case window.To.Before(window.From):
			window.From, window.To = window.To, window.From
		}
		want := journal.OriginCounts{}
		for _, origin := range event.Origins {
			want[origin] = journal.OutcomeCounts{}
			for _, outcome := range event.Outcomes {
				want[origin][outcome] = 0
			}
		}
		for _, d := range group.Deliveries {
			if (filter.Source == "" || filter.Source == d.Source) && !d.ReceivedAt.Before(filter.Window.From) && d.ReceivedAt.Before(filter.Window.End()) {
				want[d.Origin][d.Outcome]++
			}
		}
		got, err := journal.Stats(ctx, db, filter)
		require.NoError(t, err)
		require.Equal(t, want, got, "%+v", filter)

		spans, err := journal.Series(ctx, db, filter, start.Add(time.Hour<<(round%16)))
		require.NoError(t, err)
		require.LessOrEqual(t, len(spans), 97)
		var charted int64
		for _, span := range spans {
			charted += span.Counts.Total()
		}
		require.Equal(t, want[event.OriginProvider].Total(), charted, "%+v", filter)
	}

	_, err = journal.Stats(ctx, db, journal.StatsFilter{Source: "mistyped"})
	require.True(t, fault.Is(err, fault.KindInvalid), "%v", err)
}
