package cli

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

func (s *Server) addDeskJobs(runner *jobs.Runner) {
	bulkreplay.AddWorker(runner, s.Intake)
	runner.Every(time.Hour, "prune_previews", func(ctx context.Context) error { return bulkreplay.Prune(ctx, runner.DB) })
}
