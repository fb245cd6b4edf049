package cli

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/bulk"
	"github.com/hookledger/hookledger/internal/jobs"
)

func (s *Server) addDeskJobs(runner *jobs.Runner) {
	bulk.AddWorker(runner, s.Intake)
	runner.Every(time.Hour, "prune_previews", func(ctx context.Context) error { return bulk.Prune(ctx, runner.DB) })
}
