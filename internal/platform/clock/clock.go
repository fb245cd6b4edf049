// Package clock gives the time for ledger entries. It reads the database's clock, so that all servers agree.
//
// A clock can jump (step). An account's entries never go back in time, so one entry dated next month would
// give every later one that date too. A step is therefore trusted only after it has lasted for five minutes.
// Until then, time continues from before the step.
package clock

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const (
	// Less than this is drift, or a reading that was slow to arrive.
	smallestStep = 10 * time.Second
	// NTP undoes a wrong step within a few of its polls. A correct step is delayed by this long.
	settlesIn = 5 * time.Minute
	// The database is never trusted over this server's own clock by more, however long they differ.
	greatestSkew = time.Hour
)

var books steadyClock

// Reading is the database's time, corrected for any step that is not trusted yet.
type Reading struct {
	// Time is the time for ledger entries.
	Time time.Time
	// Off is how far the database's clock is ahead of that, or zero while it is trusted.
	Off time.Duration
}

// Read asks the database.
func Read(ctx context.Context, q postgres.Querier) (Reading, error) {
	shown, err := Look(ctx, q)
	if err != nil {
		return Reading{}, err
	}
	return ReadFrom(shown.Now), nil
}

// ReadFrom is Read for a clock_timestamp() that another statement has just returned.
func ReadFrom(shown time.Time) Reading {
	// No step reaches this clock. Go's own monotonic one would make a step of every sleep.
	var uptime unix.Timespec
	_ = unix.ClockGettime(countsSleep, &uptime) // It fails only for a clock that the system lacks.
	return books.read(shown, time.Now().UTC(), time.Duration(uptime.Nano()))
}

type steadyClock struct {
	mutex sync.Mutex
	// origin is what the trusted clock showed when the machine started, and pending the same for one that is not trusted.
	origin, pending time.Time
	pendingSince    time.Duration
	// agreed is set once the two clocks have been seen near each other.
	agreed bool
}

func (s *steadyClock) read(shown, own time.Time, uptime time.Duration) Reading {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	origin, plausible := shown.Add(-uptime), shown.Sub(own).Abs() < greatestSkew
	switch {
	case s.agreed:
	case plausible || shown.Before(own):
		s.origin, s.agreed = origin, plausible
	default:
		// Either may be wrong. The earlier is the safer, as a late date holds back every later entry.
		s.origin = own.Add(-uptime)
	}
	if origin.Sub(s.pending).Abs() >= smallestStep {
		s.pending, s.pendingSince = origin, uptime
	}
	if origin.Sub(s.origin).Abs() < smallestStep || (plausible && uptime-s.pendingSince >= settlesIn) {
		s.origin = origin
		return Reading{Time: shown.UTC()}
	}
	trusted := s.origin.Add(uptime).UTC().Truncate(time.Microsecond)
	return Reading{Time: trusted, Off: shown.Sub(trusted)}
}
