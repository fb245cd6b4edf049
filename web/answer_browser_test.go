package web_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func fromAPI(t *testing.T, app *apptest.App, key, path string) gjson.Result {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, app.URL+"/api/v1"+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return gjson.ParseBytes(body)
}

func TestEachStateHasOneAnswerEverywhere(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t), t.Context()
	app.AwaitFirstCheck()
	app.Account(apptest.Acme)
	from, b, key := app.Source("main", "standard"), deskOf(t, app, auth.Support), app.Key(auth.Support)
	var id string
	sample := func(status event.Status) provider.Sample {
		made := apptest.Message(id+"-"+string(status), id, status)
		made.Text = id
		return made
	}
	send := func(statuses ...event.Status) {
		for _, status := range statuses {
			from.Deliver(sample(status))
		}
	}
	unrated := func(status event.Status) ident.Event {
		made := sample(status)
		made.Amount, made.Currency = nil, ""
		return from.Deliver(made).Event
	}
	differ := func() ident.Delivery {
		made := sample(event.Sent)
		made.Text = "other"
		return from.Deliver(made).Delivery
	}
	debit := func() ident.Entry {
		found, err := postgres.Get[ident.Entry](ctx, app.DB, `SELECT entry FROM messages WHERE message_id = $1`, id)
		require.NoError(t, err)
		return found
	}
	twice := func() incident.ID {
		send(event.Sent)
		extra := app.PostAgain(id)
		_, err := incident.Detect(ctx, app.DB)
		require.NoError(t, err)
		opened, err := postgres.Get[incident.ID](ctx, app.DB, `SELECT id FROM incidents WHERE extra_entry = $1`, extra)
		require.NoError(t, err)
		return opened
	}
	states := []struct {
		id, tone, badge, headline, also, ticket, leadsTo string
		make                                             func()
	}{
		{"fine", "good", "Delivered", "Arrived twice, as 2 events. Debited once. Filed once.", "It was delivered.", "Charge: USD 0.0075 at", "", func() { send(event.Sent, event.Delivered) }},
		{
			"held", "warn", "Held", "Held: the events “sent” and “undelivered”. No rate in USD", "Finance adds the rate.", "waiting to be processed", "Open the held event",
			func() { unrated(event.Queued); unrated(event.Sent); unrated(event.Undelivered) },
		},
		{"dismissed", "neutral", "Dismissed", "Dismissed: the event “sent”. The reason: “a test”.", "Not debited.", "was not processed", "Open the dismissed event", func() {
			unrated(event.Queued)
			require.NoError(t, journal.Dismiss(ctx, app.DB, apptest.Actor, unrated(event.Sent), "a test"))
		}},
		{
			"failed", "warn", "Failed", "It failed: the provider could not send it. Finance can refund its USD 0.0075.", "Debited once.", "could not be sent", "Open the debit",
			func() { send(event.Sent, event.Failed) },
		},
		{"refunded", "neutral", "Undelivered", "It was sent, but did not reach the recipient.", "Refunded.", "charged once, refunded", "", func() {
			send(event.Undelivered)
			_, err := ledger.PostRefund(ctx, app.DB, ledger.Request{Actor: apptest.Actor, Caller: "test", Key: id}, debit(), "it failed")
			require.NoError(t, err)
		}},
		{"refused", "warn", "Refused", "A request that claims to be about it was refused", "An operator recovers it", "Last confirmed status: sent", "Open the delivery", func() {
			send(event.Sent)
			app.Post(sender.Tamper(from.Signed(sample(event.Delivered))))
		}},
		{"resent", "good", "Delivered", "Arrived once. Debited once.", "its signature was invalid", "Status: delivered", "", func() {
			app.Post(sender.Tamper(from.Signed(sample(event.Delivered))))
			send(event.Delivered)
		}},
		{"conflict", "warn", "Conflict", "It arrived again with a different text.", "Support reviews the conflict.", "charged once", "Compare the versions", func() { send(event.Sent); differ() }},
		{"reviewed", "good", "Sent", "Arrived once. Debited once.", "Reviewed by test: “a template changed”.", "charged once", "", func() {
			send(event.Sent)
			_, err := journal.Review(ctx, app.DB, apptest.Actor, differ(), "a template changed")
			require.NoError(t, err)
			differ()
		}},
		{"repaid", "neutral", "Charged twice, corrected", "Charged twice, now corrected: one entry is refunded.", "Debited twice. Refunded once.", "Refund: USD 0.0075", "Open the incident", func() {
			_, err := incident.Refund(ctx, app.DB, apptest.Actor, twice(), "a second debit")
			require.NoError(t, err)
			require.NoError(t, source.Resume(ctx, app.DB, apptest.Actor, from.Name(), "repaid"))
		}},
		{"twice", "bad", "Charged twice", "Charged twice. Finance refunds or dismisses the incident.", "Debited twice.", "under review", "Open the incident", func() { twice() }},
	}
	for _, state := range states {
		id = state.id
		state.make()
		b.Search(state.id)
		headline, ticket := b.Text(".answer.tone-"+state.tone+" .answer-sentence"), b.Text("#ticket pre")
		assert.True(t, strings.HasPrefix(headline, state.headline), "%s: %s", state.id, b.Text(".answer"))
		assert.Contains(t, b.Text(".answer"), state.also, state.id)
		assert.Contains(t, ticket, state.ticket, state.id)
		assert.NotContains(t, ticket, "repeated", "two statuses are no repeat")
		told := fromAPI(t, app, key, strings.Replace(b.Path(), "/messages/", "/inbox/", 1))
		assert.True(t, strings.HasPrefix(told.Get("answer").String(), headline), "%s: %s", state.id, told.Get("answer"))
		assert.Equal(t, ticket, strings.Join(strings.Fields(told.Get("ticket").String()), " "))
		assert.Equal(t, told.Get("standing").String(), fromAPI(t, app, key, "/events/"+told.Get("events.0.id").String()).Get("standing").String(), state.id)
		if state.id == "held" || state.id == "repaid" || state.id == "failed" {
			b.Audit("answer-" + state.id)
		}
		if state.leadsTo != "" {
			b.Click(state.leadsTo)
			b.NotSee("Back to the overview")
		}
		b.Visit("/threads/" + inbox.ThreadOf(apptest.Acme, apptest.Own, apptest.Outside).String() + "?text=" + state.id)
		assert.Equal(t, state.badge, b.Text(".conversation .badge"), state.id)
		if tone := views.ToneOf(strings.ToLower(state.badge)); tone != views.Neutral {
			assert.Equal(t, state.badge, b.Text(".conversation .badge.tone-"+string(tone)), "a status has one colour on every page")
		}
	}
	b.Visit("/inbox")
	b.Audit("inbox-states")
}

