package inbox_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestTheInboxIsFilteredAndItsThreadsPaged(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	app.Account("other")
	from := app.Source("main", "standard")
	offer, reply := apptest.Message("e1", "m1", event.Delivered), apptest.Message("e2", "m2", event.Received)
	others, later := apptest.Message("e3", "m3", event.Sent), apptest.Message("e4", "m4", event.Sent)
	offer.Text, reply.Text, others.Text = "50% OFF today", "שלום, 50 בבקשה", "Office closed"
	others.Account, others.To, later.To = "other", "+447700900123", "+12025550177"
	from.Deliver(offer)
	from.Deliver(reply)
	from.Deliver(others)
	from.Deliver(later)

	for filter, want := range map[string][]string{
		"":                                 {"m4", "m3", "m2", "m1"},
		"text=off":                         {"m3", "m1"},
		"text=50%25":                       {"m1"},
		"text=_":                           nil,
		"text=שלום":                        {"m2"},
		"text=off&account=acme":            {"m1"},
		"number=07700+900123":              {"m3"},
		"direction=inbound":                {"m2"},
		"status=delivered&from=2020-01-01": {"m1"},
		"to=2020-01-01":                    nil,
		"message_id=m4":                    {"m4"},
		"thread=" + inbox.ThreadOf(apptest.Acme, apptest.Own, apptest.Outside).String(): {"m2", "m1"},
	} {
		values, err := url.ParseQuery(filter)
		require.NoError(t, err)
		reader := query.NewReader(values)
		list, err := inbox.List(t.Context(), app.DB, inbox.ParseFilter(reader), reader.Page())
		require.NoError(t, err)
		require.NoError(t, reader.Done())
		var got []string
		for _, message := range list.Rows {
			got = append(got, message.MessageID)
		}
		require.Equal(t, want, got, filter)
	}

	for _, filter := range []inbox.ThreadFilter{{}, {Number: "202-555-0100"}} {
		var outside []address.Address
		for page, more := query.First(1), true; more; {
			list, err := inbox.ListThreads(t.Context(), app.DB, filter, page)
			require.NoError(t, err)
			outside = append(outside, list.Rows[0].Last.Outside)
			page.Cursor, more = list.Next, list.Next != ""
		}
		require.Equal(t, []address.Address{later.To, others.To, apptest.Outside}, outside)
	}
}
