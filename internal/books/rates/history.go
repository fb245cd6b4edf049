package rates

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/lib/pq"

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

// edits are the writes that make the table agree with some histories.
type edits struct {
	dropped []int64
	written []Rate
}

// newHistory picks from a corridor's stored rates. Where release 1 stored a word in two spellings, each keeps its own history.
func newHistory(corridor Rate, stored []Rate, now time.Time, edits *edits) *history {
	if len(stored) > 0 && !slices.ContainsFunc(stored, corridor.sameSpelling) {
		corridor.Channel, corridor.Category = stored[0].Channel, stored[0].Category
	}
	rates := slices.DeleteFunc(slices.Clone(stored), func(r Rate) bool { return !corridor.sameSpelling(r) })
	slices.SortFunc(rates, func(a, b Rate) int { return a.start().Compare(b.start()) })
	return &history{corridor, rates, now, edits}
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
	for _, unit := range []time.Duration{24 * time.Hour, time.Minute, time.Second} {
		if like.Starts == nil || start.After(h.now) || !start.Truncate(unit).Equal(start) {
			continue
		}
		// Seconds are rounded, and the larger units cut off.
		near := h.rates[h.startedBy(start.Add(-time.Second/2-1)):h.startedBy(earlier(start.Add(unit-1), h.now))]
		if same := slices.IndexFunc(near, func(r Rate) bool { return r.Price.Equal(like.Price) }); same >= 0 {
			return new(near[same])
		}
		if len(near) > 0 {
			return new(near[len(near)-1])
		}
	}
	return nil
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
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
	}
	h.written = append(h.written, rate)
	return change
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

// state is where a stored rate stands now.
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

func (e *edits) droppedIDs() pq.Int64Array { return append(pq.Int64Array{}, e.dropped...) }

// save writes the edits and forgets them. It returns the ID of the last rate written.
func (e *edits) save(ctx context.Context, tx *postgres.Tx) (last int64, err error) {
	defer func() { *e = edits{} }()
	if len(e.dropped) > 0 {
		if _, err := tx.ExecContext(ctx, `DELETE FROM rates WHERE id = ANY ($1)`, e.droppedIDs()); err != nil {
			return 0, err
		}
	}
	// Even a statement that changes no row would wake every event that is held for a rate.
	if len(e.written) == 0 {
		return 0, nil
	}
	ids, err := postgres.Select[int64](ctx, tx, `
		INSERT INTO rates (`+storedColumns+`)
		SELECT coalesce(account, ''), prefix, country, direction, channel, category, currency, starts, removed, price
		FROM json_populate_recordset(NULL::rates, $1)
		ON CONFLICT ON CONSTRAINT rates_corridor DO UPDATE SET price = excluded.price, removed = excluded.removed
		RETURNING id`, postgres.Rows(e.written))
	if err != nil {
		return 0, err
	}
	return ids[len(ids)-1], nil
}

// lockCards makes changes take turns, so that each builds on the history that the last one left. Intake never takes it.
func lockCards(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock('rates'::regclass::oid::bigint)`)
	return err
}

// moment is when a change takes effect, as exact as a workbook keeps it.
func moment() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
