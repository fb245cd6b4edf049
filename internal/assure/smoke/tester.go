package smoke

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	// A healthy run takes about a second.
	runWithin = time.Minute
	// The key outlives the run by enough for a clock that is a little off.
	keyLife = 2 * runWithin
)

// Tester runs smoke tests. Any number may run at once: each has its own sandbox, key and namespace.
type Tester struct {
	DB  *sqlx.DB
	Box *secret.Box
	// Intake forces the replay. Every other request goes over the network.
	Intake    *intake.Intake
	PublicURL string
}

// trial is a run in progress.
type trial struct {
	Tester
	run    Run
	source source.Source
	sender sender.Sender
	// step is the one now running, and posted is the entries that events should have made by now.
	step   StepName
	posted []money.Amount
	// threads are the pairs of addresses that those events were read as having.
	threads map[[2]address.Address]bool
}

// failure turns a step red. Any other error is our own trouble, and ends the run with no verdict.
type failure string

func (f failure) Error() string { return string(f) }

func failf(format string, args ...any) error { return failure(fmt.Sprintf(format, args...)) }

// inapplicable says why a provider cannot have a step.
type inapplicable string

func (i inapplicable) Error() string { return string(i) }

// Run tests a source and keeps the run. A red run is a result, not an error.
func (tester Tester) Run(ctx context.Context, actor audit.Actor, name ident.Source) (Run, error) {
	target, err := source.Get(ctx, tester.DB, name)
	if err != nil {
		return Run{}, err
	}
	t := &trial{Tester: tester, source: target, threads: map[[2]address.Address]bool{}, run: Run{
		ID: ident.New[ID](), Source: name, PublicURL: tester.PublicURL, SettingsChangedAt: target.SettingsChangedAt,
		Result: Green, Actor: actor, StartedAt: time.Now(),
	}}
	// A caller that disconnects must not turn the run red, or leave its sandbox open.
	ctx = context.WithoutCancel(ctx)
	err = t.takeSteps(ctx)
	if t.run.Sandbox != "" {
		err = errors.Join(err, closeSandbox(ctx, t.DB, t.run.Sandbox, "Its smoke test ended."))
	}
	if err != nil {
		return Run{}, err
	}
	return t.keep(ctx)
}

func (t *trial) takeSteps(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, runWithin)
	defer cancel()
	t.run.Evidence.V = []Evidence{}
	stopped := false
	for _, planned := range script {
		step := Step{Name: planned.name, Title: planned.title, Result: NotRun}
		if !stopped {
			t.step = planned.name
			detail, err := planned.take(t, ctx)
			if why, ok := errors.AsType[inapplicable](err); ok {
				step.Result, step.Detail = NotApplicable, string(why)
			} else if cause, ok := errors.AsType[failure](err); ok {
				step.Result, step.Detail, stopped = Failed, string(cause), !planned.independent
			} else if err != nil {
				return fmt.Errorf("smoke step %s: %w", planned.name, err)
			} else {
				step.Result, step.Detail = Passed, detail
			}
		}
		if step.Result == Failed && t.run.Result == Green {
			t.run.Result, t.run.Cause = Red, step.Detail
		}
		t.run.Steps.V = append(t.run.Steps.V, step)
	}
	return nil
}

func (t *trial) keep(ctx context.Context) (kept Run, err error) {
	t.run.FinishedAt = time.Now()
	err = postgres.InTx(ctx, t.DB, "keeping smoke run "+t.run.ID.String(), func(tx *postgres.Tx) error {
		kept, err = postgres.Get[Run](ctx, tx,
			postgres.InsertRows[Run]("smoke_runs", "$1")+`RETURNING `+postgres.Columns[Run](), postgres.Rows([]Run{t.run}))
		if err != nil {
			return err
		}
		// A run that is red because of a pause raises no alert: staff know of the pause.
		now, err := source.Get(ctx, tx, kept.Source)
		if err == nil && kept.Result == Red && !t.source.Paused && !now.Paused {
			err = outbox.Raise(ctx, tx, outbox.Alert{
				Type: outbox.SmokeRed, Subject: kept.ID.String(), Source: kept.Source, Path: "/smoke/" + kept.ID.String(),
				Summary: fmt.Sprintf("The smoke test of the source %s is red. %s", kept.Source, kept.Cause),
			})
		}
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, kept.Actor, "source.smoke", kept.Source.String(), fmt.Sprintf("%s is %s", kept.ID, kept.Result))
	})
	return kept, err
}
