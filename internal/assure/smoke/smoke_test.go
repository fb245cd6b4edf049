package smoke_test

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func tester(app *apptest.App, publicURL string) smoke.Tester {
	return smoke.Tester{DB: app.DB, Box: app.Box, Intake: app.Intake, PublicURL: publicURL}
}

func run(t *testing.T, app *apptest.App, publicURL string, name ident.Source) smoke.Run {
	t.Helper()
	finished, err := tester(app, publicURL).Run(t.Context(), apptest.Actor, name)
	require.NoError(t, err)
	return finished
}

func stepsThatAre(result smoke.StepResult, run smoke.Run) []smoke.StepName {
	var names []smoke.StepName
	for _, step := range run.Steps.V {
		if step.Result == result {
			names = append(names, step.Name)
		}
	}
	return names
}

// proxy stands in front of the server, and lets a test meddle with each request.
func proxy(t *testing.T, app *apptest.App, meddle func(*http.Request)) string {
	target, err := url.Parse(app.URL)
	require.NoError(t, err)
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		meddle(r.Out)
	}})
	t.Cleanup(server.Close)
	return server.URL
}

func TestEveryProviderIsGreenAndLeavesCustomersAlone(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, "+12025550198")
	app.Rate(event.Outbound, event.SMS, "1202", "9")
	for name, want := range map[provider.Name]struct {
		balance      string
		inapplicable []smoke.StepName
	}{
		"standard": {"19.9575", nil},
		"telnyx":   {"19.9575", nil},
		"vonage":   {"19.9575", nil},
		"twilio":   {"19.9575", []smoke.StepName{smoke.StepStale}},
		"whatsapp": {"19.9725", []smoke.StepName{smoke.StepStale}},
		"stripe":   {"30.00", []smoke.StepName{smoke.StepInbound, smoke.StepReserved}},

		"infobip":    {"19.9575", []smoke.StepName{smoke.StepStale}},
		"sinch":      {"19.9575", nil},
		"bandwidth":  {"19.9575", []smoke.StepName{smoke.StepStale}},
		"vonage-sms": {"19.9725", []smoke.StepName{smoke.StepStale}},
		"jasmin":     {"19.9575", []smoke.StepName{smoke.StepStale}},
		"kannel":     {"19.9575", []smoke.StepName{smoke.StepStale}},
	} {
		green := run(t, app, app.URL, app.Source(string(name), name).Name())
		require.Equal(t, smoke.Green, green.Result, "%s: %s", name, green.Cause)
		assert.Equal(t, want.inapplicable, stepsThatAre(smoke.NotApplicable, green), name)
		assert.Empty(t, stepsThatAre(smoke.NotRun, green), name)
		assert.Equal(t, want.balance, app.Balance(green.Sandbox), name)
	}
	assert.Equal(t, "0.00", app.Balance(apptest.Acme))
	assert.Zero(t, app.Count(`counters WHERE origin <> 'smoke'`))
	assert.Equal(t, 1, app.Count(`rates`))
	app.RequireBalanced()
}

func TestASparseMappingIsGreenAndSaysWhichStepsItHasNoFormFor(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	for name, test := range map[string]struct {
		reading      string
		inapplicable []smoke.StepName
	}{
		"no-addresses": {
			`"fields": {"message_id": "id", "status": "state"}, "statuses": {"OK": "sent"}`,
			[]smoke.StepName{smoke.StepNewEventID, smoke.StepInbound, smoke.StepStale},
		},
		"inbound-only": {
			`"fields": {"message_id": "id", "from": "a.b", "to": "?to"}, "constants": {"status": "received", "channel": "viber"}`,
			[]smoke.StepName{smoke.StepNewEventID, smoke.StepReserved, smoke.StepStale, smoke.StepUnknownType},
		},
		"templates": {
			`"fields": {"message_id": "id", "status": "{a}/{b}", "to": "+{to}"}, "constants": {"from": "Bakery"}, "statuses": {"1/0": "sent", "2/0": "received"}`,
			[]smoke.StepName{smoke.StepNewEventID, smoke.StepStale},
		},
		"own-event-ids": {
			`"events": "a.list", "fields": {"event_id": "e", "message_id": "{id}/{to}", "status": "s", "to": "to"}, "bills": ["sent"], "reply": ""`,
			[]smoke.StepName{smoke.StepInbound, smoke.StepStale},
		},
	} {
		mapping := custom.Document(`{"auth": {"kind": "token", "header": "X-Key"}, ` + test.reading + `}`)
		green := run(t, app, app.URL, app.Mapped(name, mapping).Name())
		require.Equal(t, smoke.Green, green.Result, "%s: %s", name, green.Cause)
		assert.Equal(t, test.inapplicable, stepsThatAre(smoke.NotApplicable, green), name)
	}
	app.RequireVerified()
}

