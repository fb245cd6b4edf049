package cli

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

func (s *Server) addBulkJobs(runner *jobs.Runner) {
	bulk.AddWorker(runner,
		ledger.BulkRefunds.Work(ledger.RefundStep),
		bulkreplay.Replays.Work(bulkreplay.Step(s.Intake)),
		reconcile.Corrections.Work(reconcile.CorrectionStep),
		reconcile.LostMessages.Work(reconcile.LostStep(s.Intake)),
	)
}

func (s *Server) addDestinationJobs(runner *jobs.Runner) {
	destination.AddWorker(runner, destination.Config{Box: s.Box, PublicURL: s.PublicURL, AllowPrivate: s.AllowPrivateDestinations})
	runner.Every(time.Minute, "watching sources", func(ctx context.Context) error { return destination.Watch(ctx, runner.DB) })
	runner.Every(time.Hour, "giving up overdue notifications", func(ctx context.Context) error { return destination.GiveUpOverdue(ctx, runner.DB) })
}

func (s *Server) runHeartbeat(ctx context.Context) {
	db, err := outage.Pool.Open(s.URL)
	if err != nil {
		s.Log.Error("outages will not be noticed", "error", err)
		return
	}
	defer db.Close()
	outage.Watch(ctx, db, s.Log)
}
