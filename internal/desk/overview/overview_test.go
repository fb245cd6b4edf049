package overview_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func load(t *testing.T, app *apptest.App) overview.Overview {
	t.Helper()
	now := time.Now()
	loaded, err := overview.Load(t.Context(), app.DB, overview.ParseFilter(query.NewReader(url.Values{}), now), now)
	require.NoError(t, err)
	return loaded
}

func TestASmokeRunTicksOnlyItsOwnStep(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	require.Zero(t, load(t, app).Steps)
	from := app.Source("main", "standard")
	_, err := smoke.Tester{DB: app.DB, Box: app.Box, Intake: app.Intake, PublicURL: app.PublicURL}.Run(t.Context(), apptest.Actor, from.Name())
	require.NoError(t, err)
	loaded := load(t, app)
	require.Equal(t, overview.Steps{Source: true, Smoke: true}, loaded.Steps)
	require.Zero(t, loaded.Held+loaded.Conflicts+loaded.OpenIncidents+loaded.Overdrawn+loaded.AwaitingTerms)
	require.Zero(t, loaded.Counts[event.OriginProvider].Total()+loaded.Counts[event.OriginReplay].Total())

	app.Account(apptest.Acme)
	from.Deliver(apptest.Message("e1", "m1", event.Sent))
	require.True(t, load(t, app).Steps.Finished())
}

func TestRefusalsPastTheBudgetAreCountedAndWarnedOf(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	from := app.Source("main", "standard")
	app.Exec(`INSERT INTO refusal_budgets SELECT date_trunc('hour', now(), 'UTC') + n * interval '1 hour', 'main', $1, 0 FROM generate_series(0, 1) n`,
		intake.RefusalBudgetBytes)
	app.Post(sender.Tamper(from.Signed(apptest.Message("e1", "m1", event.Sent))))
	loaded := load(t, app)
	require.Equal(t, []overview.Unkept{{Source: "main", Count: 1}}, loaded.Unkept)
	require.EqualValues(t, 1, loaded.Counts[event.OriginProvider][event.RejectedSignature])
}
