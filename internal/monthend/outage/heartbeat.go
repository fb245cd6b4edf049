// Package outage notices the times in which no server could write, and so no webhook could be taken.
package outage

import (
	"context"
	"log/slog"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	beatEvery = 2 * time.Second
	// Shortest is the least silence that counts: Twilio gives a webhook up after this long at most.
	Shortest = 15 * time.Second
)

// Pool is the heartbeat's own connection, so that a busy console is not taken for an outage.
var Pool = postgres.Pool{Name: "heartbeat", Connections: 1, Patience: 10 * time.Second}

// Watch beats until ctx ends. Every server runs it, so only the silence of all of them is an outage.
func Watch(ctx context.Context, db *sqlx.DB, log *slog.Logger) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for failing := false; ; {
		err := Beat(ctx, db)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("the heartbeat cannot be written", "error", err)
		}
		failing = err != nil
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Beat notes that a server can write now, and records the silence before it if that was long.
func Beat(ctx context.Context, q postgres.Querier) error {
	// The row's lock lets only the first of several returning servers see the silence.
	_, err := q.ExecContext(ctx, `
		WITH last AS (
			SELECT beat_at FROM heartbeat FOR UPDATE
		), silence AS (
			INSERT INTO outages (id, started_at, ended_at)
			SELECT $1, date_trunc('second', beat_at), date_trunc('second', clock_timestamp()) + interval '1 second'
			FROM last WHERE clock_timestamp() - beat_at > make_interval(secs => $2)
		)
		INSERT INTO heartbeat (beat_at) SELECT greatest(clock_timestamp(), (SELECT beat_at FROM last))
		ON CONFLICT (only_row) DO UPDATE SET beat_at = excluded.beat_at`, ident.New[ID](), Shortest.Seconds())
	return err
}
