package inbox_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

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

func TestPagesOfEitherOrderMissAndRepeatNothing(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from, began := app.Source("main", "standard"), time.Now().Add(-time.Hour)
	// The number is ours in some messages and the other side's in the rest, and many happened at the same time.
	for n := range 14 {
		sample := apptest.Message(fmt.Sprint("e", n), fmt.Sprint("m", n), []event.Status{event.Sent, event.Delivered, event.Received}[n%3])
		if sample.OccurredAt = began.Add(time.Duration(n*5%4) * time.Second); n%2 == 0 {
			sample.From, sample.To = sample.To, sample.From
		}
		from.Deliver(sample)
	}
	everyPage := func(filter inbox.Filter, size int) (messages []inbox.Message) {
		require.NoError(t, query.EachListed(func(page query.Page) (query.List[inbox.Message], error) {
			page.Limit = size
			return inbox.List(t.Context(), app.DB, filter, page)
		}, func(m inbox.Message) error { messages = append(messages, m); return nil }))
		return messages
	}
	filed := everyPage(inbox.Filter{}, 100)
	require.Len(t, filed, 14)
	happened := slices.SortedFunc(slices.Values(filed), func(a, b inbox.Message) int { return b.Moment().Compare(a.Moment()) })
	for order, all := range map[inbox.Order][]inbox.Message{inbox.ByFiled: filed, inbox.ByOccurred: happened} {
		for filter, matches := range map[inbox.Filter]func(inbox.Message) bool{
			{}:                            func(inbox.Message) bool { return true },
			{Number: string(apptest.Own)}: func(inbox.Message) bool { return true },
			{Direction: event.Inbound}:    func(m inbox.Message) bool { return m.Direction == event.Inbound },
			{Account: apptest.Acme, Direction: event.Outbound, Text: "ELL"}: func(m inbox.Message) bool { return m.Direction == event.Outbound },
			{Number: string(apptest.Outside), Status: event.Sent}:           func(m inbox.Message) bool { return m.Status == event.Sent },
		} {
			filter.Order = order
			require.Equal(t, slices.DeleteFunc(slices.Clone(all), func(m inbox.Message) bool { return !matches(m) }), everyPage(filter, 3), "%+v", filter)
		}
	}
	require.Equal(t, filed[4:10], everyPage(inbox.Filter{Account: apptest.Acme, Window: query.Window{From: filed[9].FiledAt, To: filed[3].FiledAt}}, 4))

	threads, err := inbox.ListThreads(t.Context(), app.DB, inbox.ThreadFilter{Number: string(apptest.Own)}, query.First(10))
	require.NoError(t, err)
	require.Len(t, threads.Rows, 2)
	for _, thread := range threads.Rows {
		require.Equal(t, happened[slices.IndexFunc(happened, func(m inbox.Message) bool { return m.Thread == thread.ID })], thread.Last)
	}
}

func TestAPhraseIsFoundWholeWhicheverOfItsWordsAreRare(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from := app.Source("main", "standard")
	for i, text := range []string{"Your order 1234 is late", "Your order 12345 is late", "Your parcel 1234 is late", "1234: your order", "Your order (ÄBC_1) is late"} {
		sample := apptest.Message(fmt.Sprint("e", i), fmt.Sprint("m", i), event.Sent)
		sample.Text = text
		from.Deliver(sample)
	}
	for phrase, want := range map[string][]string{
		"order 12345 is":  {"m1"},
		"ORDER 1234":      {"m1", "m0"},
		"order 1234 is":   {"m0"},
		"arcel 123":       {"m2"},
		"parcel 1234 was": nil,
		"late parcel":     nil,
		"order (ÄBC_1)":   {"m4"},
		"your order":      {"m4", "m3", "m1", "m0"},
	} {
		list, err := inbox.List(t.Context(), app.DB, inbox.Filter{Text: phrase}, query.First(10))
		require.NoError(t, err)
		var got []string
		for _, message := range list.Rows {
			got = append(got, message.MessageID)
		}
		require.Equal(t, want, got, phrase)
	}
}
