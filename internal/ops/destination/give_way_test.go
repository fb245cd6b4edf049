package destination_test

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

func TestABacklogGoesOutBesideEndlessSaturation(t *testing.T) {
	t.Parallel()
	app, _ := start(t)
	app.Stop()
	late, fresh := listen(t, app, destination.Draft{}), listen(t, app, destination.Draft{})
	const count = 3 * destination.LaneWidth
	backlog(app, late, count)
	app.Exec(`UPDATE notifications SET due_at = now() - interval '6 minutes'`)

	var heeded atomic.Bool
	runner := jobs.NewRunner(app.DB, slog.New(slog.DiscardHandler))
	destination.AddWorker(runner, destination.Config{Box: app.Box, AllowPrivate: true, Saturated: func() bool { heeded.Store(true); return true }})
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, runner.Run(ctx)) })
	defer running.Wait()
	defer stop()

	app.AwaitCount(count, `notifications WHERE state = 'sent'`)
	require.False(t, heeded.Load(), "what is late does not give way")
	backlog(app, fresh, count)
	app.AwaitCount(2*count, `notifications WHERE state = 'sent'`)
	require.True(t, heeded.Load())
}
