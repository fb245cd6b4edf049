// Package bulkreplay replays every delivery that matches a filter. Preview shows the money that would move, and Start moves it.
package bulkreplay

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// PreviewLifetime is how long a preview may be acted on. Rates and secrets change, and it would mislead.
	PreviewLifetime = time.Hour
	// This keeps fixing the selection, which is one statement, to seconds.
	maxSelected = 1_000_000
)

// ID names a bulk replay.
type ID = ident.ID[kind]

type kind struct{}

func (kind) Prefix() string { return "rpl_" }

// Data is what a bulk replay keeps besides its progress. Its tags are a stored format.
type Data struct {
	Filter journal.DeliveryFilter `json:"filter"`
	// A delivery can hold many events, so their results are summed here and not kept by item.
	Preview Tally `json:"preview"`
	Report  Tally `json:"report"`
}

type action = bulk.Action[ID, Data]

// Replay is one bulk replay.
type Replay struct{ action }

// Replays decide each delivery again when they run, so a result may differ from its preview.
var Replays = bulk.Kind[ID, Data, ident.Delivery]{
	Name: "replay", StepItems: 50, Together: journal.MayShareRequest, AfterStage: afterStage,
	MaxItems: maxSelected,
	TooMany:  fault.Invalid("", "the filter matches more than the limit of 1,000,000 deliveries; narrow it by source, outcome or time"),
	Lifetime: PreviewLifetime,
	Stale:    fault.Conflict("the preview is more than an hour old; make a new one"),
	Again:    fault.Conflict("this replay has been started already"),
	Empty:    fault.Conflict("no delivery matches the filter"),
}

// Filter is what was asked for. The selection is what matched it at CreatedAt.
func (r Replay) Filter() journal.DeliveryFilter { return r.Data.V.Filter }

// CheckStart returns the fault that Start would return, or nil.
func (r Replay) CheckStart() error { return Replays.Obstacle(r.action) }

// Get returns one bulk replay.
func Get(ctx context.Context, q postgres.Querier, id ID) (Replay, error) {
	found, err := Replays.Get(ctx, q, id)
	return Replay{found}, err
}

// List returns a page of bulk replays, newest first.
func List(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Replay], error) {
	return bulk.List(ctx, q, Replays, page, func(row Replay) ID { return row.ID })
}

// StartedSince reports whether a replay of that source, and that outcome or all, was previewed after a time, and is running or done.
func StartedSince(ctx context.Context, q postgres.Querier, filter journal.DeliveryFilter, since time.Time) (bool, error) {
	return postgres.Get[bool](ctx, q, `
		SELECT EXISTS (SELECT FROM bulk_actions WHERE id >= $1 AND kind = $2 AND state IN ('running', 'finished')
			AND data -> 'filter' ->> 'source' = $3 AND data -> 'filter' ->> 'outcome' IN ($4, '') AND coalesce(data -> 'filter' ->> 'event', '') = '')`, ident.Floor[ID](since), Replays.Name, filter.Source, filter.Outcome)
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
	var where postgres.Where
	matched, err := filter.NewestIDs(ctx, db, &where, maxSelected+1)
	if err != nil {
		return Replay{}, err
	}
	oldestFirst := `SELECT row_number() OVER (ORDER BY id), to_json(id), NULL, '' FROM (` + matched + `) matched`
	id := ident.New[ID]()
	err = postgres.InTx(ctx, db, "selecting deliveries to replay", func(tx *postgres.Tx) error {
		_, err := Replays.Begin(ctx, tx, id, actor, Data{Filter: filter}, bulk.Selection{SQL: oldestFirst, Args: where.Args})
		return err
	})
	if err != nil {
		return Replay{}, err
	}
	found, err := Replays.Await(ctx, db, id, bulk.Moment)
	return Replay{found}, err
}

// Start replays a previewed selection. Of any number of calls, one succeeds.
func Start(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, reason string) (Replay, error) {
	err := Replays.Confirm(ctx, db, actor, id, reason, func(a *action) (audit.Action, string) {
		return "replay.start", a.Reason + " (" + Replay{*a}.Forecast() + ")"
	})
	if err != nil {
		return Replay{}, err
	}
	return Get(ctx, db, id)
}

// Cancel drops a preview, or stops a replay after the step under way. What was replayed is not undone.
func Cancel(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID) (Replay, error) {
	if err := Replays.Cancel(ctx, db, actor, id, "replay.cancel"); err != nil {
		return Replay{}, err
	}
	return Get(ctx, db, id)
}
