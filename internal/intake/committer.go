package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// A group stops growing at these sizes, which keep its transaction well inside a sender's time-out.
	maxGroupArrivals = 1000
	maxGroupBytes    = 2 << 20
	// Senders wait 2 to 15 seconds. Later than this, a 503 would reach almost none of them.
	answerWithin = 8 * time.Second
)

// errStaleSource sends a request back through the gate, because its source changed.
var errStaleSource = errors.New("the source changed")

// submission is one caller's arrivals. The committer fills in the rest and closes done.
type submission struct {
	abandoned <-chan struct{}
	arrivals  []*arrival
	results   []rules.Result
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
func (c *committer) submit(ctx context.Context, arrivals []*arrival) ([]rules.Result, error) {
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
			} else if order := next.arrivals[0].Order; order != nil && order.Ask != nil {
				bytes += len(order.Ask.Text)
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
	// Never a request's context: a cancelled COMMIT can succeed without its standby.
	decisions := applyGroup(context.Background(), c.log, arrivals, c.commit)
	for _, member := range group {
		member.results, member.err = resultsOf(decisions[:len(member.arrivals)])
		decisions = decisions[len(member.arrivals):]
		close(member.done)
	}
}

// commit writes a group in a transaction of its own, and tries once more on a fresh connection.
func (c *committer) commit(ctx context.Context, keys wanted) (decided *plan, err error) {
	for range 2 {
		c.last.Number++
		err = c.prepared.InTx(ctx, func(tx *postgres.Tx) (err error) {
			decided, err = apply(ctx, tx, keys, c.last)
			return err
		})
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
		if !postgres.Unavailable(err) {
			break
		}
	}
	if err == nil {
		c.metrics.observe(decided)
	}
	return decided, err
}
