package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/text"
)

// planEvent stores the event under its key, and begins, renews or ends its hold.
func (b *Books) planEvent(try attempt, previous *journal.Hold, v verdict) {
	record := try.record
	if b.firstChange(record.ID.String()) {
		b.tried = append(b.tried, record)
		if previous == nil {
			b.events[record.Key()] = record
			b.changes.Journal.Events = append(b.changes.Journal.Events, record)
		} else {
			b.changes.Journal.Retried = append(b.changes.Journal.Retried, *previous)
			b.changes.Journal.Revised = append(b.changes.Journal.Revised, record)
		}
	}
	delete(b.holds, record.ID)
	switch {
	case v.outcome == event.Held:
		record.State = event.StateHeld
		b.holds[record.ID] = b.renew(try, previous, v)
		if previous == nil {
			b.wait(record)
		}
	case v.outcome == event.Conflict, v.dismissal != "":
		record.State, record.Dismissal = event.StateDismissed, cmp.Or(v.dismissal, v.detail)
	default:
		record.State = event.StateApplied
	}
}

// wait notes a held event under its message or payment.
func (b *Books) wait(held *journal.Event) {
	under, key := b.waiting, event.Key{Namespace: held.Namespace, ID: held.SubjectID}
	if held.Facts.V.Payment != nil {
		under = b.unapplied
	}
	under[key] = append(under[key], held)
}

// heldBeside returns the events of the attempt's message that are held now.
func (b *Books) heldBeside(try attempt) []*journal.Event {
	return slices.DeleteFunc(slices.Clone(b.waiting[try.messageKey()]), func(held *journal.Event) bool { return b.holds[held.ID] == nil })
}

// The first retry comes soon, for an event whose message or payment arrived in the same instant.
// Later ones are a safety net: adding the missing account or rate makes a hold due at once.
var sweeps = []time.Duration{2 * time.Second, 15 * time.Second, time.Minute, journal.LongestSweep}

func (b *Books) renew(try attempt, previous *journal.Hold, v verdict) *journal.Hold {
	at := b.known.Now
	renewed := journal.Hold{Event: try.record.ID, Quiet: try.quiet}
	if previous != nil {
		renewed = *previous
	}
	if try.assigned {
		renewed.Assigned = try.named
	}
	wait := sweeps[min(renewed.Tries, len(sweeps)-1)]
	if v.reason == event.SourcePaused {
		wait = sweeps[len(sweeps)-1]
	}
	renewed.Reason, renewed.Detail, renewed.WaitsFor = v.reason, text.Clip(v.detail, journal.MaxDetailBytes), cmp.Or(v.waitsFor, try.record.SubjectID)
	renewed.Lacks, renewed.OwnedBy, renewed.HeldAt = v.lacks, v.ownedBy, earlier(renewed.HeldAt, at)
	renewed.Tries, renewed.TriedRevision, renewed.RetryAt = renewed.Tries+1, b.known.CauseRevisions[v.reason], at.Add(wait)
	return &renewed
}
