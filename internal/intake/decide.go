package intake

import (
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// decide applies the rules to each arrival in order, and adds its delivery to the journal. It does no I/O.
func decide(k known, arrivals []*arrival) *plan {
	p := &plan{decisions: make([]decision, len(arrivals))}
	for i, a := range arrivals {
		switch {
		case a.cachedSource != nil && !a.cachedSource.isCurrent(k.Sources[a.Delivery.Source].Revision, k.Now):
			p.decisions[i].err = errStaleSource
		case a.Order != nil:
			found, refusal := k.books.Fulfil(&a.Arrival)
			p.decisions[i].Reservation, p.decisions[i].err, a.sources = &found, refusal, k.Sources
		case a.Facts == nil:
			p.decisions[i].Delivery = a.Delivery
		default:
			p.decisions[i].Result = k.books.Decide(&a.Arrival)
		}
	}
	p.Changes = k.books.Changes()
	r := recorder{journal: &p.Journal, spent: k.Refusals, kept: map[ident.Request]bool{}}
	for i, a := range arrivals {
		decided := &p.decisions[i]
		// The worker's retry records no delivery unless it ends the hold.
		unchanged := a.ByWorker && (decided.Outcome == event.Held || decided.Signal == event.SignalEventID)
		if decided.err == nil && a.Order == nil && !decided.PassedOver && !unchanged {
			r.record(a, &decided.Delivery)
		}
	}
	return p
}
