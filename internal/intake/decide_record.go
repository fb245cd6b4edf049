package intake

import (
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
)

const (
	// RefusalBudgetBytes is how much refused traffic a source stores in an hour. Anyone can send it.
	RefusalBudgetBytes = 32 << 20
	// What a delivery's rows and index entries take, so that empty requests use up the budget too.
	rowOverheadBytes = 512
)

// record counts a delivery and, unless it is a refusal past the budget, keeps it with its request.
func (d *decider) record(a *arrival, result Result) Result {
	d.journal.Counts = append(d.journal.Counts, journal.Count{
		Minute: result.ReceivedAt.Truncate(time.Minute), Source: result.Source, Origin: result.Origin, Outcome: result.Outcome,
	})
	if a.request != nil && result.Outcome.Refused() && result.Origin == event.OriginProvider && !d.affords(a) {
		result.ID = ""
		return result
	}
	if a.request != nil && d.plans(a.request.ID.String()) {
		d.journal.Requests = append(d.journal.Requests, a.request)
	}
	d.journal.Deliveries = append(d.journal.Deliveries, &result.Delivery)
	return result
}

// affords charges a refusal to its source's budget, and reports whether it fitted.
func (d *decider) affords(a *arrival) bool {
	cost := int64(rowOverheadBytes + len(a.delivery.Detail))
	if a.request.Refused && !d.planned[a.request.ID.String()] {
		cost += a.request.Size()
	}
	before, now := spendFor(&d.Refusals, a), spendFor(&d.journal.Refusals, a)
	if before.KeptBytes+now.KeptBytes+cost > RefusalBudgetBytes {
		now.Unkept++
		return false
	}
	now.KeptBytes += cost
	return true
}

func spendFor(spends *[]journal.RefusalSpend, a *arrival) *journal.RefusalSpend {
	hour := a.delivery.ReceivedAt.Truncate(time.Hour)
	place := slices.IndexFunc(*spends, func(spend journal.RefusalSpend) bool {
		return spend.Source == a.delivery.Source && spend.Hour.Equal(hour)
	})
	if place < 0 {
		place, *spends = len(*spends), append(*spends, journal.RefusalSpend{Hour: hour, Source: a.delivery.Source})
	}
	return &(*spends)[place]
}
