package jobs_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/jobs"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

// runLogged starts a runner whose chore and poll are at work until it stops. It returns what reads the log so far.
func runLogged(t *testing.T, db *sqlx.DB) (logged func() string, stop func()) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	runner := jobs.NewRunner(db, slog.New(slog.NewTextHandler(file, nil)))
	var begun, running sync.WaitGroup
	endless := func() func(context.Context) error {
		begun.Add(1)
		begin := sync.OnceFunc(begun.Done)
		return func(ctx context.Context) error {
			begin()
			<-ctx.Done()
			return ctx.Err()
		}
	}
	runner.Every(time.Hour, "a long chore", endless())
	runner.Poll(time.Millisecond, "a long step", endless())

	ctx, cancel := context.WithCancel(t.Context())
	running.Go(func() { assert.NoError(t, runner.Run(ctx)) })
	t.Cleanup(running.Wait)
	begun.Wait()
	return func() string {
		logged, err := os.ReadFile(file.Name())
		assert.NoError(t, err)
		return string(logged)
	}, func() { cancel(); running.Wait() }
}

func TestWorkThatAStopInterruptsIsNotLoggedAsTrouble(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin := pgtest.Open(t, url)
	logged, stop := runLogged(t, pgtest.Open(t, url))
	obstacle := admin.MustBegin()
	defer obstacle.Rollback() //nolint:errcheck // It only holds a lock.
	obstacle.MustExec(`LOCK river_queue`)
	require.Eventually(t, func() bool {
		var waiting bool
		return admin.Get(&waiting, `SELECT count(*) > 0 FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%name: QueueGet %'`) == nil && waiting
	}, time.Minute, 10*time.Millisecond)

	stop()
	assert.NotContains(t, logged(), "cancel")
}

func TestTroubleBeforeAStopIsLogged(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	logged, _ := runLogged(t, db)
	db.MustExec(`ALTER TABLE river_queue RENAME TO mislaid`)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Regexp(t, `level=ERROR .*river_queue`, logged())
	}, time.Minute, 10*time.Millisecond)
}