func TestEvidencePutsEachEventBesideItsEntry(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	finished := run(t, app, app.URL, app.Source("hook", "standard").Name())
	kept, err := smoke.Get(t.Context(), app.DB, finished.ID)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, kept.ExportEvidence(&file, sheet.CSV))
	rows, err := csv.NewReader(&file).ReadAll()
	require.NoError(t, err)

	require.Len(t, rows, 1+app.Count(`deliveries`))
	const eventColumn, entryColumn = 9, 10
	require.Equal(t, []string{"event", "entry"}, rows[0][eventColumn:entryColumn+1])
	deliveriesPerEntry := map[string]int{}
	for _, row := range rows[1:] {
		if deliveriesPerEntry[row[entryColumn]]++; row[entryColumn] != "" {
			assert.Equal(t, 1, app.Count(`events JOIN entries USING (message) WHERE events.id = stored_id($1) AND entries.id = stored_id($2)`, row[eventColumn], row[entryColumn]))
		}
	}
	assert.Len(t, deliveriesPerEntry, 5, "four debits, and none")
	assert.Equal(t, 4, deliveriesPerEntry[rows[1][entryColumn]], "the event, its retry, a new event ID and the replay")
	assert.Equal(t, 3, deliveriesPerEntry[""], "stale, tampered and unknown")
}

func TestRunsAtOnceDoNotDisturbEachOther(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	name := app.Source("hook", "standard").Name()
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			finished, err := tester(app, app.URL).Run(t.Context(), apptest.Actor, name)
			assert.NoError(t, err)
			assert.Equal(t, smoke.Green, finished.Result, finished.Cause)
			assert.Len(t, finished.Evidence.V, 18)
		})
	}
	runs.Wait()
}

func TestAWrongPublicURLIsRedAndSaysWhy(t *testing.T) {
	t.Parallel()
	app, other := apptest.Start(t), apptest.Start(t)
	other.Source("hook", "twilio")
	name := app.Source("hook", "twilio").Name()
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	for cause, publicURL := range map[string]string{
		"could not be reached":            serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"answered 404 Not Found":          serve(http.NotFound),
		"answered 308, a redirect":        serve(http.RedirectHandler(app.URL, http.StatusPermanentRedirect).ServeHTTP),
		"leads to another installation":   other.URL,
		"server's public URL is the same": proxy(t, app, func(*http.Request) {}),
		"has no record of the request": serve(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Hookledger-Outcome", "accepted")
			w.WriteHeader(http.StatusNoContent)
		}),
	} {
		red := run(t, app, publicURL, name)
		assert.Equal(t, smoke.Red, red.Result, cause)
		assert.Contains(t, red.Cause, cause)
		assert.Equal(t, []smoke.StepName{smoke.StepFirst}, stepsThatAre(smoke.Failed, red), cause)
		assert.Equal(t, smoke.NotRun, red.Step(smoke.StepBooks).Result, cause)
	}
}

func TestAPausedSourceIsRedAndKeepsNoHeldEvent(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	name := app.Source("hook", "standard").Name()
	alerts := app.WatchAlerts()
	var requests atomic.Int32
	pausing := proxy(t, app, func(r *http.Request) {
		if requests.Add(1) == 3 {
			assert.NoError(t, source.Pause(r.Context(), app.DB, apptest.Actor, name, "maintenance"))
		}
	})
	midway := run(t, app, pausing, name)
	assert.Equal(t, smoke.Red, midway.Result)
	assert.Contains(t, midway.Cause, "The source hook is paused.")

	before := run(t, app, app.URL, name)
	assert.Equal(t, smoke.Red, before.Result)
	assert.Contains(t, before.Cause, "The source is paused (maintenance)")
	assert.Zero(t, app.Count(`holds`))
	assert.Zero(t, app.Count(`events WHERE state = 'held'`))
	assert.Empty(t, alerts())
}

func TestDamageBehindGoodRepliesIsRed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		damage, cause string
		step          smoke.StepName
	}{
		"dropped constraint": {`ALTER TABLE events DROP CONSTRAINT IF EXISTS events_key`, "events_key is missing", smoke.StepConstraints},
		"edited balance":     {`UPDATE accounts SET balance = balance + 1`, "The balance is 20.9925", smoke.StepFirst},
		"second thread":      {`INSERT INTO threads SELECT gen_random_uuid(), id, '', '', gen_random_uuid() FROM accounts`, "Threads: 2", smoke.StepFirst},
		"miscounted refusal": {`INSERT INTO counters VALUES (now(), 'hook', 'smoke', 'rejected_window', 1)`, "rejected_window says 2", smoke.StepCounters},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.Start(t)
			hook := app.Source("hook", "standard").Name()
			damage := sync.OnceFunc(func() {
				_, err := app.DB.ExecContext(t.Context(), test.damage)
				assert.NoError(t, err)
			})
			if test.step == smoke.StepConstraints {
				damage()
			}
			red := run(t, app, proxy(t, app, func(*http.Request) { damage() }), hook)
			assert.Equal(t, smoke.Red, red.Result)
			assert.Equal(t, []smoke.StepName{test.step}, stepsThatAre(smoke.Failed, red))
			assert.Contains(t, red.Cause, test.cause)
		})
	}
}
