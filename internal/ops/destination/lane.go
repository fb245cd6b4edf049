package destination

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const (
	// laneWidth is the most requests that one destination has in flight. At 100 ms each, it takes 320 a second.
	laneWidth = 32
	// After this many failures in a row a destination is down. It then gets one
	// probe between rests, so that its backlog costs nothing and uses up no retries.
	downAfter = 32
	// A rest lasts a quarter of the time that the destination has been failing, within these.
	shortestRest, longestRest = time.Second, 30 * time.Second
	// A job ends after its turn, so that one which is still running after that is known to be lost.
	turn = 5 * time.Minute
	// A lane with room looks for more at doubling intervals. With nothing in flight it ends at idleLook.
	firstLook, idleLook, lastLook = 50 * time.Millisecond, 400 * time.Millisecond, 2 * time.Second
	keptAttempts                  = 50
)

// backOff is the wait after each failed try: a little over three days in all.
var backOff = []time.Duration{
	time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 12 * time.Hour, 24 * time.Hour, 24 * time.Hour,
}

// lane is one job's sending to one destination. It holds a connection to the
// database only for a statement, and writes nothing before a request: whatever
// is in flight when the process dies is simply still due.
type lane struct {
	*sender
	jobArgs
	inFlight map[outbox.NotificationID]bool
	results  chan result
	// launched is set after the first requests. Only those may probe a destination that is down.
	launched bool
}

type result struct {
	ID          outbox.NotificationID `json:"id"`
	Attempt     Attempt               `json:"attempt"`
	State       State                 `json:"state"`
	WaitSeconds float64               `json:"wait_seconds"`
}

func (l *lane) run(ctx context.Context) error {
	l.inFlight, l.results = map[outbox.NotificationID]bool{}, make(chan result, laneWidth)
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
	ends, look := time.Now().Add(turn), firstLook
	for {
		open := time.Now().Before(ends)
		if open && len(l.inFlight) < laneWidth {
			var err error
			if open, err = l.launch(ctx); err != nil {
				return err
			}
		}
		if len(l.inFlight) == 0 && (!open || look >= idleLook) {
			return nil
		}
		var lookAgain <-chan time.Time
		if open {
			lookAgain = time.After(look)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-lookAgain:
			look = min(2*look, lastLook)
		case first := <-l.results:
			look = firstLook
			if err := l.record(ctx, l.finished(first)); err != nil {
				return err
			}
		}
	}
}

// launch starts as many due requests as there is room for, and reports whether more may follow.
// It reads the destination afresh, to heed a rotation, a disabling or a lost lease at once.
func (l *lane) launch(ctx context.Context) (open bool, err error) {
	to, err := postgres.Get[target](ctx, l.db, `SELECT`+columns+`, sealed_url, sealed_secret, sealed_previous
		FROM destinations WHERE id = $1 AND lease = $2 AND NOT disabled`, l.Destination, l.Lease)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	down := to.Health() == Down
	if down && l.launched {
		return false, nil
	}
	l.launched = true
	order, room := "due_at", laneWidth-len(l.inFlight)
	if down {
		// The newest, so that old ones which it will never take cannot keep it down.
		order, room = "due_at DESC", 1
	}
	due, err := postgres.Select[Notification](ctx, l.db, selectNotifications+`WHERE n.id = ANY (ARRAY(
		SELECT id FROM notifications WHERE destination = $1 AND state = 'waiting' AND due_at <= now() AND id <> ALL ($2)
		ORDER BY `+order+` LIMIT $3)) ORDER BY n.id`,
		l.Destination, postgres.Array(slices.Collect(maps.Keys(l.inFlight))), room)
	if err != nil {
		return false, err
	}
	for _, n := range due {
		l.inFlight[n.ID] = true
		go func() {
			// A request that we cut short says nothing about the destination.
			if attempt, retryAfter := l.attempt(ctx, to, n); attempt.Status != 0 || ctx.Err() == nil {
				l.results <- judge(n, attempt, retryAfter)
			}
		}()
	}
	return !down, nil
}

func judge(n Notification, attempt Attempt, retryAfter time.Duration) result {
	judged := result{ID: n.ID, Attempt: attempt, State: Waiting}
	switch {
	case attempt.Problem == "":
		judged.State = Sent
	case n.Tries >= len(backOff):
		judged.State = Failed
	default:
		// Up to a tenth more, so that what failed together does not return together.
		wait := max(backOff[n.Tries], retryAfter)
		judged.WaitSeconds = (wait + rand.N(wait/10)).Seconds() //nolint:gosec // Jitter needs no secrecy.
	}
	return judged
}

// finished adds the results that are ready, so that they share one commit.
func (l *lane) finished(results ...result) []result {
	for len(l.results) > 0 {
		results = append(results, <-l.results)
	}
	return results
}

func (l *lane) record(ctx context.Context, results []result) error {
	if len(results) == 0 {
		return nil
	}
	var (
		anySent  bool
		failures int
		problem  string
		ids      []outbox.NotificationID
	)
	for _, each := range results {
		delete(l.inFlight, each.ID)
		ids = append(ids, each.ID)
		if problem = each.Attempt.Problem; problem == "" {
			anySent, failures = true, 0
		} else {
			failures++
		}
	}
	// The count makes the notifications' locks come before the destination's, as they do in a resend.
	// A reply may quote a text that was erased while it was on its way.
	_, err := l.db.ExecContext(ctx, `
		WITH recorded AS (
			UPDATE notifications n SET
				state = CASE WHEN n.state = 'sent' THEN n.state ELSE r.state END,
				due_at = now() + make_interval(secs => r.wait_seconds), tries = tries + 1,
				attempts = CASE WHEN jsonb_array_length(attempts) < $4 THEN attempts ELSE attempts - 0 END ||
					CASE WHEN NOT has_text AND data ->> 'text_erased' = 'true' THEN r.attempt - 'reply' ELSE r.attempt END
			FROM json_to_recordset($2) AS r (id text, attempt jsonb, state text, wait_seconds float8)
			WHERE n.id = r.id AND n.id = ANY ($3) RETURNING 1
		)
		UPDATE destinations SET
			failures = CASE WHEN $5 THEN 0 ELSE failures END + $6, last_problem = $7,
			failing_since = CASE WHEN $6 = 0 THEN NULL WHEN $5 THEN now() ELSE coalesce(failing_since, now()) END,
			last_sent_at = CASE WHEN $5 THEN now() ELSE last_sent_at END
		WHERE id = $1 AND (SELECT count(*) FROM recorded) > 0`,
		l.Destination, postgres.Rows(results), postgres.Array(ids), keptAttempts, anySent, failures, problem)
	return err
}

func (l *lane) release(ctx context.Context) error {
	_, err := l.db.ExecContext(ctx, `
		UPDATE destinations SET lease = NULL, free_at = now() + CASE WHEN failures < $3 THEN interval '0'
			ELSE least(greatest((now() - failing_since) / 4, make_interval(secs => $4)), make_interval(secs => $5)) END
		WHERE id = $1 AND lease = $2`, l.Destination, l.Lease, downAfter, shortestRest.Seconds(), longestRest.Seconds())
	return err
}
