package web

import (
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

// replayOffer is empty once its replay has been started.
func (c *Console) replayOffer(r *request, name ident.Source, revisions []source.Revision) (offer views.ReplayOffer, err error) {
	if len(revisions) < 2 {
		return offer, nil
	}
	offer.Filter = journal.DeliveryFilter{Source: name, Outcome: journal.TurnedAway, Origin: event.OriginProvider, Window: query.Window{To: revisions[0].SavedAt}}
	// What was missed is in deliveries that passed, so then all are replayed.
	whole := offer.Filter
	whole.Outcome = ""
	for _, revision := range revisions {
		if revision.Missed == 0 {
			continue
		}
		started, err := bulkreplay.StartedSince(r.ctx, c.DB, whole, revision.SavedAt)
		if err != nil {
			return offer, err
		} else if started {
			break
		}
		offer.Missed = max(offer.Missed, revision.Missed)
	}
	started, err := bulkreplay.StartedSince(r.ctx, c.DB, offer.Filter, revisions[0].SavedAt)
	if err == nil && !started {
		offer.Count, err = journal.CountOpen(r.ctx, c.DB, offer.Filter)
	}
	if offer.Missed > 0 {
		offer.Filter = whole
	}
	return offer, err
}
