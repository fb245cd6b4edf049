package journal_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestHeldEventsAreGroupedByWhatMendsThemAndSettledTogether(t *testing.T) {
	t.Parallel()
	ctx, app := t.Context(), apptest.Start(t)
	app.Account(apptest.Acme)
	main := app.Source("main", standard.Name)
	app.Source("idle", standard.Name)
	hold := func(id string, named ident.Account) ident.Event {
		sample := apptest.Message(id, "m-"+id, event.Sent)
		sample.Account = named
		return main.Deliver(sample).Event
	}
	first, second, other := hold("e1", "globex"), hold("e2", "globex"), hold("e3", "initech")
	app.Exec(`UPDATE events SET namespace = 'smoke:run' WHERE id = $1`, hold("e4", "globex"))
	main.Deliver(apptest.Message("e5", "m5", event.Sent))
	app.Post(sender.Tamper(main.Signed(apptest.Message("e6", "m6", event.Sent))))

	groups, err := journal.HeldGroups(ctx, app.DB)
	require.NoError(t, err)
	require.Len(t, groups, 2)
	require.Equal(t, []any{2, first, false, 1, other}, []any{groups[0].Count, groups[0].ID, groups[0].AtLeast, groups[1].Count, groups[1].ID})
	list, err := journal.ListHeld(ctx, app.DB, groups[0].Filter(), query.First(50))
	require.NoError(t, err)
	require.Len(t, list.Rows, 2)
	require.Equal(t, second, list.Rows[0].ID)

	health, err := journal.SourceHealth(ctx, app.DB)
	require.NoError(t, err)
	arrived, refused := health["main"].Arrived()
	require.Equal(t, []int{6, 1, 3}, []int{arrived, refused, health["main"].Held})
	require.NotNil(t, health["main"].LastAccepted)
	require.Nil(t, health["idle"].LastAccepted)

	_, err = journal.AssignEach(ctx, app.DB, apptest.Actor, []ident.Event{first}, "nobody")
	require.Equal(t, "account", fault.As(err).Field)
	_, err = journal.DismissEach(ctx, app.DB, apptest.Actor, nil, "why")
	require.Equal(t, "event", fault.As(err).Field)
	assigned, err := journal.AssignEach(ctx, app.DB, apptest.Actor, []ident.Event{first, second}, apptest.Acme)
	require.NoError(t, err)
	require.Equal(t, 2, assigned)
	app.AwaitCount(3, "entries")

	dismissed, err := journal.DismissEach(ctx, app.DB, apptest.Actor, []ident.Event{first, other}, "not ours")
	require.NoError(t, err)
	require.Equal(t, 1, dismissed, "the released event is passed over")
	_, err = journal.DismissEach(ctx, app.DB, apptest.Actor, []ident.Event{first, other}, "again")
	require.True(t, fault.Is(err, fault.KindConflict))
	app.RequireBalanced()
}

func TestHeldEventsAreFoundPastAnyNumberThatTheFilterLeavesOut(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Source("other", standard.Name)
	app.Source("main", standard.Name).Deliver(apptest.Message("e1", "m1", event.Sent))
	app.Exec(`
		WITH copied AS (
			INSERT INTO events SELECT copied.* FROM generate_series(1, 3300) n, jsonb_populate_record(NULL::events, $1::jsonb || jsonb_build_object(
				'id', lpad(to_hex(n), 32, '0'), 'provider_event_id', 'old-' || n, 'source', CASE n % 10 WHEN 0 THEN 'other' ELSE 'main' END)) copied
		)
		INSERT INTO holds SELECT copied.* FROM generate_series(1, 3300) n, jsonb_populate_record(NULL::holds, $2::jsonb || jsonb_build_object(
			'event', lpad(to_hex(n), 32, '0'), 'retry_at', now() + interval '1 day',
			'detail', CASE WHEN n % 10 = 0 OR n IN (1, 1501, 3299) THEN 'wanted' ELSE 'another' END)) copied`,
		rowOf(t, app, "events", "true"), rowOf(t, app, "holds", "true"))

	var found []ident.Event
	for page := query.First(2); ; {
		list, err := journal.ListHeld(t.Context(), app.DB, journal.HeldFilter{Source: "main", Detail: "wanted"}, page)
		require.NoError(t, err)
		for _, row := range list.Rows {
			found = append(found, row.ID)
		}
		if page.Cursor = list.Next; list.Next == "" {
			break
		}
	}
	require.Equal(t, []ident.Event{numbered(t, 3299), numbered(t, 1501), numbered(t, 1)}, found)
}
