package destination

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const (
	// laneWidth is the most requests that one destination has in flight. At 100 ms each, it takes 320 a second.
	laneWidth = 32
	// No request starts once the data of those in flight comes to this.
	laneBytes = 512 << 10
	// Slack allows an incoming webhook one message a second.
	slackGap = time.Second
	// After this many failures in a row a destination is down. It then gets one
	// probe between rests, so that its backlog costs nothing and uses up no retries.
	downAfter = 32
	// A rest lasts a quarter of the time that the destination has been failing, within these.
	shortestRest, longestRest = time.Second, 30 * time.Second
	// A job ends after this long, so one that River still lists as running later is known to be lost.
	turn = 5 * time.Minute
	// How long to wait for more replies before recording a batch. It is short compared with any remote receiver's latency.
	gatherFor = 3 * time.Millisecond
	// A lane with room polls for more at doubling intervals. With nothing in flight it ends at idlePoll.
	firstPoll, idlePoll, slowestPoll = 50 * time.Millisecond, 400 * time.Millisecond, 2 * time.Second
)

// lane is one job's sending to one destination. It holds a connection to the
// database only to read or record, and writes nothing before a request: whatever
// is in flight when the process dies is simply still due.
type lane struct {
	*sender
	jobArgs
	// inFlight has the size of each one's data.
	inFlight map[outbox.NotificationID]int
	results  chan result
	// width is the most requests in flight, and gap the wait after each answer.
	width int
	gap   time.Duration
	// launched is set after the first requests. Only those may probe a destination that is down.
	launched bool
	// yieldsUntil is when it may go on, if intake stays saturated.
	yieldsUntil time.Time
}

func (l *lane) run(ctx context.Context) error {
	l.inFlight, l.results, l.width = map[outbox.NotificationID]int{}, make(chan result, laneWidth), laneWidth
	requests, cancel := context.WithCancel(ctx)
	defer cancel()
	err := l.send(requests)
	if ctx.Err() != nil {
		err = nil
	}
	// Even at shutdown: what was answered need not go again, and the next process need not wait for the lease.
	closing, done := context.WithTimeout(context.WithoutCancel(ctx), leaseFor)
	defer done()
	return errors.Join(err, l.record(closing, l.finished()), l.release(closing))
}

func (l *lane) send(ctx context.Context) error {
	ends, poll := time.Now().Add(turn), firstPoll
	for {
		open := time.Now().Before(ends)
		if open && len(l.inFlight) < l.width && l.roomInBytes() > 0 {
			var err error
			if open, err = l.launch(ctx); err != nil {
				return err
			}
		}
		if len(l.inFlight) == 0 && (!open || poll >= idlePoll) {
			return nil
		}
		// The answers come in meanwhile, and share one commit.
		l.backpressure.wait(ctx, l.yieldsUntil)
		var pollAgain <-chan time.Time
		if open {
			pollAgain = time.After(poll)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-pollAgain:
			poll = min(2*poll, slowestPoll)
		case first := <-l.results:
			poll = firstPoll
			if err := l.record(ctx, l.gather(first)); err != nil {
				return err
			}
			// The lease is held meanwhile, so no other server sends either.
			time.Sleep(l.gap)
		}
	}
}

func (l *lane) roomInBytes() int {
	room := laneBytes
	for _, size := range l.inFlight {
		room -= size
	}
	return room
}

// launch starts as many due requests as there is room for, and reports whether more may follow.
// It reads the destination afresh, so that a change, a pause or a lost lease takes effect at once.
func (l *lane) launch(ctx context.Context) (open bool, err error) {
	to, err := postgres.Get[target](ctx, l.db, `SELECT`+columns+`, sealed_url, sealed_secret, sealed_previous,
			wake, next_up, paused_until IS NOT NULL AS throttled
		FROM destinations WHERE id = $1 AND lease = $2 AND NOT disabled`, l.Destination, l.Lease)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err == nil {
		err = l.wake(ctx, to.Wake)
	}
	if err != nil {
		return false, err
	}
	if to.Format == Slack {
		l.width, l.gap = 1, slackGap
	}
	down, first := to.Failures >= downAfter, !l.launched
	l.launched = true
	switch {
	case to.NextUp != "":
		return true, l.launchNextUp(ctx, to)
	case !down && !to.Throttled:
		return true, l.start(ctx, to, "ORDER BY due_at", l.width-len(l.inFlight))
	case to.PausedUntil != nil || !first:
		return false, nil
	case down:
		// The newest, so that old ones which it will never take cannot keep it down.
		return false, l.start(ctx, to, "ORDER BY due_at DESC", 1)
	default:
		// After a pause, one request asks whether the rest may follow.
		return false, l.start(ctx, to, "ORDER BY due_at", 1)
	}
}

