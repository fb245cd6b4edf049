package intake

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const (
	// A group stops growing at these sizes, which keep its transaction well inside a sender's time-out.
	maxGroupArrivals = 1000
	maxGroupBytes    = 2 << 20
	// Senders wait 2 to 15 seconds. Later than this, a 503 would reach almost none of them.
	answerWithin = 8 * time.Second
	// A background step waits for at most this many live groups, so that steady traffic cannot starve it.
	liveTurns = 4
)

// errStaleSource sends a request back through the gate, because its source changed.
var errStaleSource = errors.New("the source changed")

// committer commits in groups with no timer: a group is whatever arrived during the last commit.
// Submissions that need a locked account wait in lockQueue, which the side lane serves.
type committer struct {
	live       chan *submission
	background chan []*submission
	lockQueue  *lockQueue
	main, side *lane
	saturation saturation
}

func newCommitter(db *sqlx.DB, log *slog.Logger, metrics *metrics) *committer {
	prepared := postgres.NewPrepared(db)
	return &committer{
		live: make(chan *submission, maxGroupArrivals), background: make(chan []*submission, 1), lockQueue: newLockQueue(),
		main: newLane(db, prepared, log, metrics), side: newLane(db, prepared, log, metrics),
	}
}

// submit returns the arrivals' results, in order, once they are durable.
func (c *committer) submit(ctx context.Context, arrivals []*arrival) ([]rules.Result, error) {
	mine := newSubmission(ctx, arrivals)
	select {
	case c.live <- mine:
	case <-ctx.Done():
	}
	return mine.await(ctx)
}

// submitBackground commits arrivals behind live traffic, and returns the indexes of those whose accounts were locked.
func (c *committer) submitBackground(ctx context.Context, arrivals []*arrival) (locked []int, _ error) {
	step := make([]*submission, len(arrivals))
	for i := range arrivals {
		step[i] = newSubmission(ctx, arrivals[i:i+1])
		step[i].background = true
	}
	select {
	case c.background <- append([]*submission(nil), step...):
	case <-ctx.Done():
	}
	for i, one := range step {
		if _, err := one.await(ctx); errors.Is(err, errLocked) {
			locked = append(locked, i)
		} else if err != nil {
			return nil, err
		}
	}
	return locked, nil
}

func (c *committer) run(ctx context.Context) {
	var side sync.WaitGroup
	defer side.Wait()
	side.Go(func() { c.serveLockQueue(ctx) })
	for passed := 0; ctx.Err() == nil; {
		var group []*submission
		group, passed = c.next(ctx, passed)
		c.answer(group)
	}
}

// next waits for a group. passed counts the live ones that have gone ahead of a waiting step.
func (c *committer) next(ctx context.Context, passed int) (group []*submission, nowPassed int) {
	switch {
	case len(c.background) > 0 && (len(c.live) == 0 || passed == liveTurns):
		return <-c.background, 0
	case len(c.live) > 0:
		return c.gather(<-c.live), passed + len(c.background)
	}
	select {
	case first := <-c.live:
		return c.gather(first), 0
	case step := <-c.background:
		return step, 0
	case <-ctx.Done():
		return nil, 0
	}
}

func (c *committer) gather(next *submission) (group []*submission) {
	for size := (groupSize{}); ; next = <-c.live {
		if !next.isAbandoned() {
			group = append(group, next)
			size.add(next)
		}
		if len(c.live) == 0 || size.fillsGroup() {
			c.saturation.note(len(group), time.Now())
			return group
		}
	}
}

// answer commits the submissions that need no locked account, and queues the rest.
func (c *committer) answer(group []*submission) {
	for group = c.lockQueue.divert(group, nil); len(group) > 0; {
		stopped := c.main.answer(group, nil)
		if len(stopped) == 0 {
			return
		}
		found, err := c.main.findLocks(stopped)
		if err != nil {
			for _, member := range stopped {
				member.fail(err)
			}
			return
		}
		if group = c.lockQueue.divert(stopped, found); len(group) == len(stopped) {
			// The lock has just ended, or is on something else.
			c.lockQueue.joinAll(group)
			return
		}
	}
}

// serveLockQueue commits queued submissions as their accounts are unlocked. It uses one connection, however many are locked.
func (c *committer) serveLockQueue(ctx context.Context) {
	for ctx.Err() == nil {
		// If the database is in trouble, all count as free, and the commit says what is wrong.
		free, _ := c.side.findFree(c.lockQueue.accounts())
		group, first := c.lockQueue.take(free)
		if len(group) == 0 {
			select {
			case <-c.lockQueue.joined:
			case <-ctx.Done():
			}
			continue
		}
		var found keyAccounts
		stopped := c.side.answer(group, first)
		if len(stopped) > 0 && (first == nil || !first.timedOut) {
			found, _ = c.side.findLocks(stopped)
		}
		if c.lockQueue.putBack(stopped, found, first) {
			c.side.log.Warn("another transaction keeps an account locked, and its webhooks wait", "account", first.account)
		}
	}
}
