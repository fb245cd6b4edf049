package rates

import (
	"time"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/money"
)

// State says whether a rate applied earlier, applies now or is yet to start.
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
	// Oddity is set in a file's summary.
	Oddity Oddity
	// added is a rate with a start of its own, which leaves the others as they are.
	added    bool
	position sheet.Position
}

// Oddity is why a change deserves a second look.
type Oddity string

// The oddities.
const (
	CatchAll     Oddity = "catch_all"
	RewritesPast Oddity = "backdated"
	LargeChange  Oddity = "large_change"
)

// oddities is in rising order of severity.
var oddities = []Oddity{LargeChange, RewritesPast, CatchAll}

// largeFactor is a rise by half or a fall by a third, which is more than providers' usual steps.
const largeFactor = 1.5

func (c Change) oddity() Oddity {
	switch {
	case c.Prefix == "":
		return CatchAll
	case c.Reprices():
		return RewritesPast
	case c.Old != nil && factor(*c.Old, c.Price) >= largeFactor:
		return LargeChange
	default:
		return ""
	}
}

// Reprices reports another price for a time that has passed.
func (c Change) Reprices() bool {
	return c.Old != nil && !c.Old.Equal(c.Price) && (c.Timing == Backdated || c.Timing == FromTheBeginning)
}

// factor is how many times one price is the other. It only puts lists in order, and is infinite where one is free.
func factor(a, b money.Amount) float64 {
	x, y := a.Decimal().InexactFloat64(), b.Decimal().InexactFloat64()
	return max(x, y) / min(x, y)
}

func unchanged(stored Rate) Change { return Change{Rate: stored, Old: &stored.Price, Timing: Never} }
