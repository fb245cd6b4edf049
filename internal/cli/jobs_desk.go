package cli

import "github.com/hookledger/hookledger/internal/jobs"

func (s *Server) addDeskJobs(*jobs.Runner) {}
