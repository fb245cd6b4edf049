package cli

import "github.com/hookledger/hookledger/internal/jobs"

// gateCommands are the checks that an installation can run on itself.
type gateCommands struct{}

func (s *Server) addGateJobs(*jobs.Runner) {}
