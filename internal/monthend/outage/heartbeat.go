package outage

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// Shortest is the shortest silence that counts as an outage. It is Twilio's longest time-out for a webhook.
	Shortest = 15 * time.Second
	// Gaps this close are merged, since one reconciliation covers them.
	joinWithin = time.Minute
)

// span is a stretch of this process's monotonic time, or zero.
type span struct{ first, last time.Time }

// reachTables finds no row, but asks every shard of the tables that webhooks go to. So on Citus a lost worker stops the heartbeat.
const reachTables = `
	SELECT (SELECT count(*) FROM requests WHERE id < $1), (SELECT count(*) FROM events WHERE id < $1),
		(SELECT count(*) FROM messages WHERE id < $1), (SELECT count(*) FROM threads WHERE id < $1)`

const leastID = "00000000-0000-0000-0000-000000000000"

// Beat notes that a server can write now, and records the silence before it if that was long.
func Beat(ctx context.Context, db *sqlx.DB) error {
	_, err := beat(ctx, db, span{})
	return err
}

// beat also records the span in which this server refused webhooks.
func beat(ctx context.Context, db *sqlx.DB, refused span) (now clock.Reading, err error) {
	err = postgres.InTx(ctx, db, "writing the heartbeat", func(tx *postgres.Tx) error {
		if _, err := tx.ExecContext(ctx, reachTables, leastID); err != nil {
			return err
		}
		// The row's lock lets only the first of several returning servers see the silence.
		last, err := postgres.Select[time.Time](ctx, tx, `SELECT beat_at FROM heartbeat FOR UPDATE`)
		if err != nil {
			return err
		}
		if now, err = clock.Read(ctx, tx); err != nil {
			return err
		}
		if len(last) > 0 && now.Time.Sub(last[0]) > Shortest {
			err = record(ctx, tx, last[0], now.Time)
		}
		if err == nil && refused != (span{}) {
			err = record(ctx, tx, now.Time.Add(-time.Since(refused.first)), now.Time.Add(-time.Since(refused.last)))
		}
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO heartbeat (beat_at) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET beat_at = $1`, now.Time)
		}
		return err
	})
	return now, err
}

func record(ctx context.Context, tx *postgres.Tx, from, to time.Time) error {
	_, err := tx.ExecContext(ctx, `
		WITH widened AS (
			UPDATE outages SET started_at = least(started_at, $2), ended_at = greatest(ended_at, $3)
			WHERE NOT dismissed AND NOT checked AND started_at - make_interval(secs => $4) <= $3 AND ended_at + make_interval(secs => $4) >= $2 RETURNING id
		)
		INSERT INTO outages (id, started_at, ended_at) SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM widened)`,
		ident.New[ID](), from.Truncate(time.Second), to.Truncate(time.Second).Add(time.Second), joinWithin.Seconds())
	return err
}
