package journal_test

import (
	"fmt"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestANumbersEventsArePagedAlikeHoweverBusyItIs(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from := app.Source("main", "standard")
	held, elsewhere := apptest.Message("e3", "m2", event.Sent), apptest.Message("e4", "m3", event.Sent)
	held.Account, elsewhere.To = "nobody", "+12025550177"
	first, second := from.Deliver(apptest.Message("e1", "m1", event.Sent)), from.Deliver(apptest.Message("e2", "m1", event.Delivered))
	third := from.Deliver(held)
	from.Deliver(elsewhere)

	size := 2
	found := func(filter journal.EventFilter) (ids []ident.Event) {
		for page := query.First(size); ; {
			list, err := journal.ListEvents(t.Context(), app.DB, filter, page)
			require.NoError(t, err)
			for _, row := range list.Rows {
				ids = append(ids, row.ID)
			}
			if page.Cursor = list.Next; list.Next == "" {
				return ids
			}
		}
	}
	byNumber, want := journal.EventFilter{Search: "(202) 555-0101"}, []ident.Event{third.Event, second.Event, first.Event}
	require.Equal(t, want, found(byNumber))
	require.Equal(t, want[1:], found(journal.EventFilter{Search: "m1"}))
	require.Equal(t, want[2:], found(journal.EventFilter{Search: first.Delivery.String()}))
	require.Equal(t, want[:1], found(journal.EventFilter{State: event.StateHeld}))

	// The number was busy long ago and rare since. Some events came long after their message was filed, and some before.
	const older = 3000
	var own []int64
	messageOf := make([]int64, older)
	for n := int64(older); n > 0; n-- {
		message := n
		if n%7 == 0 && n > 1000 {
			message -= 1000
		} else if n%11 == 0 && n <= older-300 {
			message += 300
		}
		isOwn := func(message int64) bool { return message <= 600 || message%100 == 0 }
		if messageOf[n-1] = message; isOwn(n) {
			own = append(own, n)
		}
		if isOwn(message) {
			want = append(want, numbered(t, n))
		}
	}
	app.Exec(`
		INSERT INTO messages SELECT copied.* FROM generate_series(1, $1) n, jsonb_populate_record(NULL::messages,
			CASE WHEN n = ANY ($2) THEN $3::jsonb ELSE $4::jsonb END || jsonb_build_object('id', lpad(to_hex(n), 32, '0'), 'message_id', 'old-' || n)) copied`,
		older, pq.Array(own), rowOf(t, app, "messages", "message_id = 'm1'"), rowOf(t, app, "messages", "message_id = 'm3'"))
	app.Exec(`
		INSERT INTO events SELECT copied.* FROM unnest($1::bigint[]) WITH ORDINALITY given (m, n), jsonb_populate_record(NULL::events, $2::jsonb || jsonb_build_object(
			'id', lpad(to_hex(n), 32, '0'), 'provider_event_id', 'old-' || n, 'message', lpad(to_hex(m), 32, '0'), 'subject_id', 'old-' || m)) copied`,
		pq.Array(messageOf), rowOf(t, app, "events", "provider_event_id = 'e1'"))
	size = 150
	require.Equal(t, want, found(byNumber))
	byNumber.Source = from.Name()
	require.Equal(t, want, found(byNumber))
}

func numbered(t *testing.T, n int64) (id ident.Event) {
	t.Helper()
	require.NoError(t, id.Scan(fmt.Sprintf("%032x", n)))
	return id
}

func rowOf(t *testing.T, app *apptest.App, table, condition string) string {
	t.Helper()
	row, err := postgres.Get[string](t.Context(), app.DB, `SELECT to_jsonb(found) FROM `+table+` found WHERE `+condition)
	require.NoError(t, err)
	return row
}
