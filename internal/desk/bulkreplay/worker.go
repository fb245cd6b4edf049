package bulkreplay

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/jobs"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	queue = "bulk_replays"
	// A step shares a commit with live traffic, and one refused request can hold 1,000 events.
	stepSize = 50
	// After a turn the job queues again, which lets a small preview pass a large replay.
	turn = time.Second
	// With a retry each minute at the slowest, this outlasts a week of trouble.
	maxAttempts = 10_000
)

type jobArgs struct {
	Replay ID `json:"replay"`
}

func (jobArgs) Kind() string { return "bulk_replay" }

func enqueue(ctx context.Context, tx *postgres.Tx, id ID) error {
	return jobs.Insert(ctx, tx, river.InsertManyParams{Args: jobArgs{id}, InsertOpts: &river.InsertOpts{Queue: queue, MaxAttempts: maxAttempts}})
}

// AddWorker lets the runner work on bulk replays.
func AddWorker(runner *jobs.Runner, in *intake.Intake) {
	runner.Config.Queues[queue] = river.QueueConfig{MaxWorkers: 2}
	river.AddWorker(runner.Config.Workers, &worker{db: runner.DB, intake: in})
}

// worker keeps nothing between steps. Each step is recorded only if the replay still
// stands where the step found it, so a job that runs twice counts nothing twice.
type worker struct {
	river.WorkerDefaults[jobArgs]
	db     *sqlx.DB
	intake *intake.Intake
}

func (*worker) NextRetry(job *river.Job[jobArgs]) time.Time {
	return time.Now().Add(min(time.Duration(job.Attempt)*time.Second, time.Minute))
}

func (w *worker) Work(ctx context.Context, job *river.Job[jobArgs]) error {
	return jobs.TakeTurn(turn, func() (more bool, err error) {
		replay, err := Get(ctx, w.db, job.Args.Replay)
		if fault.Is(err, fault.KindNotFound) {
			return false, nil
		}
		if err != nil || !replay.State.Working() {
			return false, err
		}
		if err = w.step(ctx, replay); err != nil {
			w.noteFailure(ctx, replay)
		}
		return true, err
	})
}

func (w *worker) step(ctx context.Context, replay Replay) error {
	switch {
	case replay.Selected == nil:
		return w.fixSelection(ctx, replay)
	case replay.State == Previewing:
		return w.previewStep(ctx, replay)
	default:
		return w.replayStep(ctx, replay)
	}
}

// noteFailure tells the replay's page. If it cannot, the step's own error still reaches the log.
func (w *worker) noteFailure(ctx context.Context, replay Replay) {
	_ = w.advance(ctx, replay, func(tx *postgres.Tx, current Replay) error {
		if current.State == Cancelling {
			return conclude(ctx, tx, current, "Its last step failed, and the report may lack what that step did.")
		}
		_, err := tx.ExecContext(ctx, `UPDATE bulk_replays SET problem = $2 WHERE id = $1`,
			replay.ID, "The last step failed, and will be tried again. The server's log has the cause.")
		return err
	})
}

// advance runs work unless the replay has moved on since it was read.
func (w *worker) advance(ctx context.Context, read Replay, work func(*postgres.Tx, Replay) error) error {
	_, err := change(ctx, w.db, read.ID, func(tx *postgres.Tx, current Replay) error {
		unmoved := current.Done == read.Done && (current.Selected == nil) == (read.Selected == nil) &&
			(current.State == Previewing) == (read.State == Previewing)
		if !unmoved || !current.State.Working() {
			return nil
		}
		return work(tx, current)
	})
	return err
}

// nextDeliveries is empty after the last step.
func (w *worker) nextDeliveries(ctx context.Context, replay Replay) ([]ident.Delivery, error) {
	return postgres.Select[ident.Delivery](ctx, w.db,
		`SELECT unnest(deliveries) FROM bulk_replay_steps WHERE replay = $1 AND place = $2`, replay.ID, replay.Done)
}

// eachResult lets visit change the results.
func eachResult(replays []intake.Replayed, visit func(*intake.Result)) {
	for _, replayed := range replays {
		for i := range replayed.Results {
			visit(&replayed.Results[i])
		}
	}
}
