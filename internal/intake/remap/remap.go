// Package remap brings what a source has read into line with its new mapping. A known message
// takes the ID that it would now get, so that no retry, replay or log bills it again under that ID.
package remap

import (
	"context"
	"fmt"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// MaxEvents is how many can be read again while every source waits. A wrong ID shows long before.
const MaxEvents = 10_000

// Change is a source's step from one mapping to the next.
type Change struct {
	Source    ident.Source
	Namespace event.Namespace
	From, To  *custom.Provider
}

// Followed counts what a change touched.
type Followed struct{ Renamed, Restated int }

// String ends a line of the audit log.
func (f Followed) String() string {
	if f == (Followed{}) {
		return ""
	}
	return fmt.Sprintf("; messages given a new ID: %d; held events read again: %d", f.Renamed, f.Restated)
}

// Follow runs in the transaction that saves the mapping. It refuses a change of ID that it cannot carry out for every message.
func Follow(ctx context.Context, tx *postgres.Tx, change Change) (Followed, error) {
	found, err := change.survey(ctx, tx)
	if err == nil && (len(found.renames) > 0 || found.events == 0) {
		if err = stopIntake(ctx, tx); err == nil {
			found, err = change.survey(ctx, tx)
		}
	}
	if err != nil {
		return Followed{}, err
	}
	err = inbox.Rename(ctx, tx, change.Namespace, found.renames)
	if postgres.LostRace(err) {
		return Followed{}, refuse("would give a message the ID that another is filed under")
	}
	if err == nil {
		err = journal.Rename(ctx, tx, change.Namespace, found.renames)
	}
	if err == nil {
		err = journal.Restate(ctx, tx, found.restated)
	}
	return Followed{len(found.renames), len(found.restated)}, err
}

// stopIntake waits for every group that was read by the earlier mapping, as each reads this table. Later ones wait for the commit.
func stopIntake(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `SET LOCAL lock_timeout = '1500ms'`)
	if err == nil {
		_, err = tx.ExecContext(ctx, `LOCK TABLE sources IN ACCESS EXCLUSIVE MODE`)
	}
	if postgres.GaveUpLock(err) {
		return fault.Conflict("other work, such as a reconciliation, is reading the sources; save the mapping again in a moment")
	}
	return err
}

func refuse(format string, args ...any) error {
	return &fault.Error{Kind: fault.KindConflict, Field: "mapping.fields.message_id", Message: fmt.Sprintf(format, args...)}
}

// checkReach refuses to change IDs where some would be left as they are.
func (c Change) checkReach(ctx context.Context, q postgres.Querier, found survey) error {
	const advice = "could bill known messages again: %s. Keep it, or give the provider a new source's URL"
	// A kind of event may be too rare to be among those that were read.
	dropsPlace := c.From != nil && slices.ContainsFunc(c.From.Places(custom.MessageID), func(place string) bool {
		return !slices.Contains(c.To.Places(custom.MessageID), place)
	})
	switch changes := len(found.renames) > 0 || dropsPlace; {
	case changes && found.events > MaxEvents:
		return refuse(advice, "the source has more than the 10,000 events that can be given new IDs")
	case changes && found.expired:
		return refuse(advice, "some of the source's requests are no longer stored, so their new IDs are not known")
	case len(found.renames) == 0:
		return nil
	}
	sharing, err := postgres.Select[string](ctx, q, `SELECT name FROM sources WHERE namespace = $1 AND name <> $2 ORDER BY name`, c.Namespace, c.Source)
	if err == nil && len(sharing) > 0 {
		return refuse(advice, "the source "+sharing[0]+" shares their IDs")
	}
	return err
}