func TestAThreadIsAsItHappenedWithTheNewestInView(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	from, b := app.Source("main", "standard"), deskOf(t, app, auth.Support)
	start := time.Date(2026, time.January, 5, 13, 0, 0, 0, time.UTC)
	send := func(minute int, status event.Status, named ident.Account) {
		at := start.Add(time.Duration(minute) * time.Minute)
		sample := apptest.Message(at.Format("e1504"), at.Format("m1504"), status)
		sample.OccurredAt, sample.Text, sample.Account = at, at.Format("at 15:04"), named
		from.Deliver(sample)
	}
	send(66, event.Received, apptest.Acme)
	send(65, event.Sent, "acmee")
	for minute := range 55 {
		send(minute+1, []event.Status{event.Received, event.Delivered}[minute%2], apptest.Acme)
	}
	send(0, event.Sent, "acmee")
	send(64, event.Received, apptest.Acme)

	b.Search("+1 202 555 0101")
	b.Click(string(apptest.Outside))
	require.True(t, strings.HasSuffix(b.Text(".message-text"), "at 13:55 at 14:04 at 14:05 at 14:06"), b.Text(".message-text"))
	require.Contains(t, b.Text(".unfiled"), `at 14:05 2026-01-05 14:05:00 UTC Held Not in the customer’s inbox yet Held: the event “sent”. There is no account "acmee".`)
	require.True(t, b.InView(".conversation > li:last-child"))
	b.Audit("thread-late-and-held")
	b.Phone()
	b.Visit(b.Path())
	require.True(t, b.InView(".conversation > li:last-child"), "on a phone")
	b.Click("Earlier messages")
	require.True(t, strings.HasPrefix(b.Text(".message-text"), "at 13:00 at 13:01"), b.Text(".message-text"))
	require.Contains(t, b.Text(".unfiled"), "at 13:00")

	app.Account("acmee")
	app.AwaitCount(0, "holds")
	b.Visit("/threads?account=ACME")
	require.Contains(t, b.Text("tbody"), "at 14:06")
	b.Visit("/threads?account=nobody")
	b.See(`Account "nobody" is no account’s ID or name`)
}

func TestTwoLongTextsShowTheirDifference(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from, b := app.Source("main", "standard"), deskOf(t, app, auth.Support)
	send := func(end string) ident.Delivery {
		sample := apptest.Message("e1", "m1", event.Sent)
		sample.Text = strings.Repeat("Terms apply. ", 400) + end
		return from.Deliver(sample).Delivery
	}
	send("Code 1111")
	second, filler := send("Code 1122"), strings.Repeat("x", 3000)
	send(filler + "a")
	third := send(filler + "b")
	b.Visit("/deliveries/" + second.String())
	require.Equal(t, "11 22", b.Text("mark"))
	require.True(t, b.InView("mark"))
	b.Audit("delivery-long-conflict")
	b.Visit("/deliveries/" + third.String())
	b.Click("Mark as reviewed")
	b.Fill("Note", "A long footer")
	b.Click("Mark as reviewed")
	send(filler + "b")
	b.Visit("/conflicts")
	require.Equal(t, 2, strings.Count(b.Text("tbody"), "A long footer"))
	require.Equal(t, "Conflicts 2 waiting", b.Text(`.sidebar a[aria-current]`))
}
