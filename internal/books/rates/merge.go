package rates

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/sheet"
)

// fileRate is a rate as a file has it. Removed is its ended column.
type fileRate struct {
	Rate
	Position sheet.Position `db:"position" json:"position"`
}

// outcome is the result of one fileRate: a change, or the reason for none.
type outcome struct {
	Change
	passedOver string
}

// merge fits a file's rows for one corridor into its history. An export that was edited
// has the starts that it left with, so a start that is stored already never backdates a price.
type merge struct {
	*history
	fileRates   []fileRate
	retroactive bool
	// exported is set for a file that has an export's ended column.
	exported bool
}

// byPeriod puts the rows that have ended first, and then all by their start.
func byPeriod(a, b fileRate) int {
	return cmp.Or(prefer(a.Removed == nil, b.Removed == nil), a.start().Compare(b.start()))
}

// run visits each fileRate with its outcome. They must be in byPeriod's order, with no two alike.
func (m merge) run(visit func(fileRate, outcome)) {
	future := slices.IndexFunc(m.fileRates, func(w fileRate) bool { return w.Removed == nil && w.start().After(m.now) })
	if future < 0 {
		future = len(m.fileRates)
	}
	hadPast := m.startedBy(m.now) > 0
	for index, w := range m.fileRates {
		switch {
		case index >= future:
			visit(w, m.future(w))
		case index == future-1 && w.Removed == nil:
			visit(w, m.present(w, index == 0))
		default:
			visit(w, m.past(w, hadPast))
		}
	}
}

// past takes a row that has ended, or that a later row of the file replaces.
func (m merge) past(w fileRate, hadPast bool) outcome {
	stored := m.starting(w.Rate)
	switch {
	case stored != nil && stored.Price.Equal(w.Price):
		return outcome{Change: unchanged(*stored)}
	case !m.retroactive && (stored != nil || (w.Removed != nil && hadPast)):
		return outcome{passedOver: "its price is for a time that has passed; only a retroactive import rewrites that"}
	case stored != nil:
		w.Starts, w.Removed = stored.Starts, stored.Removed
	case w.Removed != nil && m.hasRowFrom(*w.Removed):
		w.Removed = nil
	}
	return outcome{Change: m.put(w.Rate)}
}

// present takes the row that the file says is in force.
func (m merge) present(w fileRate, alone bool) outcome {
	stored, inForce := m.starting(w.Rate), m.at(m.now)
	stale := stored != nil && stored.Price.Equal(w.Price) && inForce != nil && !inForce.Price.Equal(w.Price)
	switch {
	case w.Starts == nil && m.retroactive && alone:
		return outcome{Change: m.putForAllTime(w.Rate)}
	case w.Starts != nil && stored == nil:
		return outcome{Change: m.putUnlessSame(w.Rate)}
	case w.Starts != nil && m.retroactive:
		w.Starts = stored.Starts
		return outcome{Change: m.put(w.Rate)}
	case stale && (w.Starts != nil || m.exported):
		return outcome{passedOver: fmt.Sprintf("its price was changed to %s at %s; to go back to %s, give the row a new start",
			inForce.Price, stamp(inForce.start()), w.Price)}
	default:
		return outcome{Change: m.putNow(w.Rate)}
	}
}

func (m merge) future(w fileRate) outcome {
	if stored := m.starting(w.Rate); stored != nil {
		w.Starts = stored.Starts
		return outcome{Change: m.put(w.Rate)}
	}
	if then := m.at(w.start()); then != nil && then.Price.Equal(w.Price) && then.start().After(m.now) && !m.hasRowFrom(then.start()) {
		return outcome{passedOver: fmt.Sprintf("its price starts at %s already; to postpone that, change the rate itself", stamp(then.start()))}
	}
	return outcome{Change: m.putUnlessSame(w.Rate)}
}

// hasRowFrom reports a row that starts at a time.
func (m merge) hasRowFrom(at time.Time) bool {
	_, open := slices.BinarySearchFunc(m.fileRates, fileRate{Rate: Rate{Starts: &at}}, byPeriod)
	_, ended := slices.BinarySearchFunc(m.fileRates, fileRate{Rate: Rate{Starts: &at, Removed: &at}}, byPeriod)
	return open || ended
}
