// Package outage records the gaps in which webhooks could not be stored, so that finance can reconcile them.
//
// Every server writes a heartbeat (watcher.go). A long silence, a refused webhook or a restored
// backup makes a Gap. It stays open until each source is reconciled over it, or it is dismissed.
package outage

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// ID names a gap.
type ID = ident.ID[kind]

type kind struct{}

func (kind) Prefix() string { return "gap_" }

// Gap is a time in which webhooks may have been lost.
type Gap struct {
	ID        ID        `db:"id"`
	StartedAt time.Time `db:"started_at"`
	EndedAt   time.Time `db:"ended_at"`
	Dismissed bool      `db:"dismissed"`
	// Restored is set if the database was restored from a backup. The gap starts at that backup.
	Restored bool `db:"restored"`
	Checked  bool `db:"checked"`
	// Sources has one source of each namespace that is yet to be reconciled.
	Sources postgres.JSON[[]ident.Source] `db:"sources"`
}

// A log dates a message by its sending, and its status may be reported a while later.
const lead = time.Hour

// Window is the span of a provider's log to reconcile.
func (g Gap) Window() query.Window {
	return query.Window{From: g.StartedAt.Add(-lead).Truncate(time.Minute), To: g.EndedAt.Truncate(time.Minute).Add(time.Minute)}
}

// Conditions on "outages o" and "sources s". A gap's end is rounded up to the second.
const (
	existed    = `s.created_at < o.ended_at - interval '1 second'`
	reconciled = readback.Covered + ` @> tstzrange(o.started_at, o.ended_at)`
)

const selectGaps = `
	SELECT o.id, o.started_at, o.ended_at, o.dismissed, o.restored, o.checked, to_json(ARRAY(
		SELECT min(name) FROM sources s WHERE NOT o.dismissed AND ` + existed + ` AND NOT ` + reconciled + ` GROUP BY namespace ORDER BY 1)) AS sources
	FROM outages o `

// Open lists the gaps that are neither dismissed nor reconciled, newest first. A gap is reconciled once
// each namespace has been compared over it, by a file or by read-back, with nothing lost left to post.
func Open(ctx context.Context, q postgres.Querier) ([]Gap, error) {
	gaps, err := postgres.Select[Gap](ctx, q, selectGaps+`WHERE NOT o.dismissed ORDER BY o.started_at DESC`)
	return slices.DeleteFunc(gaps, func(gap Gap) bool { return len(gap.Sources.V) == 0 }), err
}

// List returns a page of every gap, newest first.
func List(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Gap], error) {
	return query.Newest(ctx, q, selectGaps, &postgres.Where{}, "o.id", page, func(gap Gap) ID { return gap.ID })
}

// Dismiss takes a gap off the overview without a reconciliation. A restore is still to be checked.
func Dismiss(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, reason string) error {
	return change(ctx, db, id, reason, func(tx *postgres.Tx, gap Gap, reason string) error {
		if gap.Dismissed {
			return nil
		}
		if _, err := tx.ExecContext(ctx, `UPDATE outages SET dismissed = true WHERE id = $1`, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "outage.dismiss", id.String(), reason)
	})
}

// change gives work the locked gap and the checked reason.
func change(ctx context.Context, db *sqlx.DB, id ID, reason string, work func(tx *postgres.Tx, gap Gap, reason string) error) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, db, "changing outage "+id.String(), func(tx *postgres.Tx) error {
		gap, err := postgres.Find[Gap](ctx, tx, "outage", selectGaps+`WHERE o.id = $1 FOR UPDATE OF o`, id)
		if err != nil {
			return err
		}
		return work(tx, gap, reason)
	})
}
