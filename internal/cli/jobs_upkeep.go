package cli

import "github.com/hookledger/hookledger/internal/jobs"

func (s *Server) addUpkeepJobs(*jobs.Runner) {}

// UpkeepOptions say how long data is kept.
type UpkeepOptions struct{}
