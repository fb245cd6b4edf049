package remap

import (
	"cmp"
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// plan is what a change has to write.
type plan struct {
	changesIDs bool
	renames    []event.Renaming
	rekeyed    []journal.Rekeyed
	restated   []journal.Restated
	missed     int
}

func (c Change) plan(ctx context.Context, q postgres.Querier) (plan, error) {
	found, err := c.survey(ctx, q)
	if err != nil {
		return plan{}, err
	}
	firsts := firstOfEachEvent(found.read)
	newIDs, renames, err := rename(firsts)
	if err != nil {
		return plan{}, err
	}
	// The deliveries that were read may not show every change, as of a rare kind of event.
	planned := plan{changesIDs: len(renames) > 0 || !c.To.KeysLike(c.From), renames: renames, restated: found.restated, missed: found.added}
	// On a larger source, a replay of everything would meet older events that still have their keys.
	if !planned.changesIDs && found.deliveries > MaxDeliveries {
		return planned, nil
	}
	changed := firsts
	if !planned.changesIDs {
		changed = slices.DeleteFunc(firsts, func(one reading) bool { return !one.underbilled })
	}
	planned.rekeyed = rekey(changed, newIDs)
	for _, one := range found.read {
		if one.underbilled || (planned.changesIDs && one.Held == nil && one.now.Message != newIDs[one.Key]) {
			planned.missed++
		}
	}
	if !planned.changesIDs {
		return planned, nil
	}
	return planned, c.checkReach(ctx, q, found)
}

// firstOfEachEvent is the deliveries that made their events, with those first that a priced message goes by.
func firstOfEachEvent(read []reading) (firsts []reading) {
	seen := map[ident.Event]bool{}
	for _, one := range read {
		if !seen[one.Event] {
			seen[one.Event], firsts = true, append(firsts, one)
		}
	}
	rank := func(one reading) int {
		return slices.Index([]bool{one.Own && one.Priced, one.Own, one.Party != "", true}, true)
	}
	slices.SortStableFunc(firsts, func(a, b reading) int { return cmp.Compare(rank(a), rank(b)) })
	return firsts
}

// rename gives each message the ID of its first reading. Of several that become one, the first takes it, and the others stay as they are.
func rename(firsts []reading) (newIDs map[string]string, renames []event.Renaming, _ error) {
	newIDs, takers := map[string]string{}, map[string]reading{}
	for _, one := range firsts {
		if newIDs[one.Key] != "" {
			continue
		}
		id := one.now.Message
		taker, taken := takers[id]
		switch newIDs[one.Key] = id; {
		case taken && one.Party != "" && one.Party != taker.Party:
			return nil, nil, refuse("is not unique: it reads as %.60q for two of the source's messages, with different people", id)
		case taken:
		case one.Key != id:
			renames = append(renames, event.Renaming{From: one.Key, To: id})
			fallthrough
		default:
			takers[id] = one
		}
	}
	return newIDs, renames, nil
}

// rekey gives each event its new keys. One that was underbilled, or proves to be another message's, gives its key up so that a replay can bill it.
func rekey(firsts []reading, newIDs map[string]string) (rekeyed []journal.Rekeyed) {
	taken := map[string]bool{}
	for _, one := range firsts {
		next := journal.Rekeyed{Event: one.Event, Message: newIDs[one.Key]}
		if one.now.Message == next.Message || one.Held != nil {
			if next.Message, next.Alias = one.now.Message, one.now.Group; !taken[one.now.Event] && !one.underbilled {
				next.Key, taken[one.now.Event] = one.now.Event, true
			}
		}
		rekeyed = append(rekeyed, next)
	}
	return rekeyed
}
