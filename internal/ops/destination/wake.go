package destination

import (
	"context"

	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// wakeScope says which of a destination's waiting notifications are to be made due.
// It stays on the destination until they all are, so a crash only delays it.
type wakeScope string

const (
	wakeNone wakeScope = ""
	// wakeRetries follows a success. It cuts each wait short only once, so that a
	// notification which the receiver will never take is not sent after every other.
	wakeRetries wakeScope = "retries"
	// wakeAll follows a user's action, or a step back of the clock.
	wakeAll wakeScope = "all"
)

// wake gives back the try whose wait it cuts short, so that nothing is given up on the sooner.
func (l *lane) wake(ctx context.Context, scope wakeScope) error {
	var wokenTry, only string
	switch scope {
	case wakeNone:
		return nil
	case wakeRetries:
		wokenTry, only = "tries", "AND tries > woken_try"
	case wakeAll:
		wokenTry = "0"
	}
	for woken := upkeepBatch; woken == upkeepBatch; {
		var err error
		woken, err = postgres.Affected(ctx, l.db, `
			UPDATE notifications SET due_at = now(), tries = greatest(tries - 1, 0), woken_try = `+wokenTry+` WHERE id = ANY (ARRAY(
				SELECT id FROM notifications WHERE destination = $1 AND state = 'waiting' AND due_at > now() `+only+`
				ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))`, l.Destination, upkeepBatch)
		if err != nil {
			return err
		}
	}
	_, err := l.db.ExecContext(ctx, `UPDATE destinations SET wake = '' WHERE id = $1 AND lease = $2 AND wake = $3`, l.Destination, l.Lease, scope)
	return err
}

// Another transaction's now() can be this much later than ours with no step of the clock.
const clockSlackSeconds = 2

// followClock frees the destinations with a time further off than we would ever set. The database's clock has gone back since.
func (s *sender) followClock(ctx context.Context) error {
	longestWaits := make(pq.Float64Array, len(backOff))
	for i, wait := range backOff {
		longestWaits[i] = (wait + wait/jitterDivisor).Seconds()
	}
	_, err := s.db.ExecContext(ctx, `
		UPDATE destinations SET wake = 'all', free_at = least(free_at, now() + make_interval(secs => $5)),
			paused_until = CASE WHEN paused_until <= now() + make_interval(secs => $1::float8 + $3) THEN paused_until END
		WHERE id = ANY (ARRAY(
			SELECT id FROM destinations d WHERE NOT disabled AND (
				free_at > now() + make_interval(secs => $1::float8 + $2) OR paused_until > now() + make_interval(secs => $1::float8 + $3)
				OR wake <> 'all' AND (
					SELECT due_at > now() + make_interval(secs => $1::float8 + coalesce(($4::float8[])[tries], 0))
					FROM notifications WHERE destination = d.id AND state = 'waiting' ORDER BY due_at DESC LIMIT 1))
			FOR NO KEY UPDATE SKIP LOCKED))`,
		clockSlackSeconds, longestRest.Seconds(), maxRetryAfter.Seconds(), longestWaits, leaseFor.Seconds())
	return err
}
