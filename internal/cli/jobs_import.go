package cli

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

func (s *Server) addImportJobs(runner *jobs.Runner) {
	river.AddWorker(runner.Config.Workers, &reconcile.Worker{DB: runner.DB, Intake: s.Intake})
	runner.Every(time.Hour, "expire previews of reconciliations", func(ctx context.Context) error { return reconcile.Expire(ctx, runner.DB) })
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
