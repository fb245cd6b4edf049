package cli

import (
	"context"

	"github.com/hookledger/hookledger/internal/jobs"
	"github.com/hookledger/hookledger/internal/outage"
)

func (s *Server) addImportJobs(*jobs.Runner) {}

func (s *Server) runHeartbeat(ctx context.Context) {
	db, err := outage.Pool.Open(s.URL)
	if err != nil {
		s.Log.Error("outages will not be noticed", "error", err)
		return
	}
	defer db.Close()
	outage.Watch(ctx, db, s.Log)
}
