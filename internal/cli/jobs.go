package cli

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/assure/review"
	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/ops/erasure"
	"github.com/hookledger/hookledger/internal/ops/retention"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

// addJobs registers all background work. Servers on one database share it.
func (s *Server) addJobs(runner *jobs.Runner) {
	bulk.AddWorker(runner,
		ledger.BulkRefunds.Work(ledger.RefundStep),
		bulkreplay.Replays.Work(bulkreplay.Step(s.Intake)),
		reconcile.Corrections.Work(reconcile.CorrectionStep),
		reconcile.LostMessages.Work(reconcile.LostStep(s.Intake)),
	)
	readback.AddWorker(runner, s.Box, s.Intake)
	destination.AddWorker(runner, destination.Config{Box: s.Box, PublicURL: s.PublicURL, AllowPrivate: s.AllowPrivateDestinations, Saturated: s.Intake.Saturated})

	runner.Every(10*time.Minute, "rechecking the first release's payments", func(ctx context.Context) error { return intake.RereadPayments(ctx, runner.DB) })
	runner.Poll(2*time.Second, "resuming searches for incidents", func(ctx context.Context) error { return incident.ResumeSearches(ctx, runner.DB) })
	runner.Every(time.Minute, "resuming erasures", func(ctx context.Context) error { return erasure.Resume(ctx, runner.DB) })
	runner.Every(5*time.Minute, "closing abandoned sandboxes", func(ctx context.Context) error { return smoke.CloseAbandoned(ctx, runner.DB) })
	runner.Every(3*time.Second, "opening volume reviews", func(ctx context.Context) error { return review.Watch(ctx, runner.DB) })
	runner.Every(time.Minute, "refreshing reserved totals", func(ctx context.Context) error { return reservation.RefreshTotals(ctx, runner.DB) })
	runner.Every(5*time.Minute, "checking the books", func(ctx context.Context) error { return verify.RunIfDue(ctx, runner.DB, time.Hour) })
	runner.Every(time.Minute, "watching sources", func(ctx context.Context) error { return destination.Watch(ctx, runner.DB) })
	runner.Every(time.Hour, "giving up overdue notifications", func(ctx context.Context) error { return destination.GiveUpOverdue(ctx, runner.DB) })

	policy := retention.Policy{Requests: s.Options.KeepRequestsDays, Text: s.Options.KeepTextDays}
	if policy == (retention.Policy{}) {
		return
	}
	runner.Every(time.Hour, "removing what has expired", func(ctx context.Context) error {
		now, err := clock.Read(ctx, runner.DB)
		if err != nil {
			return err
		}
		report, err := retention.Apply(ctx, runner.DB, policy, now.Time)
		if report != (retention.Report{}) {
			s.Log.Info("retention", "requests", report.Requests, "refused_deliveries", report.RefusedDeliveries,
				"texts", report.Texts, "notifications", report.Notifications)
		}
		return err
	})
}