// launchNextUp sends a user's test or resend, ahead of the backlog and in spite of a pause.
func (l *lane) launchNextUp(ctx context.Context, to target) error {
	if _, err := l.db.ExecContext(ctx, `UPDATE destinations SET next_up = NULL WHERE id = $1 AND next_up = $2`, to.ID, to.NextUp); err != nil {
		return err
	}
	return l.start(ctx, to, "AND id = $6", 1, to.NextUp)
}

// start sends the due notifications that come first by pick, which ends a query and may take one more parameter.
func (l *lane) start(ctx context.Context, to target, pick string, most int, more ...any) error {
	picked, err := postgres.Select[struct {
		Notification
		Late bool `db:"late"`
	}](ctx, l.db, `
		SELECT id, type, event, occurred_at, tries, data, due_at < now() - make_interval(secs => $5) AS late FROM (
			SELECT id, type, event, occurred_at, tries, data, due_at, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM (
				SELECT id, type, event, occurred_at, tries, data, due_at, octet_length(data::text) AS size FROM notifications
				WHERE destination = $1 AND state = 'waiting' AND due_at <= now() AND id <> ALL ($2) `+pick+` LIMIT $3
			) picked
		) sized WHERE bytes_before < $4 ORDER BY id`,
		append([]any{l.Destination, postgres.Array(slices.Collect(maps.Keys(l.inFlight))), most, l.roomInBytes(), yieldsFor.Seconds()}, more...)...)
	if err != nil {
		return err
	}
	due, canWait := make([]Notification, len(picked)), 0
	for i, row := range picked {
		due[i] = row.Notification
		due[i].ForStaff = to.Account == ""
		if !row.Late {
			canWait++
		}
	}
	if err := addProviderIDs(ctx, l.db, due); err != nil {
		return err
	}
	l.yieldsUntil = l.backpressure.charge(canWait)
	for _, n := range due {
		l.inFlight[n.ID] = len(n.Data)
		go func() {
			// A request that we cut short says nothing about the destination.
			if attempt, retryAfter := l.attempt(ctx, to, n); attempt.Status != 0 || ctx.Err() == nil {
				outcome := resultOf(n, attempt, retryAfter)
				outcome.asked = n.ID == to.NextUp
				l.results <- outcome
			}
		}()
	}
	return nil
}

// gather waits a moment for the other answers. A round of statements costs as much as recording some 30 of them.
func (l *lane) gather(first result) []result {
	results, enough := []result{first}, time.After(gatherFor)
	for len(results) < len(l.inFlight) {
		select {
		case next := <-l.results:
			results = append(results, next)
		case <-enough:
			return l.finished(results...)
		}
	}
	return results
}

// finished adds the results that are ready, so that they share one commit.
func (l *lane) finished(results ...result) []result {
	for len(l.results) > 0 {
		results = append(results, <-l.results)
	}
	return results
}

func (l *lane) release(ctx context.Context) error {
	_, err := l.db.ExecContext(ctx, `
		UPDATE destinations SET lease = NULL, free_at = now() + CASE WHEN failures < $3 OR next_up IS NOT NULL THEN interval '0'
			ELSE least(greatest((now() - failing_since) / 4, make_interval(secs => $4)), make_interval(secs => $5)) END
		WHERE id = $1 AND lease = $2`, l.Destination, l.Lease, downAfter, shortestRest.Seconds(), longestRest.Seconds())
	return err
}
