package outage

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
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
	// Sources has one source of each namespace that is yet to be reconciled.
	Sources postgres.JSON[[]ident.Source] `db:"sources"`
}

// A log dates a message by its sending, and its status may be reported a while later.
const lead = time.Hour

// Window is the span of a provider's log to reconcile.
func (g Gap) Window() query.Window {
	return query.Window{From: g.StartedAt.Add(-lead).Truncate(time.Minute), To: g.EndedAt.Truncate(time.Minute).Add(time.Minute)}
}

// Open lists the gaps that are neither dismissed nor reconciled, newest first. A gap is reconciled once
// each namespace of messages has been compared over it, by a file or by read-back, with nothing lost left to post.
func Open(ctx context.Context, q postgres.Querier) ([]Gap, error) {
	carriers := []provider.Name{custom.Name}
	for _, format := range catalog.All() {
		if traits := format.Traits(); traits.Messages {
			carriers = append(carriers, traits.Name)
		}
	}
	return postgres.Select[Gap](ctx, q, `
		SELECT o.id, o.started_at, o.ended_at, json_agg(pending.name ORDER BY pending.name) AS sources
		FROM outages o, LATERAL (
			SELECT min(name) AS name FROM sources s
			WHERE provider = ANY ($1) AND created_at < o.ended_at - interval '1 second' 
				AND NOT `+readback.Covered+` @> tstzrange(o.started_at, o.ended_at)
			GROUP BY namespace) pending
		WHERE NOT o.dismissed GROUP BY o.id ORDER BY o.started_at DESC`, postgres.Array(carriers))
}

// Dismiss takes a gap off the overview without a reconciliation.
func Dismiss(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, db, "dismissing outage "+id.String(), func(tx *postgres.Tx) error {
		dismissed, err := postgres.Find[bool](ctx, tx, "outage", `SELECT dismissed FROM outages WHERE id = $1 FOR UPDATE`, id)
		if err != nil || dismissed {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE outages SET dismissed = true WHERE id = $1`, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "outage.dismiss", id.String(), reason)
	})
}
