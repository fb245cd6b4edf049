package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// cpuTime is processor time by process ID. It is empty where there is no /proc.
type cpuTime map[int]time.Duration

// cpuUsed reads the server's and its database connections' time so far.
func (s *server) cpuUsed(ctx context.Context) (cpuTime, error) {
	backends, err := postgres.Select[int](ctx, s.db, `SELECT pid FROM pg_stat_activity WHERE datname = current_database()`)
	used := cpuTime{}
	for _, pid := range append(backends, s.command.Process.Pid) {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		// After the name come the state, ten more fields, and then user and system time in hundredths of a second.
		if _, rest, found := strings.Cut(string(stat), ") "); found {
			for _, field := range strings.Fields(rest)[11:13] {
				ticks, _ := strconv.Atoi(field)
				used[pid] += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return used, err
}

// cpuSince returns the time that the server and its database have used since an earlier reading.
func (s *server) cpuSince(ctx context.Context, before cpuTime) (inServer, inDatabase time.Duration, err error) {
	after, err := s.cpuUsed(ctx)
	for pid, used := range after {
		if pid == s.command.Process.Pid {
			inServer = used - before[pid]
		} else {
			inDatabase += used - before[pid]
		}
	}
	return inServer, inDatabase, err
}
