package outage_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestServersThatReturnTogetherRecordOneGap(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	require.NoError(t, outage.Beat(t.Context(), db))
	db.MustExec(`UPDATE heartbeat SET beat_at = now() - interval '10 minutes'`)
	var servers errgroup.Group
	for range 4 {
		servers.Go(func() error { return outage.Beat(t.Context(), db) })
	}
	require.NoError(t, servers.Wait())
	minutes, err := postgres.Select[int](t.Context(), db, `SELECT extract(minute FROM ended_at - started_at)::int FROM outages`)
	require.NoError(t, err)
	assert.Equal(t, []int{10}, minutes)
}

func TestAGapStaysUntilEachCarrierIsReconciledOrItIsDismissed(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	twilio := app.Source("twilio", "twilio")
	app.Source("twilio-failover", "twilio")
	app.Source("vonage", "vonage")
	app.Source("stripe", "stripe")
	app.AwaitCount(1, "heartbeat")
	app.Exec(`UPDATE sources SET created_at = now() - interval '1 day'`)
	app.Exec(`UPDATE heartbeat SET beat_at = now() - interval '10 minutes'`)
	app.AwaitCount(1, "outages WHERE started_at < now() - interval '9 minutes'")
	// On a stalled machine the server may have noticed real gaps too.
	oldest := func() outage.Gap {
		gaps, err := outage.Open(t.Context(), app.DB)
		require.NoError(t, err)
		if len(gaps) == 0 {
			return outage.Gap{}
		}
		return gaps[len(gaps)-1]
	}
	gap := oldest()
	assert.Equal(t, []ident.Source{"twilio", "vonage"}, gap.Sources.V)

	log := "Sid,SentDate,From,To,Status\nSM" + strings.Repeat("1", 32) + "," + gap.StartedAt.Format(time.RFC3339) + ",+12025550100,+12025550101,sent\n"
	made, err := reconcile.Compare(t.Context(), app.DB, apptest.Actor, reconcile.Request{Source: twilio.Source, Window: gap.Window()}, "", strings.NewReader(log))
	require.NoError(t, err)
	app.AwaitCount(1, "bulk_actions WHERE state = 'ready'")
	assert.Len(t, oldest().Sources.V, 2, "the lost message is not posted yet")
	require.NoError(t, reconcile.PostLost(t.Context(), app.DB, apptest.Actor, made.ID, false, "outage"))
	app.AwaitCount(1, "bulk_actions WHERE state = 'finished'")
	assert.Equal(t, []ident.Source{"vonage"}, oldest().Sources.V)

	require.NoError(t, outage.Dismiss(t.Context(), app.DB, apptest.Actor, gap.ID, "Vonage retries for a day"))
	assert.NotEqual(t, gap.ID, oldest().ID)
}
