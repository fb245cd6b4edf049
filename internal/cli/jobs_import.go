package cli

import "github.com/hookledger/hookledger/internal/jobs"

func (s *Server) addImportJobs(*jobs.Runner) {}
