package rates

import (
	"time"

	"github.com/hookledger/hookledger/internal/value/money"
)

// State is where a rate stands in its corridor's history.
type State string

// The states.
const (
	Past    State = "past"
	Present State = "present"
	Future  State = "future"
)

// Timing is when a change takes effect.
type Timing string

// The timings.
const (
	// Never is for a price that is in force already.
	Never            Timing = "never"
	FromTheBeginning Timing = "beginning"
	Backdated        Timing = "past"
	FromNow          Timing = "now"
	Scheduled        Timing = "future"
)

func timingOf(rate Rate, now time.Time) Timing {
	switch {
	case rate.Starts == nil:
		return FromTheBeginning
	case rate.Starts.Before(now):
		return Backdated
	case rate.Starts.After(now):
		return Scheduled
	default:
		return FromNow
	}
}

// Change is a rate as it is stored, or would be.
type Change struct {
	Rate
	// Old is the price that it takes over from, or nil where the corridor had none.
	Old    *money.Amount
	Timing Timing
}

func unchanged(stored Rate) Change { return Change{Rate: stored, Old: &stored.Price, Timing: Never} }
