package intake_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestAWorkersDeathUnderWebhooksLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), pgtest.Citus(t, 2, "citus.shard_count=2")
	require.NoError(t, cluster.Distribute(ctx))
	app := start(t, apptest.On(cluster.URL()))
	awaitReadiness := func(want int) {
		apptest.Eventually(t, fmt.Sprint("/readyz answers ", want), func() bool {
			reply, err := http.Get(app.URL + "/readyz")
			return err == nil && reply.Body.Close() == nil && reply.StatusCode == want
		})
	}

	var messages, refused atomic.Int64
	var stopping atomic.Bool
	var senders sync.WaitGroup
	insist := func(id string, status event.Status) {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			if reply, err := app.hooks.Send(ctx, message(id+string(status), id, status)); err == nil && reply.Status != http.StatusServiceUnavailable {
				assert.Contains(t, []event.Outcome{event.Accepted, event.Duplicate}, reply.Outcome)
				return
			}
			refused.Add(1)
		}
	}
	t.Cleanup(senders.Wait)
	for range 8 {
		senders.Go(func() {
			for !stopping.Load() && ctx.Err() == nil {
				id := fmt.Sprint("m", messages.Add(1))
				insist(id, event.Sent)
				insist(id, event.Delivered)
			}
		})
	}
	awaitMore := func() {
		goal := messages.Load() + 24
		apptest.Eventually(t, "more messages", func() bool { return messages.Load() >= goal })
	}
	awaitMore()
	require.NoError(t, cluster.Workers[0].Crash(ctx))
	awaitReadiness(http.StatusServiceUnavailable)
	apptest.Eventually(t, "a webhook is refused", func() bool { return refused.Load() > 0 })
	require.NoError(t, cluster.Workers[0].Start(ctx))
	awaitReadiness(http.StatusOK)
	awaitMore()
	stopping.Store(true)
	senders.Wait()

	postgres.DropIdle(app.DB)
	sent := int(messages.Load())
	for rows, want := range map[string]int{"events WHERE state = 'applied'": 2 * sent, "messages WHERE status = 'delivered'": sent, "entries": sent, "holds": 0} {
		assert.Equal(t, want, app.Count(rows), rows)
	}
	app.RequireBalanced()
	app.AwaitCount(1, "(SELECT FROM outages LIMIT 1) gaps")
}

// On Citus such a change may be one that its worker has yet to commit, after the account's lock has passed on.
func TestAMessageThatChangesAfterItWasReadIsNotWrittenOver(t *testing.T) {
	t.Parallel()
	app := start(t)
	app.hooks.Deliver(message("e1", "m1", event.Queued))

	rival := app.DB.MustBegin()
	defer rival.Rollback() //nolint:errcheck // It commits, unless the test fails first.
	rival.MustExec(`UPDATE messages SET status = 'delivered', statuses = '["queued","delivered"]'`)
	answered := app.later(app.hooks.Signed(message("e2", "m1", event.Sent)))
	apptest.Eventually(t, "the update waits", func() bool {
		// A coordinator waits for its worker, not for a lock.
		return app.Count(`pg_stat_activity WHERE pid <> pg_backend_pid() AND datname = current_database() AND wait_event IS NOT NULL AND state = 'active'
			AND query LIKE '%UPDATE messages stored%' AND query_start < now() - interval '50 ms'`) > 0
	})
	require.NoError(t, rival.Commit())
	assert.Equal(t, event.Accepted, (<-answered).Outcome)
	assert.Equal(t, 1, app.Count(`messages WHERE status = 'delivered' AND statuses::jsonb = '["queued","delivered","sent"]'`))
}
