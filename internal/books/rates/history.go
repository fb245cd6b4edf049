package rates

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// history is one corridor's rates by their start, as a change is about to leave them.
type history struct {
	// corridor spells its words as the stored rates do.
	corridor Rate
	rates    []Rate
	now      time.Time
	*edits
}

// newHistory picks from a corridor's stored rates. Where release 1 stored a word in two spellings, each keeps its own history.
func newHistory(corridor Rate, stored []Rate, now time.Time, edits *edits) *history {
	corridor = spelledAsStored(corridor, stored)
	rates := slices.DeleteFunc(slices.Clone(stored), func(r Rate) bool { return !corridor.sameSpelling(r) })
	slices.SortFunc(rates, func(a, b Rate) int { return a.start().Compare(b.start()) })
	return &history{corridor, rates, now, edits}
}

func spelledAsStored(rate Rate, stored []Rate) Rate {
	if len(stored) > 0 && !slices.ContainsFunc(stored, rate.sameSpelling) {
		rate.Channel, rate.Category = stored[0].Channel, stored[0].Category
	}
	return rate
}

func loadHistory(ctx context.Context, q postgres.Querier, corridor Rate, now time.Time, edits *edits) (*history, error) {
	stored, err := postgres.Select[Rate](ctx, q, `
		SELECT `+rateColumns+` FROM rates WHERE account = $1 AND prefix = $2 AND country = $3 AND id <> ALL ($4) ORDER BY id`,
		string(corridor.Account), corridor.Prefix, string(corridor.Country), edits.droppedIDs())
	return newHistory(corridor, slices.DeleteFunc(stored, func(r Rate) bool { return !corridor.sameCorridor(r) }), now, edits), err
}

// startedBy counts the rates that start at a time or before it.
func (h *history) startedBy(at time.Time) int {
	return sort.Search(len(h.rates), func(i int) bool { return h.rates[i].start().After(at) })
}

// at is the rate in force at a time, or nil.
func (h *history) at(at time.Time) *Rate {
	if started := h.startedBy(at); started > 0 && !h.rates[started-1].removedBy(at) {
		return new(h.rates[started-1])
	}
	return nil
}

// starting is the rate with the same start, or nil. A spreadsheet saves a time as it
// shows it, so a start that has lost its fraction, its seconds or its time of day counts too.
func (h *history) starting(like Rate) *Rate {
	start := like.start()
	if started := h.startedBy(start); started > 0 && h.rates[started-1].start().Equal(start) {
		return new(h.rates[started-1])
	}
	const day = 24 * time.Hour
	for _, unit := range []time.Duration{day, time.Minute, time.Second} {
		if like.Starts == nil || !start.Truncate(unit).Equal(start) || (unit == day && start.After(h.now)) {
			continue
		}
		// Seconds are rounded, and the larger units cut off.
		from, to := start.Add(-time.Second/2-1), start.Add(unit-1)
		if !start.After(h.now) && to.After(h.now) {
			to = h.now
		}
		near := h.rates[h.startedBy(from):h.startedBy(to)]
		if same := slices.IndexFunc(near, func(r Rate) bool { return r.Price.Equal(like.Price) }); same >= 0 {
			return new(near[same])
		}
		if len(near) > 0 {
			return new(near[len(near)-1])
		}
	}
	return nil
}

// put gives the corridor a price from exactly the rate's start.
func (h *history) put(rate Rate) Change {
	rate.ID, rate.Channel, rate.Category = 0, h.corridor.Channel, h.corridor.Category
	change := Change{Rate: rate, Timing: timingOf(rate, h.now)}
	if old := h.at(rate.start()); old != nil {
		change.Old = &old.Price
	}
	started := h.startedBy(rate.start())
	if started > 0 && h.rates[started-1].start().Equal(rate.start()) {
		stored := h.rates[started-1]
		if stored.Price.Equal(rate.Price) && (stored.Removed == nil) == (rate.Removed == nil) {
			return unchanged(stored)
		}
		h.rates[started-1] = rate
	} else {
		h.rates = slices.Insert(h.rates, started, rate)
		change.added = change.Timing != FromNow
	}
	h.written = append(h.written, rate)
	return change
}

// putUnlessSame is put, unless the price would be in force from that start anyway.
func (h *history) putUnlessSame(rate Rate) Change {
	if then := h.at(rate.start()); then != nil && then.Removed == nil && then.Price.Equal(rate.Price) {
		return unchanged(*then)
	}
	return h.put(rate)
}

// putNow sets a price that names no start. Only a corridor's first holds from the beginning.
func (h *history) putNow(rate Rate) Change {
	if present := h.at(h.now); present != nil && present.Price.Equal(rate.Price) {
		return unchanged(*present)
	}
	if rate.Starts = nil; h.startedBy(h.now) > 0 {
		rate.Starts = &h.now
	}
	return h.put(rate)
}

// putForAllTime replaces every price that has started. Those yet to start stay.
func (h *history) putForAllTime(rate Rate) Change {
	present, past := h.at(h.now), h.rates[:h.startedBy(h.now)]
	if present != nil && present.Starts == nil {
		return h.put(rate)
	}
	change := Change{Timing: FromTheBeginning}
	for _, replaced := range slices.Backward(slices.Clone(past)) {
		if change.Old == nil || change.Old.Equal(rate.Price) {
			change.Old = &replaced.Price
		}
		if replaced.Starts != nil {
			h.drop(replaced)
		}
	}
	change.Rate = h.put(rate).Rate
	return change
}

// drop takes a stored rate out of the history, so that the one before it goes on.
func (h *history) drop(rate Rate) {
	index := h.startedBy(rate.start()) - 1
	h.rates = slices.Delete(h.rates, index, index+1)
	h.dropped = append(h.dropped, rate.ID)
}

// remove ends a stored rate at a time.
func (h *history) remove(rate Rate, at time.Time) {
	rate.Removed = &at
	h.put(rate)
}

// state returns a stored rate's current state.
func (h *history) state(rate Rate) State {
	switch present := h.at(h.now); {
	case rate.start().After(h.now):
		return Future
	case present != nil && present.ID == rate.ID:
		return Present
	default:
		return Past
	}
}
