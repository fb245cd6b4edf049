package bulkreplay

import (
	"context"
	"database/sql"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Preview selects the deliveries that match now, and works out what replaying them
// would do. A large selection is still Previewing when this returns.
func Preview(ctx context.Context, db *sqlx.DB, actor audit.Actor, filter journal.DeliveryFilter) (Replay, error) {
	if filter.Origin == event.OriginSmoke {
		return Replay{}, fault.Invalid("origin", "cannot be smoke: a smoke test's traffic is not replayed in bulk")
	}
	// A filter that the list refuses, such as one with a mistyped source, is refused here too.
	if _, err := journal.ListDeliveries(ctx, db, filter, query.First(1)); err != nil {
		return Replay{}, err
	}
	id := ident.New[ID]()
	optional := func(at time.Time) sql.NullTime { return sql.NullTime{Time: at, Valid: !at.IsZero()} }
	err := postgres.InTx(ctx, db, func(tx *postgres.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO bulk_replays (id, state, source, outcome, origin, event, from_time, to_time, actor, created_at)
			VALUES ($1, 'previewing', $2, $3, $4, $5, $6, $7, $8, $9)`,
			id, filter.Source, filter.Outcome, filter.Origin, filter.Event, optional(filter.Window.From), optional(filter.Window.To), actor, time.Now())
		if err != nil {
			return err
		}
		return enqueue(ctx, tx, id)
	})
	if err != nil {
		return Replay{}, err
	}
	for deadline := time.Now().Add(previewPatience); ; time.Sleep(previewPatience / 20) {
		if replay, err := Get(ctx, db, id); err != nil || replay.State != Previewing || time.Now().After(deadline) {
			return replay, err
		}
	}
}

// Start replays a previewed selection. Of any number of calls, one succeeds.
func Start(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, reason string) (Replay, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return Replay{}, err
	}
	return change(ctx, db, id, func(tx *postgres.Tx, replay Replay) error {
		if err := replay.CheckStart(); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx,
			`UPDATE bulk_replays SET state = 'running', done = 0, actor = $2, reason = $3, started_at = now() WHERE id = $1`, id, actor, reason)
		if err != nil {
			return err
		}
		if err := audit.Record(ctx, tx, actor, "replay.start", id.String(), reason+" ("+replay.Forecast()+")"); err != nil {
			return err
		}
		return enqueue(ctx, tx, id)
	})
}

// Cancel drops a preview, or stops a replay after the step under way. What was replayed stands.
func Cancel(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID) (Replay, error) {
	return change(ctx, db, id, func(tx *postgres.Tx, replay Replay) error {
		switch replay.State {
		case Previewing, Ready:
			return end(ctx, tx, id, Cancelled, "")
		case Running:
			if _, err := tx.ExecContext(ctx, `UPDATE bulk_replays SET state = 'cancelling' WHERE id = $1`, id); err != nil {
				return err
			}
			return audit.Record(ctx, tx, actor, "replay.cancel", id.String(), "")
		default:
			return fault.Conflict("this replay is %s already", replay.State)
		}
	})
}

// Prune removes the previews that nobody started within a day.
func Prune(ctx context.Context, q postgres.Querier) error {
	_, err := q.ExecContext(ctx, `DELETE FROM bulk_replays WHERE started_at IS NULL AND created_at < now() - interval '1 day'`)
	return err
}

// change runs work with the replay locked, and returns the replay as that leaves it.
func change(ctx context.Context, db *sqlx.DB, id ID, work func(*postgres.Tx, Replay) error) (Replay, error) {
	var replay Replay
	err := postgres.InTx(ctx, db, func(tx *postgres.Tx) (err error) {
		if replay, err = postgres.Find[Replay](ctx, tx, "bulk replay", `SELECT * FROM bulk_replays WHERE id = $1 FOR UPDATE`, id); err != nil {
			return err
		}
		if err := work(tx, replay); err != nil {
			return err
		}
		replay, err = Get(ctx, tx, id)
		return err
	})
	return replay, err
}

func end(ctx context.Context, tx *postgres.Tx, id ID, state State, problem string) error {
	_, err := tx.ExecContext(ctx, `
		WITH steps AS (DELETE FROM bulk_replay_steps WHERE replay = $1), keys AS (DELETE FROM bulk_replay_keys WHERE replay = $1)
		UPDATE bulk_replays SET state = $2, problem = $3, ended_at = now() WHERE id = $1`, id, state, problem)
	return err
}
