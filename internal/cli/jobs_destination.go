package cli

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

func (s *Server) addDestinationJobs(runner *jobs.Runner) {
	destination.AddWorker(runner, destination.Config{Box: s.Box, PublicURL: s.PublicURL, AllowPrivate: s.AllowPrivateDestinations})
	runner.Every(time.Minute, "watch_sources", func(ctx context.Context) error { return destination.Watch(ctx, runner.DB) })
	runner.Every(time.Hour, "give_up_notifications", func(ctx context.Context) error { return destination.GiveUpOverdue(ctx, runner.DB) })
}
