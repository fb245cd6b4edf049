package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// A group stops growing at these sizes, which keep its transaction well inside a sender's time-out.
	maxGroupArrivals = 1000
	maxGroupBytes    = 2 << 20
	// Senders wait 2 to 15 seconds. Later than this, a 503 would reach almost none of them.
	answerWithin = 8 * time.Second
	// Each lost race shows one more winner. A group that keeps losing is split, and races less.
	maxTries = 6
)

// errStaleSource sends a request back through the gate, because its source changed.
var errStaleSource = errors.New("the source changed")

// submission is one caller's arrivals. The committer fills in the rest and closes done.
type submission struct {
	abandoned <-chan struct{}
	arrivals  []*arrival
	results   []Result
	err       error
	done      chan struct{}
}

// committer commits in groups with no timer: a group is whoever waited while the last one committed.
type committer struct {
	db       *sqlx.DB
	prepared *postgres.Prepared
	log      *slog.Logger
	metrics  *metrics
	waiting  chan *submission
	last     journal.Mark
}

func newCommitter(db *sqlx.DB, log *slog.Logger, metrics *metrics) *committer {
	return &committer{
		db: db, prepared: postgres.NewPrepared(db), log: log, metrics: metrics,
		waiting: make(chan *submission, maxGroupArrivals),
		last:    journal.Mark{Committer: ident.New[journal.CommitterID]()},
	}
}

// submit returns the arrivals' results, in order, once they are durable.
func (c *committer) submit(ctx context.Context, arrivals []*arrival) ([]Result, error) {
	mine := &submission{abandoned: ctx.Done(), arrivals: arrivals, done: make(chan struct{})}
	select {
	case c.waiting <- mine:
	case <-ctx.Done():
	}
	select {
	case <-mine.done:
		return mine.results, mine.err
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: no commit in time: %w", ErrUnavailable, ctx.Err())
	}
}

func (c *committer) run(ctx context.Context) {
	for {
		select {
		case first := <-c.waiting:
			c.answer(c.gather(first))
		case <-ctx.Done():
			return
		}
	}
}

func (c *committer) gather(next *submission) []*submission {
	var group []*submission
	arrivals, bytes := 0, 0
	for {
		select {
		case <-next.abandoned:
		default:
			group = append(group, next)
			arrivals += len(next.arrivals)
			if request := next.arrivals[0].request; request != nil {
				bytes += len(request.Body)
			}
		}
		if len(c.waiting) == 0 || arrivals >= maxGroupArrivals || bytes >= maxGroupBytes {
			return group
		}
		next = <-c.waiting
	}
}

func (c *committer) answer(group []*submission) {
	var arrivals []*arrival
	for _, member := range group {
		arrivals = append(arrivals, member.arrivals...)
	}
	if len(arrivals) == 0 {
		return
	}
	decisions := c.commit(arrivals)
	for _, member := range group {
		for _, decided := range decisions[:len(member.arrivals)] {
			member.results = append(member.results, decided.Result)
			if member.err == nil {
				member.err = decided.err
			}
		}
		decisions = decisions[len(member.arrivals):]
		close(member.done)
	}
}

// commit returns a decision for each arrival. A group that fails is split, so that one bad event fails no other.
func (c *committer) commit(arrivals []*arrival) []decision {
	decisions, err := c.persist(arrivals)
	switch {
	case err == nil:
		return decisions
	case postgres.Unavailable(err):
	case len(arrivals) > 1:
		half := len(arrivals) / 2
		return append(c.commit(arrivals[:half]), c.commit(arrivals[half:])...)
	case arrivals[0].facts != nil && arrivals[0].failure == nil:
		c.log.Error("holding an event that could not be applied", "delivery", arrivals[0].delivery.ID, "error", err)
		arrivals[0].failure = err
		return c.commit(arrivals)
	}
	c.log.Error("a group was not committed", "deliveries", len(arrivals), "error", err)
	decisions = make([]decision, len(arrivals))
	for i := range decisions {
		decisions[i].err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return decisions
}

// persist tries a group again after a lost race, and once on a fresh connection.
func (c *committer) persist(arrivals []*arrival) ([]decision, error) {
	// Never a request's context: a cancelled COMMIT can succeed without its standby.
	ctx := context.Background()
	keys, reconnected := want(arrivals), false
	for try := 1; ; try++ {
		c.last.Number++
		decided, err := c.transact(ctx, keys)
		if postgres.Unavailable(err) {
			postgres.DropIdle(c.db)
		}
		if errors.Is(err, postgres.ErrUnclearCommit) {
			landed, askErr := journal.Landed(ctx, c.db, c.last)
			if askErr != nil {
				return nil, errors.Join(err, askErr)
			}
			if landed {
				err = nil
			}
		}
		switch {
		case err == nil:
			c.metrics.observe(decided)
			return decided.decisions, nil
		case postgres.Unavailable(err) && !reconnected:
			reconnected = true
		case !lostRace(err) || try >= maxTries:
			return nil, err
		default:
			keys.searchAccounts = true
		}
	}
}

func lostRace(err error) bool {
	return postgres.LostRace(err) || errors.Is(err, journal.ErrHoldChanged) || errors.Is(err, errUnlockedAccount)
}

// transact is the one transaction: lock and load, decide, write.
func (c *committer) transact(ctx context.Context, keys wanted) (decided *plan, err error) {
	defer func() {
		// A bug that one event triggers must hold that event, not end the process.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	err = c.prepared.InTx(ctx, func(tx *postgres.Tx) error {
		known, locked, err := lockAndLoad(ctx, tx, keys)
		if err != nil {
			return err
		}
		decided = decide(known, keys.arrivals)
		return decided.write(ctx, tx, locked, c.last)
	})
	return decided, err
}
