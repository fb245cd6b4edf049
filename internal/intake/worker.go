package intake

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A poll is a few index probes, and at this interval a release feels immediate.
const pollInterval = 200 * time.Millisecond

// Live traffic waits for a step that has begun, so a backlog goes in small ones.
var releaseStep = journal.Step{Events: 200, Bytes: 1 << 20}

// releaseHolds retries held events on their own keys, from their stored facts, until ctx ends.
func (in *Intake) releaseHolds(ctx context.Context) {
	failing := false
	for {
		more, err := in.retryDue(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			in.config.Log.Warn("held events cannot be retried for now", "error", err)
		}
		if failing = err != nil; more && !failing {
			continue
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
	}
}

// retryDue takes one step, and reports whether the next should follow at once.
func (in *Intake) retryDue(ctx context.Context) (more bool, err error) {
	var due []journal.Event
	err = postgres.InTx(ctx, in.config.DB, "looking for held events to retry", func(tx *postgres.Tx) (err error) {
		due, more, err = journal.DueEvents(ctx, tx, releaseStep)
		return err
	})
	if err != nil || len(due) == 0 {
		return false, err
	}
	arrivals := make([]*arrival, len(due))
	at := now()
	for i, held := range due {
		arrivals[i] = newArrival(held.Source, held.Namespace, event.OriginWorker, at).withEvent(held.ProviderEventID, held.Facts.V)
		arrivals[i].Retries, arrivals[i].ByWorker = true, true
	}
	places, err := in.committer.submitBackground(ctx, arrivals)
	if len(places) == 0 {
		return more, err
	}
	locked := make([]ident.Event, len(places))
	for i, place := range places {
		locked[i] = due[place].ID
	}
	return false, journal.Postpone(ctx, in.config.DB, locked)
}
