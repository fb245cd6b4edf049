package search_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/desk/search"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestSearch(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	_, err := account.Create(t.Context(), app.DB, apptest.Actor, account.Draft{ID: "c-17", Name: "Café Noël", Currency: "EUR"})
	require.NoError(t, err)
	from := app.Source("main", "standard")
	sent := from.Deliver(apptest.Message("e1", "m1", event.Sent))
	from.Deliver(apptest.Message("e2", "m1", event.Delivered))
	// A provider's ID can look just like one of ours.
	const lookalike = "evt_01hzzzzzzzzzzzzzzzzzzzzzzz"
	paid := from.Deliver(apptest.Payment(lookalike, "p1", "10"))
	unowned, untyped := apptest.Message("e3", "m-held", event.Sent), apptest.Message("e-dropped", "m4", event.Sent)
	unowned.Account, unowned.From, unowned.To, untyped.Type = "", "+12025550198", "+447700900123", "contact.updated"
	untyped.To = "+12025550155"
	held, dropped := from.Deliver(unowned), from.Deliver(untyped)
	forgery := apptest.Message("e-forged", "m-forged", event.Sent)
	forgery.To = "+447911123456"
	for range 2 {
		app.Post(sender.Tamper(from.Signed(forgery)))
	}
	forgery.EventID, forgery.SubjectID, forgery.To = "e1", "m1", "+12025550156"
	app.Post(sender.Tamper(from.Signed(forgery)))
	for id, change := range map[string]func(*provider.Sample){
		"m-odd": func(s *provider.Sample) { s.Type = "message.clicked" }, "m-malformed": func(s *provider.Sample) { s.Currency = "dollars" },
	} {
		sample := apptest.Message("e-"+id, id, event.Sent)
		sample.To = "+447911123456"
		change(&sample)
		from.Deliver(sample)
	}
	moved := apptest.Message("e-conflict", "m1", event.Read)
	moved.Account = "c-17"
	conflict := from.Deliver(moved)

	told, err := story.OfEvent(t.Context(), app.DB, sent.Event, query.First(5))
	require.NoError(t, err)
	payment, err := story.OfEvent(t.Context(), app.DB, paid.Event, query.First(1))
	require.NoError(t, err)
	thread := search.Hit{Thread: told.Message.Thread}
	for text, want := range map[string]search.Hit{
		sent.Event.String():                      {Event: sent.Event},
		strings.ToUpper(sent.Event.String()):     {Event: sent.Event},
		"“" + sent.Event.String() + "”.":         {Event: sent.Event},
		sent.Delivery.String():                   {Delivery: sent.Delivery},
		told.Deliveries.Rows[1].Request.String(): {Delivery: sent.Delivery},
		told.Message.ID.String():                 {Message: told.Message.ID},
		told.Message.Thread.String():             thread,
		told.Entry.ID.String():                   {Entry: told.Entry.ID},
		payment.Payment.ID.String():              {Event: paid.Event},
		"e1":                                     {Event: sent.Event},
		"m1":                                     {Message: told.Message.ID},
		"p1":                                     {Event: paid.Event},
		lookalike:                                {Event: paid.Event},
		"m-held":                                 {Event: held.Event},
		"07700 900123":                           {Event: held.Event},
		"e-dropped":                              {Delivery: dropped.Delivery},
		"e-conflict":                             {Delivery: conflict.Delivery},
		"+12025550101":                           thread,
		"(202) 555-0101":                         thread,
		"tel:+1-202-555-0101":                    thread,
		"\u202a+1 202 555 0101\u202c":            thread,
		"ACME":                                   {Account: apptest.Acme},
		"café noël":                              {Account: "c-17"},
		"main":                                   {Source: "main"},
	} {
		results, err := search.Find(t.Context(), app.DB, text)
		require.NoError(t, err, text)
		require.Equal(t, want, results.Exact, text)
	}

	find := func(text string) search.Results {
		results, err := search.Find(t.Context(), app.DB, text)
		require.NoError(t, err, text)
		require.Zero(t, results.Exact, text)
		return results
	}
	forged := find("m-forged")
	require.Len(t, forged.Unkeyed, 2)
	require.True(t, forged.Unkeyed[0].Unverified())
	require.Empty(t, forged.Events.Rows)
	for text, want := range map[string]int{"m-odd": 1, "m-malformed": 1, "+44 07911 123456": 4, "０７９１１ １２３４５６": 4, "＋４４７９１１１２３４５６": 4} {
		found := find(text).Unkeyed
		require.Len(t, found, want, text)
		require.True(t, found[0].Unverified(), text)
	}
	require.Len(t, find("Caf").Accounts, 1)
	require.Equal(t, []search.OwnedNumber{{Address: apptest.Own, Account: apptest.Acme}}, find("202-555-0100").Numbers)
	for _, junk := range []string{"%", "_", `\`, "'", "$1 ?", "\uFFFD", "E1", "evt_00000000000000000000000000", strings.Repeat("9", 1000)} {
		require.True(t, find(junk).Empty(), junk)
	}
}

func TestSearchFindsAConflictsNumberAndOpensAHeldMessage(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	from, sample := app.Source("main", "standard"), apptest.Message("e1", "m1", event.Sent)
	from.Deliver(sample)
	held := from.Deliver(apptest.Message("e2", "m1", event.Delivered))
	sample.To = "+447400100008"
	conflict := from.Deliver(sample)

	found, err := search.Find(t.Context(), app.DB, "07400 100008")
	require.NoError(t, err)
	require.Len(t, found.Unkeyed, 1)
	require.Equal(t, conflict.Delivery, found.Unkeyed[0].ID)
	found, err = search.Find(t.Context(), app.DB, "m1")
	require.NoError(t, err)
	require.Equal(t, held.Event, found.Exact.Event)
}
