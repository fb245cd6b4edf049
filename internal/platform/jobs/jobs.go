// Package jobs runs background work on River, so that it survives a restart and is shared between processes.
package jobs

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Pool is the connections of River and its workers.
var Pool = postgres.Pool{Name: "jobs", Connections: 12, Share: 5, Patience: 5 * time.Minute}

// An inserting client needs no pool, as it always writes in its caller's transaction.
var inserter = sync.OnceValues(func() (*river.Client[*sql.Tx], error) {
	return river.NewClient(riverdatabasesql.New(nil), &river.Config{})
})

// Insert queues jobs in the transaction that causes them. Their arguments hold IDs only.
func Insert(ctx context.Context, tx *postgres.Tx, jobs ...river.InsertManyParams) error {
	client, err := inserter()
	if err != nil || len(jobs) == 0 {
		return err
	}
	_, err = client.InsertManyFastTx(ctx, tx.Tx.Tx, jobs)
	return err
}

// Runner collects workers, and then runs them.
type Runner struct {
	// DB is for the workers' own queries too.
	DB     *sqlx.DB
	Config *river.Config
	log    *slog.Logger
	chores map[string]func(context.Context) error
	polls  []func(context.Context)
}

const (
	choreQueue = "chores"
	// Cancelled jobs end at once unless the database has gone silent, and then waiting gains nothing.
	stopWithin = 2 * time.Second
)

// NewRunner starts with no workers. Add them with river.AddWorker(runner.Config.Workers, …) and Every.
func NewRunner(db *sqlx.DB, log *slog.Logger) *Runner {
	runner := &Runner{DB: db, log: log, chores: map[string]func(context.Context) error{}, Config: &river.Config{
		ErrorHandler: failureLog{log},
		Workers:      river.NewWorkers(),
		Queues:       map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2}, choreQueue: {MaxWorkers: 4}},
		// lib/pq gives River no notifications, so this is how soon a new job starts.
		FetchPollInterval: 250 * time.Millisecond,
		JobTimeout:        30 * time.Second,
		// River's own default leaves a killed process's jobs for an hour.
		RescueStuckJobsAfter: 30 * time.Second,
		// Rebuilding River's indexes takes their owner, and a session of its own. Autovacuum keeps them small enough.
		ReindexerSchedule: river.NeverSchedule(),
		// A finished job's row is of no use: each kind of work keeps its own record.
		CompletedJobRetentionPeriod: 10 * time.Minute,
	}}
	river.AddWorker(runner.Config.Workers, &choreWorker{chores: runner.chores})
	runner.Poll(10*time.Second, "resetting future-dated jobs", func(ctx context.Context) error { return resetFutureTimes(ctx, db) })
	return runner
}

// Poll runs a quick step at each interval, in every process. Unlike a chore it
// needs no leader, whose election takes a quarter of a minute after a crash.
func (r *Runner) Poll(interval time.Duration, name string, step func(context.Context) error) {
	r.polls = append(r.polls, func(ctx context.Context) {
		for pause(ctx, interval) {
			if err := step(ctx); err != nil {
				r.Config.Logger.WarnContext(ctx, "background work failed: "+name, "error", err)
			}
		}
	})
}

// Run works until ctx ends, and then cancels what is running. Another process, or the next start, takes it up.
// It waits out a database that is away, at the start or later.
func (r *Runner) Run(ctx context.Context) error {
	r.Config.Logger = quiet(r.log, ctx.Done())
	client, err := river.NewClient(riverdatabasesql.New(r.DB.DB), r.Config)
	if err != nil {
		return err
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		r.work(ctx, client)
	}()
	<-ctx.Done()
	select {
	case <-stopped:
	case <-time.After(stopWithin):
	}
	return nil
}

func (r *Runner) work(ctx context.Context, client *river.Client[*sql.Tx]) {
	for err := client.Start(ctx); err != nil; err = client.Start(ctx) {
		if !pause(ctx, time.Second) {
			return
		}
		r.Config.Logger.WarnContext(ctx, "background jobs could not start; trying again", "error", err)
	}
	stopped := client.Stopped()
	var polls sync.WaitGroup
	for _, poll := range r.polls {
		polls.Go(func() { poll(ctx) })
	}
	polls.Wait()
	<-stopped
}

// pause reports whether ctx outlived the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// resetFutureTimes fixes jobs and leaders dated by a clock that jumped forward and back. They would wait as long as the jump.
// No job is put off by a day, and no leader is elected for an hour.
func resetFutureTimes(ctx context.Context, db *sqlx.DB) error {
	if now, err := clock.Read(ctx, db); err != nil || now.Off != 0 {
		return err
	}
	_, err := db.ExecContext(ctx, `
		WITH deposed AS (DELETE FROM river_leader WHERE expires_at > now() + interval '1 hour')
		UPDATE river_job SET scheduled_at = least(scheduled_at, now()), attempted_at = CASE WHEN attempted_at > now() THEN now() ELSE attempted_at END
		WHERE state = 'available' AND scheduled_at > now() + interval '1 minute'
			OR state IN ('retryable', 'scheduled') AND scheduled_at > now() + interval '1 day'
			OR state = 'running' AND attempted_at > now() + interval '1 hour'`)
	return err
}
