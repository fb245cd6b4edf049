package monitor_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func scrape(t *testing.T, app *apptest.App) string {
	t.Helper()
	answer := httptest.NewRecorder()
	promhttp.HandlerFor(app.Metrics, promhttp.HandlerOpts{}).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
	return answer.Body.String()
}

func TestGaugesShowWhatWaits(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	relay := app.Source("relay", standard.Name)
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(failing.Close)
	_, _, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor,
		destination.Draft{URL: failing.URL, Types: []string{"ledger.posted"}, AllowPrivate: true})
	require.NoError(t, err)
	relay.Deliver(apptest.Message("e1", "m1", event.Sent))
	stray := apptest.Message("e2", "m2", event.Sent)
	stray.Account = "nobody"
	relay.Deliver(stray)
	app.Source("other", standard.Name)
	app.Exec(`UPDATE sources SET paused = true WHERE name = 'other'`)
	app.Exec(`UPDATE notifications SET occurred_at = now() - interval '7000 seconds'`)
	app.Exec(`UPDATE holds SET held_at = now() - interval '5000 seconds', tries = tries + 1`)
	_, err = verify.Run(t.Context(), app.DB, apptest.Actor)
	require.NoError(t, err)

	metrics := scrape(t, app)
	for _, line := range []string{
		`database_up 1`, `held_events{reason="unknown_account"} 1`, `held_events{reason="no_rate"} 0`,
		`held_oldest_seconds{reason="unknown_account"} 5\d{3}\S*`, `held_oldest_seconds{reason="no_rate"} 0`,
		`destination_backlog 1`, `destination_oldest_seconds 7\d{3}\S*`, `open_incidents 0`, `book_findings 0`,
		`source_paused{source="other"} 1`, `source_paused{source="relay"} 0`,
		`deliveries_total{origin="provider",outcome="accepted",source="relay"} 1`,
	} {
		require.Regexp(t, `(?m)^hookledger_`+line+`$`, metrics)
	}

	rules, err := os.ReadFile("../../../docs/examples/alerts.yml")
	require.NoError(t, err)
	for _, name := range regexp.MustCompile(`hookledger_\w+`).FindAllString(string(rules), -1) {
		require.Regexp(t, `(?m)^`+name+`[ {]`, metrics, "the example alerts name a metric that does not exist")
	}
}

func TestAScrapeSurvivesASilentDatabase(t *testing.T) {
	t.Parallel()
	network := pgtest.Proxy(t, pgtest.URL(t))
	app := apptest.Start(t, apptest.On(network.URL()))
	network.Silence()
	metrics := scrape(t, app)
	network.Heal()
	require.Contains(t, metrics, "hookledger_database_up 0\n")
	require.Contains(t, metrics, "hookledger_intake_seconds_count")
	require.NotContains(t, metrics, "hookledger_held_events", "an unknown count must not read as zero")
	apptest.Eventually(t, "the database is seen again", func() bool {
		return strings.Contains(scrape(t, app), "hookledger_database_up 1")
	})
}
