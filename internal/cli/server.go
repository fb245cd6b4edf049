package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/ops/monitor"
	"github.com/hookledger/hookledger/internal/platform/jobs"
)

// Longer than intake takes to answer, so that only a download can be cut.
const drainWithin = 20 * time.Second

// Server is the whole program, wired together.
type Server struct {
	Database
	Settings
	Options ServeOptions
	Log     *slog.Logger
	Intake  *intake.Intake
	Metrics *prometheus.Registry

	intakeDB, heartbeatDB *sqlx.DB
	watcher               *outage.Watcher
	jobs                  *jobs.Runner
	draining              atomic.Bool
}

// NewServer wires a server to a migrated database. The settings' PublicURL must be set.
func NewServer(database Database, settings Settings, options ServeOptions, log *slog.Logger) (*Server, error) {
	intakeDB, err := intake.Pool.Open(database.URL)
	if err != nil {
		return nil, err
	}
	jobsDB, err := jobs.Pool.Open(database.URL)
	if err != nil {
		return nil, err
	}
	heartbeatDB, err := outage.Pool.Open(database.URL)
	if err != nil {
		return nil, err
	}
	s := &Server{
		Database: database, Settings: settings, Options: options, Log: log, Metrics: prometheus.NewRegistry(),
		Intake:   intake.New(intake.Config{DB: intakeDB, General: database.DB, Box: database.Box, PublicURL: settings.PublicURL, Log: log}),
		intakeDB: intakeDB, heartbeatDB: heartbeatDB, watcher: outage.NewWatcher(heartbeatDB, log), jobs: jobs.NewRunner(jobsDB, log),
	}
	s.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.Metrics.MustRegister(s.Intake.Collectors()...)
	s.Metrics.MustRegister(&monitor.Collector{DatabaseURL: database.URL, Log: log})
	s.addJobs(s.jobs)
	return s, nil
}

// Run serves until ctx ends, and then drains: intake and jobs stop only after the last request is answered.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	defer s.intakeDB.Close()
	defer s.heartbeatDB.Close()
	defer s.jobs.DB.Close()
	server := &http.Server{
		Handler: s.Engine(), ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 32 << 10,
		// Enough for a 100 MiB upload on a slow line. Webhooks set a shorter one.
		ReadTimeout: 10 * time.Minute,
		// Above the usual 60 s of a load balancer, which must be the one to close.
		IdleTimeout: 2 * time.Minute,
	}
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { s.Intake.Run(background); return nil })
	group.Go(func() error { return s.jobs.Run(background) })
	group.Go(func() error { s.watcher.Run(background); return nil })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		defer stopBackground()
		<-running.Done()
		s.drain(server)
		return nil
	})
	return group.Wait()
}

func (s *Server) drain(server *http.Server) {
	s.draining.Store(true)
	time.Sleep(s.Options.DrainDelay)
	ctx, cancel := context.WithTimeout(context.Background(), drainWithin)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		s.Log.Warn("closing the requests that are still running", "error", errors.Join(err, server.Close()))
	}
}

func (s *Server) ready(ctx context.Context) error {
	if s.draining.Load() {
		return errors.New("the server is stopping")
	}
	return cmp.Or(s.Intake.Ready(ctx), s.watcher.Ready())
}
