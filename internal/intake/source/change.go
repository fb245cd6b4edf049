package source

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Update changes a source's options. Its namespace never changes: keys live under it.
func Update(ctx context.Context, db *sqlx.DB, box *secret.Box, actor audit.Actor, name ident.Source, options Options) (Source, error) {
	var updated Source
	err := postgres.InTx(ctx, db, "updating source "+name.String(), func(tx *postgres.Tx) error {
		current, err := revise(ctx, tx, name)
		if err == nil && options.APIKey != nil {
			err = saveAPIKey(ctx, tx, box, actor, current, *options.APIKey)
		}
		if err != nil {
			return err
		}
		if updated, err = options.mapped(current); err != nil {
			return err
		}
		remapped := updated
		if updated, err = options.applyTo(updated); err != nil || updated == current {
			return err
		}
		otherOptions := updated != remapped
		updated, err = postgres.Get[Source](ctx, tx, `
			UPDATE sources SET window_seconds = $2, pricing = $3, livemode = $4, mapping = $5, settings_changed_at = now()
			WHERE name = $1 RETURNING `+postgres.Columns[Source](), name, updated.WindowSeconds, updated.Pricing, updated.Livemode, updated.Mapping)
		if err == nil && updated.Mapping != current.Mapping {
			err = saveRevision(ctx, tx, actor, current.Mapping, updated)
		}
		if err != nil || !otherOptions {
			return err
		}
		return audit.Record(ctx, tx, actor, "source.update", name.String(), updated.describe())
	})
	return updated, err
}

// Pause makes a source hold its new events instead of applying them.
func Pause(ctx context.Context, db *sqlx.DB, actor audit.Actor, name ident.Source, reason string) error {
	return postgres.InTx(ctx, db, "pausing source "+name.String(), func(tx *postgres.Tx) error { return SetPaused(ctx, tx, actor, name, true, reason) })
}

// Resume ends a pause, unless CheckResume objects. The worker then releases what was held.
func Resume(ctx context.Context, db *sqlx.DB, actor audit.Actor, name ident.Source, reason string) error {
	return postgres.InTx(ctx, db, "resuming source "+name.String(), func(tx *postgres.Tx) error {
		if err := SetPaused(ctx, tx, actor, name, false, reason); err != nil {
			return err
		}
		// The source is locked by now, so an incident that this misses will pause it again.
		return CheckResume(ctx, tx, name)
	})
}

// CheckResume returns a fault.Conflict while the source has an open incident.
func CheckResume(ctx context.Context, q postgres.Querier, name ident.Source) error {
	open, err := postgres.Select[string](ctx, q, `SELECT id FROM incident_states WHERE source = $1 AND state = 'open' ORDER BY id DESC LIMIT 1`, name)
	if err != nil || len(open) == 0 {
		return err
	}
	return fault.Conflict("the source %s has an open incident, %s; finance must refund or dismiss it first", name, open[0])
}

// SetPaused pauses or resumes as part of a larger change. It returns a fault.Conflict,
// and leaves the transaction usable, if the source is in that state already.
func SetPaused(ctx context.Context, tx *postgres.Tx, actor audit.Actor, name ident.Source, paused bool, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	current, err := revise(ctx, tx, name)
	if err != nil {
		return err
	}
	action, state, shown := audit.Action("source.pause"), "paused", reason
	if !paused {
		action, state, shown = "source.resume", "running", ""
	}
	if current.Paused == paused {
		return fault.Conflict("the source %s is %s already", name, state)
	}
	if _, err := tx.ExecContext(ctx, `UPDATE sources SET paused = $2, pause_reason = $3 WHERE name = $1`, name, paused, shown); err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, action, name.String(), reason)
}

// revise locks a source for a change, and outdates every process's copy of it.
func revise(ctx context.Context, tx *postgres.Tx, name ident.Source) (Source, error) {
	return postgres.Find[Source](ctx, tx, "source", `UPDATE sources SET revision = revision + 1 WHERE name = $1 RETURNING `+postgres.Columns[Source](), name)
}
