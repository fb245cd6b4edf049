package jobs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/hookledger/hookledger/internal/platform/clock"
)

// Every runs a chore (a periodic job) at start-up and at each interval, in one process of those that share the database.
func (r *Runner) Every(interval time.Duration, name string, chore func(context.Context) error) {
	// A chore that outlasts its interval skips a turn, rather than take every worker.
	var running sync.Mutex
	r.chores[name] = func(ctx context.Context) error {
		if !running.TryLock() {
			return nil
		}
		defer running.Unlock()
		// Chores remove and give up what is old, and during a step of the clock everything is.
		if now, err := clock.Read(ctx, r.DB); err != nil || now.Off != 0 {
			return err
		}
		return chore(ctx)
	}
	r.Config.PeriodicJobs = append(r.Config.PeriodicJobs, river.NewPeriodicJob(river.PeriodicInterval(interval),
		func() (river.JobArgs, *river.InsertOpts) {
			// A failed chore waits for its next turn.
			return choreArgs{Name: name}, &river.InsertOpts{Queue: choreQueue, MaxAttempts: 1}
		}, &river.PeriodicJobOpts{RunOnStart: true}))
}

type choreArgs struct {
	Name string `json:"name"`
}

func (choreArgs) Kind() string { return "chore" }

type choreWorker struct {
	river.WorkerDefaults[choreArgs]
	chores map[string]func(context.Context) error
}

func (*choreWorker) Timeout(*river.Job[choreArgs]) time.Duration { return 30 * time.Minute }

func (w *choreWorker) Work(ctx context.Context, job *river.Job[choreArgs]) error {
	chore, ok := w.chores[job.Args.Name]
	if !ok {
		return fmt.Errorf("this version has no chore %q", job.Args.Name)
	}
	return chore(ctx)
}
