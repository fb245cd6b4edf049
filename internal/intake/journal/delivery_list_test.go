package journal_test

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func databaseWithSources(t testing.TB) *sqlx.DB {
	db := pgtest.DB(t)
	db.MustExec(`INSERT INTO sources (name, provider, namespace, window_seconds, pricing, livemode)
		SELECT name, 'standard', name, 300, 'event', true FROM unnest('{a,b,idle}'::text[]) name`)
	return db
}

func TestEveryDeliveryFilterPagesThroughExactlyItsRows(t *testing.T) {
	t.Parallel()
	db := databaseWithSources(t)
	start := time.Date(2026, time.January, 5, 10, 0, 0, 0, time.UTC)
	events := []ident.Event{"", ident.New[ident.Event](), ident.New[ident.Event]()}
	var all []journal.Delivery
	for i := range 120 {
		// Several share a millisecond, so a window's ends fall between IDs of the same time.
		at := start.Add(time.Duration(i) * 300 * time.Microsecond)
		all = append(all, journal.Delivery{
			ID: ident.At[ident.Delivery](at), Source: []ident.Source{"a", "b"}[i/7%2], Event: events[i%3], ReceivedAt: at,
			Outcome: event.Outcomes[i%len(event.Outcomes)], Origin: event.Origins[i%len(event.Origins)],
		})
	}
	db.MustExec(`INSERT INTO delivery_rows SELECT * FROM json_populate_recordset(NULL::delivery_rows, $1)`, postgres.Rows(all))

	window := query.Window{From: all[11].ReceivedAt, To: all[92].ReceivedAt}
	for _, filter := range []journal.DeliveryFilter{
		{}, {Source: "a"}, {Outcome: event.Duplicate}, {Origin: event.OriginSmoke}, {Event: events[1]}, {Window: window},
		{Source: "b", Outcome: event.Held, Origin: event.OriginProvider}, {Source: "b", Event: events[2], Window: window},
		{Event: events[1], Outcome: event.Accepted},
	} {
		var want, got []ident.Delivery
		for _, d := range all {
			if (filter.Source == "" || d.Source == filter.Source) && (filter.Outcome == "" || d.Outcome == filter.Outcome) &&
				(d.Origin == filter.Origin || (filter.Origin == "" && d.Origin != event.OriginSmoke)) &&
				(filter.Event == "" || d.Event == filter.Event) &&
				!d.ReceivedAt.Before(filter.Window.From) && d.ReceivedAt.Before(filter.Window.End()) {
				want = append(want, d.ID)
			}
		}
		slices.Sort(want)
		slices.Reverse(want)
		require.NotEmpty(t, want, "%+v", filter)
		for page := query.First(7); ; {
			list, err := journal.ListDeliveries(t.Context(), db, filter, page)
			require.NoError(t, err)
			for _, row := range list.Rows {
				got = append(got, row.ID)
			}
			if page.Cursor = list.Next; list.Next == "" {
				break
			}
		}
		require.Equal(t, want, got, "%+v", filter)
	}
}

func TestABadDeliveryFilterNamesItsField(t *testing.T) {
	t.Parallel()
	for field, value := range map[string]string{"outcome": "lost", "origin": "me", "event": "SM123", "from": "yesterday"} {
		reader := query.NewReader(url.Values{field: {value}})
		journal.ParseDeliveryFilter(reader)
		require.Equal(t, field, fault.As(reader.Done()).Field)
	}
}

func BenchmarkListDeliveriesAmongAMillion(b *testing.B) {
	db := databaseWithSources(b)
	start := time.Now().Add(-time.Hour)
	// Only the oldest few are replays or conflicts, which is the worst case for a scan from the newest.
	db.MustExec(`
		INSERT INTO delivery_rows (id, source, origin, outcome, signal, reason, detail, provider_event_id, subject_id, reviewed_by, received_at)
		SELECT (left($1, 12) || lpad(n::text, 20, '0'))::uuid, CASE WHEN n % 3 = 0 THEN 'b' ELSE 'a' END,
			CASE WHEN n < 100 THEN 'replay' ELSE 'provider' END,
			CASE WHEN n < 50 THEN 'conflict' WHEN n % 10 = 0 THEN 'duplicate' ELSE 'accepted' END, '', '', '', '', '', '', $2
		FROM generate_series(1, 1000000) n`, ident.Floor[ident.Delivery](start), start)
	db.MustExec(`ANALYZE delivery_rows`)
	for name, filter := range map[string]journal.DeliveryFilter{
		"all": {}, "idle source": {Source: "idle"}, "rare outcome": {Outcome: event.Conflict}, "rare origin": {Origin: event.OriginReplay},
		"common": {Source: "a", Outcome: event.Accepted, Origin: event.OriginProvider},
		"window": {Window: query.Window{From: start.Add(-time.Minute), To: start.Add(time.Minute)}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := journal.ListDeliveries(b.Context(), db, filter, query.First(query.DefaultLimit))
				require.NoError(b, err)
			}
		})
	}
}
