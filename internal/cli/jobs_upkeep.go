package cli

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/ops/monitor"
	"github.com/hookledger/hookledger/internal/ops/retention"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

// UpkeepOptions say how long data is kept. Left unset, as only a test can leave them, nothing is removed.
type UpkeepOptions struct {
	KeepRequestsDays retention.Days `env:"HOOKLEDGER_KEEP_REQUESTS_DAYS" default:"90" help:"Days to keep raw requests, which a replay needs, or \"forever\"."`
	KeepTextDays     retention.Days `env:"HOOKLEDGER_KEEP_TEXT_DAYS" default:"forever" help:"Days to keep message text and attachments, and so raw requests too. Keys and money stay."`
}

func (s *Server) addUpkeepJobs(runner *jobs.Runner) {
	s.Metrics.MustRegister(&monitor.Collector{DatabaseURL: s.Database.URL, Log: s.Log})
	if s.Options.UpkeepOptions == (UpkeepOptions{}) {
		return
	}
	policy := retention.Policy{Requests: s.Options.KeepRequestsDays, Text: s.Options.KeepTextDays}
	runner.Every(time.Hour, "removing what has expired", func(ctx context.Context) error {
		report, err := retention.Apply(ctx, runner.DB, policy, time.Now())
		if report != (retention.Report{}) {
			s.Log.Info("retention", "requests", report.Requests, "refused_deliveries", report.RefusedDeliveries,
				"texts", report.Texts, "notifications", report.Notifications)
		}
		return err
	})
}
