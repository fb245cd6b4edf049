package web

import (
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

// replayOffer counts the deliveries that an earlier mapping refused or misread. It leaves out the refused ones
// once their replay has started, because a forged request stays refused and would be offered forever.
func (c *Console) replayOffer(r *request, name ident.Source, revisions []source.Revision) (offer views.ReplayOffer, err error) {
	if len(revisions) < 2 {
		return offer, nil
	}
	shown, err := clock.Look(r.ctx, c.DB)
	if err != nil {
		return offer, err
	}
	// A revision has the database's time and a delivery has the server's, so correct for the difference.
	savedAt := revisions[0].SavedAt.Add(-shown.Ahead)
	offer.Filter = journal.DeliveryFilter{Source: name, Outcome: journal.TurnedAway, Origin: event.OriginProvider, Window: query.Window{To: savedAt}}
	if offer.Missed, err = journal.CountMissed(r.ctx, c.DB, name); err != nil {
		return offer, err
	}
	started, err := bulkreplay.StartedSince(r.ctx, c.DB, offer.Filter, savedAt)
	if err == nil && !started {
		offer.Count, err = journal.CountOpen(r.ctx, c.DB, offer.Filter)
	}
	// Missed events are inside deliveries that were not refused, so replay every outcome.
	if offer.Missed > 0 {
		offer.Filter.Outcome = ""
	}
	return offer, err
}
