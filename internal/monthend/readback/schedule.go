package readback

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/jobs"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	queue = "readback"
	// A pass starts this often, and leaves out the last minutes, whose webhooks may still come.
	interval, grace = 3 * time.Minute, 2 * time.Minute
	// The first pass reaches this far back at most. Older traffic is for a file to reconcile.
	firstReach = 31 * 24 * time.Hour
	// A pass that a person asks for reads the last day again.
	askedReach = 24 * time.Hour
	// Longer than a job may run, so a source has one at a time unless that has died.
	lease = 35 * time.Second
	// After a turn the job ends and the next is queued, so that it never meets its time-out.
	turn = 5 * time.Second
	// However long the provider asks us to wait.
	longestWait = time.Hour
	// With doubling waits, so many 429s in a row take about a quarter of an hour.
	throttlesBeforeAlarm = 10
)

// AddWorker lets the runner read back every source that has an API key.
func AddWorker(runner *jobs.Runner, box *secret.Box, in *intake.Intake) {
	runner.Poll(time.Second, "starting read-backs", func(ctx context.Context) error { return startDue(ctx, runner.DB) })
	runner.Config.Queues[queue] = river.QueueConfig{MaxWorkers: 2}
	river.AddWorker(runner.Config.Workers, &worker{db: runner.DB, box: box, in: in})
}

// syncKeys gives each API key a row in readbacks. A new key is tried at once, and one of another account starts from the beginning.
func syncKeys(ctx context.Context, tx *postgres.Tx) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM readbacks b USING readback_keys k WHERE k.source = b.source AND k.account <> b.account`); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO readbacks (source, account, key_saved_at, since, through)
		SELECT source, account, saved_at, since, since
		FROM readback_keys k JOIN sources s ON name = source,
			date_trunc('second', greatest(s.created_at - make_interval(secs => $1), now() - make_interval(secs => $2))) since
		WHERE NOT EXISTS (SELECT FROM readbacks WHERE source = k.source AND key_saved_at = k.saved_at) ORDER BY source
		ON CONFLICT (source) DO UPDATE SET key_saved_at = excluded.key_saved_at, next_at = now(), not_before = now(), failures = 0, problem = '', alarming = false`,
		askedReach.Seconds(), firstReach.Seconds())
	return err
}

// startDue queues a job for each source whose time has come, and begins a pass unless one is under way.
func startDue(ctx context.Context, db *sqlx.DB) error {
	due, err := postgres.Get[bool](ctx, db, `
		SELECT EXISTS (SELECT FROM readback_keys k LEFT JOIN readbacks b USING (source) WHERE key_saved_at IS DISTINCT FROM saved_at OR next_at <= now() OR `+aheadOfClock+`)`,
		furthestWaits...)
	if err != nil || !due {
		return err
	}
	return postgres.InTx(ctx, db, "starting read-backs", func(tx *postgres.Tx) error {
		if err := syncKeys(ctx, tx); err != nil {
			return err
		}
		if err := rewindToClock(ctx, tx); err != nil {
			return err
		}
		started, err := postgres.Select[jobArgs](ctx, tx, `
			WITH due AS (
				SELECT source, through, greatest(through, date_trunc('second', now() - make_interval(secs => $1))) AS ends,
					NOT EXISTS (SELECT FROM readback_windows WHERE source = b.source AND reads = 0 AND NOT asked) AND (NOT reading OR read_at IS NULL AND through = since) AS begins
				FROM readbacks b WHERE next_at <= now() FOR UPDATE SKIP LOCKED
			), opened AS (
				INSERT INTO readback_windows (source, starts, ends) SELECT source, through, ends FROM due WHERE begins
			)
			UPDATE readbacks b SET reading = true, through = CASE WHEN begins THEN ends ELSE b.through END, next_at = now() + make_interval(secs => $2)
			FROM due WHERE due.source = b.source RETURNING b.source, b.key_saved_at`, grace.Seconds(), lease.Seconds())
		for i := 0; i < len(started) && err == nil; i++ {
			// The state, not River, says when to try again.
			err = jobs.Insert(ctx, tx, river.InsertManyParams{Args: started[i], InsertOpts: &river.InsertOpts{Queue: queue, MaxAttempts: 1}})
		}
		return err
	})
}

// RunNow reads the last day again, up to this moment, as soon as the provider allows. It returns when that has ended or failed, or patience runs out.
func RunNow(ctx context.Context, db *sqlx.DB, actor audit.Actor, name ident.Source, patience time.Duration) error {
	err := postgres.InTx(ctx, db, "asking for a read-back of source "+name.String(), func(tx *postgres.Tx) error {
		from, err := source.Get(ctx, tx, name)
		if err == nil {
			err = syncKeys(ctx, tx)
		}
		if err != nil {
			return err
		}
		// A minute ahead allows for the provider's clock.
		asked, err := postgres.Affected(ctx, tx, `
			WITH asked AS (
				UPDATE readbacks SET reading = true, asked = true, next_at = greatest(now(), not_before), problem = CASE WHEN not_before > now() THEN problem ELSE '' END
				WHERE source = $1 RETURNING source
			), replaced AS (DELETE FROM readback_windows WHERE source IN (SELECT source FROM asked) AND asked)
			INSERT INTO readback_windows (source, starts, ends, asked)
			SELECT source, now() - make_interval(secs => $2), now() + interval '1 minute', true FROM asked`, name, askedReach.Seconds())
		switch {
		case err != nil:
			return err
		case asked == 0:
			return fault.Conflict("the source %s has no API key to read back with", name)
		case from.Paused:
			return fault.Conflict("the source %s is paused, and is read back once it resumes", name)
		}
		return audit.Record(ctx, tx, actor, "source.readback", name.String(), "")
	})
	for deadline, working := time.Now().Add(patience), true; err == nil && working && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
		working, err = postgres.Get[bool](ctx, db, `SELECT EXISTS (SELECT FROM readbacks WHERE source = $1 AND asked AND problem = '')`, name)
	}
	return err
}
