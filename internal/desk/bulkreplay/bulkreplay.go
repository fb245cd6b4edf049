// Package bulkreplay replays a whole filter of deliveries: first as a preview in money,
// and then for real. Both run in the background, in steps whose progress is stored.
package bulkreplay

import (
	"context"
	"database/sql"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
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
