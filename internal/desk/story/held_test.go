package story_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestAThreadShowsEachOfItsAccountsHeldMessagesOnce(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account("earlier", apptest.Own)
	app.Account(apptest.Acme)
	now := time.Now()
	_, err := account.MoveNumber(t.Context(), app.DB, apptest.Actor, string(apptest.Own), apptest.Acme, now.Add(-time.Hour))
	require.NoError(t, err)
	from := app.Source("main", "standard")
	send := func(text string, status event.Status, named ident.Account, minutesAgo int, want event.Outcome) ident.Event {
		sample := apptest.Message(text+"-"+string(status), text, status)
		sample.Text, sample.Account, sample.OccurredAt = text, named, now.Add(-time.Duration(minutesAgo)*time.Minute)
		if want == event.Held {
			sample.Amount, sample.Currency = nil, ""
		}
		reply := from.Deliver(sample)
		require.Equal(t, want, reply.Outcome, text)
		return reply.Event
	}
	send("last", event.Received, "", 1, event.Accepted)
	badge := func() story.State {
		threads, err := inbox.ListThreads(t.Context(), app.DB, inbox.ThreadFilter{}, query.First(1))
		require.NoError(t, err)
		answers, err := story.AnswersOfThreads(t.Context(), app.DB, threads.Rows)
		require.NoError(t, err)
		return answers[threads.Rows[0].Last.ID].State()
	}
	send("before-the-move", event.Sent, "", 90, event.Held)
	send("anothers", event.Sent, "earlier", 5, event.Held)
	require.Equal(t, story.Fine, badge())
	send("inferred", event.Sent, "", 7, event.Held)
	require.Equal(t, story.Waiting, badge())
	send("begun", event.Queued, "", 9, event.Accepted)
	send("begun", event.Sent, "", 8, event.Held)
	send("inferred", event.Delivered, "", 6, event.Held)
	send("named", event.Sent, apptest.Acme, 120, event.Held)
	require.NoError(t, journal.Assign(t.Context(), app.DB, apptest.Actor, send("assigned", event.Sent, "acmee", 4, event.Held), apptest.Acme))
	require.NoError(t, journal.Dismiss(t.Context(), app.DB, apptest.Actor, send("dismissed", event.Sent, "", 3, event.Held), "a test"))

	thread, err := inbox.GetThread(t.Context(), app.DB, inbox.ThreadOf(apptest.Acme, apptest.Own, apptest.Outside))
	require.NoError(t, err)
	lines := func(text string, page query.Page) (spelled []string, next query.Cursor) {
		told, err := story.OfThread(t.Context(), app.DB, thread, text, page)
		require.NoError(t, err)
		for _, line := range slices.Backward(told.Rows) {
			spelled = append(spelled, fmt.Sprint(line.Text, " filed=", line.ID != "", " held=", line.Answer.State() == story.Waiting))
		}
		return spelled, told.Next
	}
	all, _ := lines("", query.First(10))
	require.Equal(t, []string{
		"named filed=false held=true", "begun filed=true held=true", "inferred filed=false held=true",
		"assigned filed=false held=true", "last filed=true held=false",
	}, all)
	var paged []string
	for page, more := query.First(2), true; more; more = page.Cursor != "" {
		var earlier []string
		earlier, page.Cursor = lines("", page)
		paged = append(earlier, paged...)
	}
	require.Equal(t, all, paged)
	found, _ := lines("INFER", query.First(10))
	require.Equal(t, []string{"inferred filed=false held=true"}, found)

	unfiled, err := story.HeldWith(t.Context(), app.DB, inbox.Filter{Number: "(202) 555-0101", Account: "earlier"})
	require.NoError(t, err)
	require.Len(t, unfiled.Messages, 2)
	require.Equal(t, "anothers before-the-move", unfiled.Messages[0].Stated.V.Text+" "+unfiled.Messages[1].Stated.V.Text)
}
