package cli

import (
	"context"

	"github.com/hookledger/hookledger/internal/jobs"
)

func (s *Server) addImportJobs(*jobs.Runner) {}

func (s *Server) runHeartbeat(context.Context) {}
