// Package bulk replays a whole filter of deliveries: first as a preview in money,
// and then for real. Both run in the background, in steps whose progress is stored.
package bulk

import (
	"context"
	"database/sql"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/audit"
	"github.com/hookledger/hookledger/internal/event"
	"github.com/hookledger/hookledger/internal/fault"
	"github.com/hookledger/hookledger/internal/ident"
	"github.com/hookledger/hookledger/internal/journal"
	"github.com/hookledger/hookledger/internal/plain"
	"github.com/hookledger/hookledger/internal/postgres"
	"github.com/hookledger/hookledger/internal/query"
)

const (
	// MaxSelected keeps fixing the selection, which is one statement, to seconds.
	MaxSelected = 1_000_000
	// PreviewLifetime is how long a preview may be acted on. Rates and secrets change, and it would mislead.
	PreviewLifetime = time.Hour
	// Most previews are done this soon, and their asker need not ask again.
	previewPatience = 2 * time.Second
)

// ID names a bulk replay.
type ID = ident.ID[kind]

type kind struct{}

func (kind) Prefix() string { return "rpl_" }

// State is where a bulk replay stands.
type State string

// The states.
const (
	Previewing State = "previewing"
	Ready      State = "ready"
	Running    State = "running"
	// Cancelling lasts until the step under way has been counted.
	Cancelling State = "cancelling"
	Cancelled  State = "cancelled"
	Finished   State = "finished"
)

// Working reports whether a job is moving the replay on.
func (s State) Working() bool { return s == Previewing || s == Running || s == Cancelling }

// Replay is one bulk replay.
type Replay struct {
	ID    ID    `db:"id"`
	State State `db:"state"`

	Source  ident.Source  `db:"source"`
	Outcome event.Outcome `db:"outcome"`
	Origin  event.Origin  `db:"origin"`
	Event   ident.Event   `db:"event"`
	From    sql.NullTime  `db:"from_time"`
	To      sql.NullTime  `db:"to_time"`

	// Selected is nil until the selection is fixed.
	Selected *int `db:"selected"`
	// Done is how many deliveries have been previewed or, once it has started, replayed.
	Done        int                  `db:"done"`
	Preview     postgres.JSON[Tally] `db:"preview"`
	Report      postgres.JSON[Tally] `db:"report"`
	StepBegunAt *time.Time           `db:"step_begun_at"`
	// Problem says why it ended or is waiting, where nobody asked it to.
	Problem string `db:"problem"`
	// Actor started it or, until someone has, asked for the preview.
	Actor       audit.Actor `db:"actor"`
	Reason      string      `db:"reason"`
	CreatedAt   time.Time   `db:"created_at"`
	PreviewedAt *time.Time  `db:"previewed_at"`
	StartedAt   *time.Time  `db:"started_at"`
	EndedAt     *time.Time  `db:"ended_at"`
}

// Filter is what was asked for. The selection is what matched it at CreatedAt.
func (r Replay) Filter() journal.DeliveryFilter {
	return journal.DeliveryFilter{
		Source: r.Source, Outcome: r.Outcome, Origin: r.Origin, Event: r.Event,
		Window: query.Window{From: r.From.Time, To: r.To.Time},
	}
}

// Total is the size of the selection, or 0 until that is fixed.
func (r Replay) Total() int {
	if r.Selected == nil {
		return 0
	}
	return *r.Selected
}

// CheckStart returns the fault that stands in the way of Start, if one does.
func (r Replay) CheckStart() error {
	switch {
	case r.StartedAt != nil:
		return fault.Conflict("this replay has been started already")
	case r.State == Previewing:
		return fault.Conflict("the preview is not finished yet")
	case r.State != Ready:
		return fault.Conflict("this replay was cancelled")
	case r.Total() == 0:
		return fault.Conflict("no delivery matches the filter")
	case time.Since(*r.PreviewedAt) > PreviewLifetime:
		return fault.Conflict("the preview is more than an hour old; make a new one")
	}
	return nil
}

// Get returns one bulk replay.
func Get(ctx context.Context, q postgres.Querier, id ID) (Replay, error) {
	return postgres.Find[Replay](ctx, q, "bulk replay", `SELECT * FROM bulk_replays WHERE id = $1`, id)
}

// List returns a page of bulk replays, newest first.
func List(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Replay], error) {
	return query.Newest(ctx, q, `SELECT * FROM bulk_replays`, &postgres.Where{}, "id", page, func(row Replay) ID { return row.ID })
}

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
	reason, err := plain.Note("reason", reason)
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
