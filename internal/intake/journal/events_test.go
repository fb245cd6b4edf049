package journal_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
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

	found := func(filter journal.EventFilter) (ids []ident.Event) {
		for page := query.First(2); ; {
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
	app.Exec(`
		INSERT INTO messages SELECT copied.* FROM messages, generate_series(1, 2500) n,
			json_populate_record(messages, json_build_object('id', lpad(to_hex(n), 32, '0'), 'message_id', 'busy-' || n)) copied
		WHERE messages.message_id = 'm1'`)
	require.Equal(t, want, found(byNumber))

	require.Equal(t, want[1:], found(journal.EventFilter{Search: "m1"}))
	require.Equal(t, want[2:], found(journal.EventFilter{Search: first.Delivery.String()}))
	require.Equal(t, want[:1], found(journal.EventFilter{State: event.StateHeld}))
}
