package intake

import (
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// RefusalBudgetBytes is how much refused traffic a source stores in an hour. Anyone can send it.
	RefusalBudgetBytes = 32 << 20
	// What a delivery's rows and index entries take, so that empty requests use up the budget too.
	rowOverheadBytes = 512
)

type recorder struct {
	journal *journal.Group
	// spent is what earlier groups have used of the budgets.
	spent []journal.RefusalSpend
	kept  map[ident.Request]bool
}

// record counts a delivery and, unless it is a refusal past the budget, keeps it with its request.
func (r *recorder) record(a *arrival, delivery *journal.Delivery) {
	r.journal.Counts = append(r.journal.Counts, journal.Count{
		Minute: delivery.ReceivedAt.Truncate(time.Minute), Source: delivery.Source, Origin: delivery.Origin, Outcome: delivery.Outcome,
	})
	if a.request != nil && delivery.Outcome.Refused() && delivery.Origin == event.OriginProvider && !r.fitsBudget(a) {
		delivery.ID = ""
		return
	}
	if a.request != nil && !a.request.Withheld && !r.kept[a.request.ID] {
		if a.mentions != nil && a.request.Mentions.V == nil {
			a.request.Mentions.V = a.mentions()
		}
		r.kept[a.request.ID] = true
		r.journal.Requests = append(r.journal.Requests, a.request)
	}
	r.journal.Deliveries = append(r.journal.Deliveries, delivery)
}

// fitsBudget charges a refusal to its source's budget, and reports whether it fitted.
func (r *recorder) fitsBudget(a *arrival) bool {
	cost := int64(rowOverheadBytes + len(a.Delivery.Detail))
	if a.request.Refused && !r.kept[a.request.ID] {
		cost += a.request.Size()
	}
	before, now := spendFor(&r.spent, a), spendFor(&r.journal.Refusals, a)
	if before.KeptBytes+now.KeptBytes+cost > RefusalBudgetBytes {
		now.Unkept++
		return false
	}
	now.KeptBytes += cost
	return true
}

func spendFor(spends *[]journal.RefusalSpend, a *arrival) *journal.RefusalSpend {
	hour := a.Delivery.ReceivedAt.Truncate(time.Hour)
	place := slices.IndexFunc(*spends, func(spend journal.RefusalSpend) bool {
		return spend.Source == a.Delivery.Source && spend.Hour.Equal(hour)
	})
	if place < 0 {
		place, *spends = len(*spends), append(*spends, journal.RefusalSpend{Hour: hour, Source: a.Delivery.Source})
	}
	return &(*spends)[place]
}
