package readback

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// aheadOfClock is true of "readbacks b" where it has a time further off than we would ever set: the database's clock has gone back since.
// Its parameters are furthestWaits.
const aheadOfClock = `(b.through > now() OR b.next_at > now() + make_interval(secs => $1)
	OR EXISTS (SELECT FROM readback_windows WHERE source = b.source AND due_at > now() + make_interval(secs => $2)))`

var furthestWaits = []any{(longestWait + time.Minute).Seconds(), (rereads[len(rereads)-1] + time.Minute).Seconds()}

// rewindToClock runs after the clock went back. It forgets the windows that now lie in the future, and has the last day read again.
func rewindToClock(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `
		WITH ahead AS (
			SELECT source FROM readbacks b WHERE `+aheadOfClock+` FOR UPDATE SKIP LOCKED
		), dropped AS (
			DELETE FROM readback_windows WHERE source IN (TABLE ahead) AND ends > now() RETURNING source, starts
		), hastened AS (
			UPDATE readback_windows SET due_at = least(due_at, now()) WHERE source IN (TABLE ahead) AND ends <= now()
		), restart AS (
			SELECT source, date_trunc('second', least(now() - make_interval(secs => $3), (SELECT min(starts) FROM dropped WHERE source = ahead.source))) AS at FROM ahead
		)
		UPDATE readbacks b SET through = least(through, at), since = least(since, at), reading = false, next_at = now(), not_before = now()
		FROM restart WHERE restart.source = b.source`, append(furthestWaits, askedReach.Seconds())...)
	return err
}
