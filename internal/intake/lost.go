package intake

import (
	"context"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/value/event"
)

// PostLost applies events that a provider's log shows and no webhook told of. They use
// the source's message keys, so a late webhook adds nothing. Each item needs an ID and Facts.
// Quiet ones wake no auto-responder.
func (in *Intake) PostLost(ctx context.Context, from source.Source, items []event.Item, quiet bool) ([]Result, error) {
	if len(items) == 0 {
		return nil, nil
	}
	return in.committer.submit(ctx, lostArrivals(from, items, quiet))
}

// PreviewLost says what PostLost would do now, and writes nothing.
func (in *Intake) PreviewLost(ctx context.Context, from source.Source, items []event.Item) ([]Result, error) {
	if len(items) == 0 {
		return nil, nil
	}
	return in.preview(ctx, lostArrivals(from, items, true))
}

func lostArrivals(from source.Source, items []event.Item, quiet bool) []*arrival {
	arrivals := make([]*arrival, len(items))
	at := now()
	for i, item := range items {
		arrivals[i] = newArrival(from.Name, from.Namespace, event.OriginReconciliation, at).states(item.ID, item.Facts)
		arrivals[i].quiet = quiet
	}
	return arrivals
}
