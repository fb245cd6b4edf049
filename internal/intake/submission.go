package intake

import (
	"context"
	"fmt"

	"github.com/hookledger/hookledger/internal/intake/rules"
)

// submission is arrivals that take effect together. The committer fills in the results and closes done.
type submission struct {
	abandoned <-chan struct{}
	arrivals  []*arrival
	bytes     int
	// background work never waits for a locked account: it gets errLocked.
	background bool

	results []rules.Result
	err     error
	done    chan struct{}
}

func newSubmission(ctx context.Context, arrivals []*arrival) *submission {
	s := &submission{abandoned: ctx.Done(), arrivals: arrivals, done: make(chan struct{})}
	if request := arrivals[0].request; request != nil {
		s.bytes = len(request.Body)
	} else if order := arrivals[0].Order; order != nil && order.Ask != nil {
		s.bytes = len(order.Ask.Text)
	}
	return s
}

func (s *submission) isAbandoned() bool {
	select {
	case <-s.abandoned:
		return true
	default:
		return false
	}
}

func (s *submission) fail(cause error) {
	s.err = fmt.Errorf("%w: %w", ErrUnavailable, cause)
	close(s.done)
}

func (s *submission) await(ctx context.Context) ([]rules.Result, error) {
	select {
	case <-s.done:
		return s.results, s.err
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: no commit in time: %w", ErrUnavailable, ctx.Err())
	}
}

// groupSize is the size of some submissions.
type groupSize struct{ arrivals, bytes int }

func (l *groupSize) add(s *submission) {
	l.arrivals, l.bytes = l.arrivals+len(s.arrivals), l.bytes+s.bytes
}

func (l *groupSize) fillsGroup() bool {
	return l.arrivals >= maxGroupArrivals || l.bytes >= maxGroupBytes
}

func arrivalsOf(group []*submission) (arrivals []*arrival) {
	for _, member := range group {
		arrivals = append(arrivals, member.arrivals...)
	}
	return arrivals
}
