package intake

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
)

const (
	// Looking is two index probes, and this often a release feels immediate.
	lookEvery = 200 * time.Millisecond
	// A backlog shares groups with live traffic, so it goes in steps that do not delay it much.
	releaseStep = 200
)

// releaseHolds retries held events on their own keys, from their stored facts, until ctx ends.
func (in *Intake) releaseHolds(ctx context.Context) {
	failing := false
	for {
		tried, err := in.retryDue(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			in.config.Log.Warn("held events cannot be retried for now", "error", err)
		}
		if failing = err != nil; tried == releaseStep && !failing {
			continue
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (in *Intake) retryDue(ctx context.Context) (int, error) {
	due, err := journal.DueEvents(ctx, in.config.DB, releaseStep)
	if err != nil || len(due) == 0 {
		return 0, err
	}
	arrivals := make([]*arrival, len(due))
	at := now()
	for i, held := range due {
		arrivals[i] = newArrival(held.Source, held.Namespace, event.OriginWorker, at).states(held.ProviderEventID, held.Facts.V)
		arrivals[i].Retries, arrivals[i].Unasked = true, true
	}
	_, err = in.committer.submit(ctx, arrivals)
	return len(due), err
}
