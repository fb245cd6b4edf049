package migrations_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/migrations"
)

// What testdata/make-release-dump.sh uses.
const (
	dumpKey      secret.Text = "dGhlIGtleSBvZiB0aGUgcmVsZWFzZXMnIGR1bXBzLi4="
	dumpPassword secret.Text = "the password of the dumps"
)

func restore(t *testing.T, path string) (databaseURL string) {
	databaseURL = pgtest.EmptyURL(t)
	pgtest.Load(t, databaseURL, path)
	return databaseURL
}

func upgrade(t *testing.T, databaseURL string) *apptest.App {
	require.NoError(t, migrations.Apply(t.Context(), pgtest.Open(t, databaseURL)))
	return apptest.Start(t, apptest.On(databaseURL), func(config *apptest.Config) {
		config.SecretKey, config.AllowPrivateDestinations = dumpKey.Reveal(), false
	})
}

func TestEveryReleasesDataOpensWhole(t *testing.T) {
	t.Parallel()
	dumps, err := filepath.Glob("testdata/release-*.sql.gz")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			t.Parallel()
			databaseURL := restore(t, dump)
			app := upgrade(t, databaseURL)

			require.Equal(t, "49.8412", app.Balance("demo-bakery"))
			require.Equal(t, "23.4828", app.Balance("demo-clinic"))
			require.Equal(t, 2, app.Count("holds"))
			require.Equal(t, 1, app.Count("messages WHERE text = 'שלום, ההזמנה שלי מוכנה?'"))
			app.RequireVerified()

			_, err := auth.SignIn(t.Context(), app.DB, auth.Attempt{Email: "admin@example.test", Password: dumpPassword})
			require.NoError(t, err)
			// A dump that was just made still has its smoke run's key.
			keys, err := source.Keys(t.Context(), app.DB, app.Box, "demo-twilio", time.Now().Add(time.Hour))
			require.NoError(t, err)
			require.Len(t, keys, 1)

			// This needs the stored request, secret, facts and keys all to read as they were written.
			ticket, err := postgres.Get[ident.Event](t.Context(), app.DB, "SELECT id FROM events WHERE provider_event_id = 'demo-ticket'")
			require.NoError(t, err)
			replayed, err := app.Intake.ReplayEvent(t.Context(), apptest.Actor, ticket, "after an upgrade")
			require.NoError(t, err)
			require.Equal(t, event.Duplicate, replayed.Record.Outcome)
			require.Equal(t, 1, replayed.Record.DebitsAfter)

			app.Rate(event.Outbound, event.SMS, "61", "0.05")
			app.AwaitCount(1, "events WHERE provider_event_id = 'demo-no-rate' AND state = 'applied'")
			app.RequireBalanced()
		})
	}
}

func TestTheFirstReleasesBulkActionsGoOnWhereTheyStood(t *testing.T) {
	t.Parallel()
	ctx, databaseURL := t.Context(), restore(t, "testdata/release-1.sql.gz")
	underWay, err := os.ReadFile("testdata/bulk-in-release-1.sql")
	require.NoError(t, err)
	pgtest.Open(t, databaseURL).MustExec(string(underWay))
	app := upgrade(t, databaseURL)
	require.NoError(t, ledger.ConfirmBulkRefund(ctx, app.DB, apptest.Actor, "rfd_waiting", "after the upgrade"))
	require.NoError(t, reconcile.PostCorrection(ctx, app.DB, apptest.Actor, "cor_ready", "after the upgrade"))
	app.AwaitCount(5, "bulk_actions WHERE state = 'finished'")

	refund, err := ledger.GetBulkRefund(ctx, app.DB, "rfd_cut", 0)
	require.NoError(t, err)
	require.Equal(t, []int{3, 2, 1, 1}, []int{refund.Selected, refund.Items, refund.Totals[0].Refunds, refund.Report.V.Of(bulk.Changed).Items()})
	require.Equal(t, 1, app.Count("entries WHERE kind = 'refund' AND actor = 'finance@example.test' AND reason = 'an outage'"))
	require.Equal(t, 2, app.Count("entries WHERE reason = 'after the upgrade'"), "a refund and a correction")

	lost, err := reconcile.Rows(ctx, app.DB, "rec_cut", reconcile.Lost, query.First(5))
	require.NoError(t, err)
	require.Equal(t, "known debited -0.25", fmt.Sprint(lost.Rows[0].Result, " ", lost.Rows[1].Result, " ", lost.Rows[1].Debit))
	require.Equal(t, "23.2328", app.Balance("demo-clinic"))

	replay, err := bulkreplay.Get(ctx, app.DB, "rpl_cut")
	require.NoError(t, err)
	require.Equal(t, "2 replayed: 2 already applied", replay.Summary())
	require.Equal(t, journal.DeliveryFilter{Source: "demo-twilio", Outcome: event.Accepted}, replay.Filter())
	require.Equal(t, 1, app.Count("replays WHERE reason = 'a ticket'"))
	app.RequireBalanced()
}
