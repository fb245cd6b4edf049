package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
)

// faultKind is a way to break the site. cause returns once it has repaired it.
type faultKind struct {
	name  string
	cause func(context.Context, *site, plannedFault) error
}

// networkFaults strike the servers and their way to the database, whatever that is.
var networkFaults = []faultKind{
	{"servers killed", killServers},
	{"connections cut", cutConnections},
	{"cut between commit and reply", cutAfterCommit},
	{"connections silent", silenceConnections},
	{"pooler killed", killPooler},
}

var primaryFaults = slices.Concat(networkFaults, []faultKind{
	{"database crashed", crashDatabase},
	{"database read-only", makeReadOnly},
	{"standby promoted", failOver},
	{"disk full", fillDisk},
	{"clock stepped", stepClock},
})

// plannedFault is one occurrence of a fault, with all that is random about it.
type plannedFault struct {
	faultKind
	// share is how much of its round is acknowledged before it strikes.
	share   float64
	victims []int
	// node picks one of a cluster's workers.
	node   int
	length time.Duration
	// long makes a silence outlast the servers' patience with their database.
	long bool
}

func planFaults(random *rand.Rand, kinds []faultKind, count int) []plannedFault {
	var plan []plannedFault
	// A long silence is mostly waiting, so a run of any length has about five.
	longEvery := max(2, count/len(kinds)/5)
	for turn := 0; len(plan) < count; turn++ {
		for _, kind := range random.Perm(len(kinds)) {
			plan = append(plan, plannedFault{
				faultKind: kinds[kind], share: 0.1 + 0.4*random.Float64(), victims: [][]int{{0}, {1}, {0, 1}}[random.IntN(3)],
				length: time.Duration(300+random.IntN(1500)) * time.Millisecond, long: turn%longEvery == 0, node: turn + kind,
			})
		}
	}
	return slices.Clip(plan[:count])
}

func killServers(ctx context.Context, s *site, f plannedFault) error {
	for _, victim := range f.victims {
		s.servers[victim].kill()
	}
	for _, victim := range f.victims {
		if err := s.servers[victim].start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func crashDatabase(ctx context.Context, s *site, _ plannedFault) error {
	if err := s.primary.Crash(ctx); err != nil {
		return err
	}
	return s.primary.Start(ctx)
}

func cutConnections(ctx context.Context, s *site, f plannedFault) error {
	for range 5 {
		for _, victim := range f.victims {
			s.relays[victim].Cut()
		}
		if err := pause(ctx, f.length/20); err != nil {
			return err
		}
	}
	return nil
}

// cutAfterCommit strikes several times, because the next COMMIT may be a background job's.
func cutAfterCommit(ctx context.Context, s *site, f plannedFault) error {
	for strike := range 6 {
		select {
		case <-s.relays[f.victims[strike%len(f.victims)]].CutAfterCommit():
		case <-time.After(f.length):
			// The round's traffic is over. The cut stays armed for the next.
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func silenceConnections(ctx context.Context, s *site, f plannedFault) error {
	for _, victim := range f.victims {
		s.relays[victim].Silence()
		defer s.relays[victim].Heal()
	}
	if f.long {
		f.length += 11 * time.Second
	}
	return pause(ctx, f.length)
}

// makeReadOnly points the servers at the standby, as a botched failover would.
func makeReadOnly(ctx context.Context, s *site, f plannedFault) error {
	if err := s.redirectTo(s.standby); err != nil {
		return err
	}
	if err := pause(ctx, f.length); err != nil {
		return err
	}
	return s.redirectTo(s.primary)
}

// failOver destroys the primary, files and all. Commits wait until the new one has a standby of its own.
func failOver(ctx context.Context, s *site, _ plannedFault) (err error) {
	if err := s.primary.Crash(ctx); err != nil {
		return err
	}
	lost := s.primary
	s.primary, s.standby = s.standby, nil
	if err := lost.Close(); err != nil {
		return err
	}
	if err := s.primary.Promote(ctx); err != nil {
		return err
	}
	if err := s.redirectTo(s.primary); err != nil {
		return err
	}
	s.standby, err = s.primary.Standby(ctx)
	return err
}

func killPooler(ctx context.Context, s *site, f plannedFault) error {
	s.pooler.Kill()
	if err := pause(ctx, f.length/2); err != nil {
		return err
	}
	return s.pooler.Start(ctx)
}

func fillDisk(ctx context.Context, s *site, f plannedFault) error {
	return errors.Join(s.primary.FillDisk(), pause(ctx, 2*f.length), s.primary.FreeDisk())
}

// stepClock closes a period, and then moves the database's clock back into it, far ahead and a little ahead.
func stepClock(ctx context.Context, s *site, f plannedFault) error {
	now := time.Now().Truncate(time.Millisecond)
	// Its connections may be left from before a crash.
	postgres.DropIdle(s.db)
	if _, err := period.Close(ctx, s.db, actor, query.Window{From: now.Add(-time.Minute), To: now}); err != nil {
		return fmt.Errorf("closing a period: %w", err)
	}
	for _, step := range []time.Duration{-5 * time.Second, 40 * 24 * time.Hour, 6 * time.Minute} {
		if err := errors.Join(s.primary.StepClock(step), pause(ctx, f.length/10)); err != nil {
			return err
		}
	}
	return s.primary.StepClock(0)
}
