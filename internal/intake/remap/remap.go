// Package remap updates a custom source's stored events when its mapping changes.
//
// If the new mapping reads the message ID from another field, for example, each known message is renamed
// to its new ID. A retry, replay or log then cannot bill it again. Follow is the entry point.
package remap

import (
	"context"
	"fmt"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// MaxDeliveries is how many can be read again while every source waits. A wrong ID shows long before.
const MaxDeliveries = 10_000

// Change is a source's step from one mapping to the next.
type Change struct {
	Source    ident.Source
	Namespace event.Namespace
	From, To  *custom.Provider
}

// Followed counts what a change touched.
type Followed struct {
	Renamed, Restated int
	// Missed are events that were underbilled, taken for another message's or never read, in requests that passed. Only a replay of those bills them.
	Missed int
}

// String ends a line of the audit log.
func (f Followed) String() string {
	if f == (Followed{}) {
		return ""
	}
	return fmt.Sprintf("; messages given a new ID: %d; held events read again: %d; events that were missed: %d", f.Renamed, f.Restated, f.Missed)
}

// Follow runs in the transaction that saves the mapping. It refuses a change of ID that it cannot carry out for every message.
func Follow(ctx context.Context, tx *postgres.Tx, change Change) (Followed, error) {
	found, err := change.plan(ctx, tx)
	if err == nil && found.changesIDs {
		if err = stopIntake(ctx, tx); err == nil {
			found, err = change.plan(ctx, tx)
		}
	}
	if err == nil && len(found.rekeyed) > 0 {
		err = change.rename(ctx, tx, found)
	}
	if err == nil {
		err = change.restate(ctx, tx, found.restated)
	}
	if err == nil {
		err = journal.NoteMissed(ctx, tx, change.Source, found.missed)
	}
	return Followed{len(found.renames), len(found.restated), len(found.missed)}, err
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

func (c Change) rename(ctx context.Context, tx *postgres.Tx, found plan) error {
	err := inbox.Rename(ctx, tx, c.Namespace, found.renames)
	if err == nil {
		err = journal.Rename(ctx, tx, c.Namespace, found.renames, found.rekeyed)
	}
	if postgres.LostRace(err) {
		return refuse("would give a message the ID that another is filed under")
	} else if err != nil {
		return err
	}
	return reservation.FollowRenamings(ctx, tx, c.Namespace, found.renames)
}

func refuse(format string, args ...any) error {
	return &fault.Error{Kind: fault.KindConflict, Field: "mapping.fields.message_id", Message: fmt.Sprintf(format, args...)}
}

// checkReach refuses to change IDs where some would be left as they are.
func (c Change) checkReach(ctx context.Context, q postgres.Querier, found survey) error {
	others, err := postgres.Get[struct {
		Sharing         string
		Logged, Settled bool
	}](ctx, q, `
		SELECT coalesce((SELECT min(name) FROM sources WHERE namespace = $2 AND name <> $1), '') AS sharing,
			EXISTS (SELECT 1 FROM delivery_rows WHERE source = $1 AND outcome IN ('accepted', 'held') AND origin = 'reconciliation' LIMIT 1) AS logged,
			EXISTS (SELECT 1 FROM settled WHERE namespace = $2 LIMIT 1) AS settled`, c.Source, c.Namespace)
	var why string
	switch {
	case err != nil:
		return err
	case found.otherIDs && !c.To.ListsLike(c.From):
		why = "mapping.events changes too, so a stored event cannot be found again in its request"
	case found.deliveries > MaxDeliveries:
		why = "the source has more than the 10,000 deliveries that can be read again"
	case found.expired:
		why = "some of the source's requests are no longer stored"
	case found.unread != "":
		why = fmt.Sprintf("it is not found in delivery %s", found.unread)
	case others.Sharing != "":
		why = fmt.Sprintf("the source %s shares their IDs", others.Sharing)
	case others.Logged:
		why = "some were posted from a log, and have no request"
	case found.elsewhere:
		why = "some are filed under another ID, or by another source"
	case others.Settled && found.deliveries > 0:
		why = "some were moved in as settled, and have no request"
	default:
		return nil
	}
	return refuse("cannot change, as known messages could be billed again: %s. List the new place after the present one, or give the provider a new source's URL", why)
}
