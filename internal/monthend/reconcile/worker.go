package reconcile

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/jobs"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Stage is how far the posting of lost messages, or a correction, has come.
type Stage string

// The stages, in order. A person moves Previewed on; the worker moves the others.
const (
	Previewing Stage = "previewing"
	Previewed  Stage = "previewed"
	Posting    Stage = "posting"
	Done       Stage = "done"
)

// Progress commits with each step, so work that was cut off goes on where it stopped.
type Progress struct {
	Stage Stage `db:"stage"`
	// Handled counts the rows that this stage has dealt with, and Reached is the position of the last.
	Handled int   `db:"done"`
	Reached int64 `db:"reached"`
}

// Running reports whether the worker has yet to finish the stage.
func (p Progress) Running() bool { return p.Stage == Previewing || p.Stage == Posting }

func (p Progress) nextStage() Stage {
	if p.Stage == Previewing {
		return Previewed
	}
	return Done
}

const (
	// Live webhooks wait behind one step, so it is small.
	stepRows = 250
	// After this long a job gives way to others, well inside its time-out.
	turn = 5 * time.Second
)

// StepArgs names a reconciliation or a correction whose stage is running.
type StepArgs struct {
	Reconciliation ID           `json:"reconciliation,omitempty"`
	Correction     CorrectionID `json:"correction,omitempty"`
}

// Kind names the job.
func (StepArgs) Kind() string { return "reconcile" }

func queue(ctx context.Context, tx *postgres.Tx, args StepArgs) error {
	return jobs.Insert(ctx, tx, river.InsertManyParams{Args: args})
}

// Worker previews and posts in the background, so that neither depends on a browser.
type Worker struct {
	river.WorkerDefaults[StepArgs]
	DB     *sqlx.DB
	Intake *intake.Intake
}

// Work takes steps for one turn.
func (w *Worker) Work(ctx context.Context, job *river.Job[StepArgs]) error {
	return jobs.TakeTurn(turn, func() (more bool, err error) {
		err = postgres.InTx(ctx, w.DB, func(tx *postgres.Tx) (err error) {
			if job.Args.Correction != "" {
				more, err = stepCorrection(ctx, tx, job.Args.Correction)
			} else {
				more, err = stepLost(ctx, tx, w.Intake, job.Args.Reconciliation)
			}
			return err
		})
		return more, err
	})
}
