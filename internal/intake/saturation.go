package intake

import (
	"sync/atomic"
	"time"
)

const (
	// A group is whoever waited for the last one, so its size is the length of the queue. With time to spare it is a few.
	saturatedGroup = 16
	// About so many of the latest groups make up the usual size, so that one slow commit does not count.
	groupsAveraged = 8
	// Longer than a group takes under load, and so the time without one that shows the load to have ended.
	saturationLasts = 200 * time.Millisecond
)

// saturation detects from the sizes of the live groups whether webhooks are queueing.
type saturation struct {
	usualSize float64
	seenAt    atomic.Pointer[time.Time]
}

// note is for the one goroutine that gathers groups.
func (s *saturation) note(size int, at time.Time) {
	// One pile-up, however large, is not yet a queue.
	s.usualSize += (float64(min(size, 4*saturatedGroup)) - s.usualSize) / groupsAveraged
	if size >= saturatedGroup && s.usualSize >= saturatedGroup {
		s.seenAt.Store(&at)
	}
}

func (s *saturation) holds(at time.Time) bool {
	seen := s.seenAt.Load()
	return seen != nil && at.Sub(*seen) < saturationLasts
}

// Saturated reports whether webhooks are queueing in this process, so that work which can wait should.
func (in *Intake) Saturated() bool { return in.committer.saturation.holds(time.Now()) }
