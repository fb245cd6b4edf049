package intake

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// decider applies the rules to one group. It does no I/O and reads no clock.
type decider struct {
	*known
	plan
	// planned holds the IDs of the rows that are in the plan already.
	planned map[string]bool
	// tried is the events whose holds may have changed.
	tried []*journal.Event
}

// decide takes the arrivals in order, as if each had a transaction of its own.
func decide(k *known, arrivals []*arrival) *plan {
	d := &decider{known: k, planned: map[string]bool{}}
	for _, a := range arrivals {
		if a.revision != 0 && a.revision != k.Sources[a.delivery.Source].Revision {
			d.decisions = append(d.decisions, decision{err: errStaleSource})
			continue
		}
		result := Result{Delivery: a.delivery}
		if a.facts != nil {
			v := d.decideEvent(a)
			result.Outcome, result.Signal, result.Reason, result.Detail = v.outcome, v.signal, v.reason, v.detail
			result.Event, result.Differences.V, result.Posted = v.event, v.differences, v.posted
			if a.unasked && (v.outcome == event.Held || v.signal == event.SignalEventID) {
				d.decisions = append(d.decisions, decision{Result: result})
				continue
			}
		}
		d.decisions = append(d.decisions, decision{Result: d.record(a, result)})
	}
	d.planHolds()
	return &d.plan
}

// verdict is the ruling on one event.
type verdict struct {
	outcome     event.Outcome
	signal      event.Signal
	reason      event.Reason
	detail      string
	differences event.Differences
	event       ident.Event
	posted      *Posted
	// waitsFor names what a held event waits for, where that is not its own subject.
	waitsFor string
}

func hold(reason event.Reason, format string, args ...any) verdict {
	return verdict{outcome: event.Held, reason: reason, detail: fmt.Sprintf(format, args...)}
}

func conflict(reason event.Reason, what string, standing ident.Event, differences event.Differences) verdict {
	fields := make([]string, len(differences))
	for i, difference := range differences {
		fields[i] = difference.Field
	}
	return verdict{
		outcome: event.Conflict, reason: reason, event: standing, differences: differences,
		detail: fmt.Sprintf("This %s is known with another %s. The first version stands.", what, strings.Join(fields, ", ")),
	}
}

// attempt is one try at applying an event.
type attempt struct {
	*arrival
	// record and its facts are the stored ones where the event was held before.
	record *journal.Event
	facts  *event.Facts
	named  ident.Account
	// assigned is set where staff chose the named account.
	assigned bool
	quiet    bool
}

func (d *decider) decideEvent(a *arrival) verdict {
	record := d.events[a.key()]
	if record != nil {
		// The worker's facts are the stored ones, though retention may have erased their text since.
		if differences := a.facts.DifferencesFrom(record.Facts.V); len(differences) > 0 && !a.unasked {
			return conflict(event.EventDiffers, "event ID", record.ID, differences)
		}
		if record.State != event.StateHeld || !a.retries {
			return verdict{outcome: event.Duplicate, signal: event.SignalEventID, event: record.ID}
		}
	} else {
		record = &journal.Event{
			ID: a.newEvent, Namespace: a.namespace, ProviderEventID: a.delivery.ProviderEventID, Source: a.delivery.Source,
			Type: a.facts.Type(), SubjectID: a.facts.SubjectID(), ReceivedAt: a.delivery.ReceivedAt,
		}
		record.Facts.V = a.facts
	}

	previous := d.holds[record.ID]
	try := attempt{
		arrival: a, record: record, facts: record.Facts.V,
		named: namedAccount(a.namespace, previous, record.Facts.V), quiet: a.quiet,
	}
	if previous != nil {
		try.assigned, try.quiet = previous.Assigned != "", previous.Quiet
	}
	v := d.apply(try)
	if v.outcome == event.Conflict && previous == nil {
		return v
	}
	v.event = cmp.Or(v.event, record.ID)
	d.planEvent(try, previous, v)
	return v
}

func (d *decider) apply(try attempt) verdict {
	switch {
	case try.failure != nil:
		return hold(event.ProcessingError, "Applying the event failed, and will be tried again. The server's log names delivery %s.", try.delivery.ID)
	case d.Sources[try.delivery.Source].Paused:
		return hold(event.SourcePaused, "The source %s is paused.", try.delivery.Source)
	case try.facts.Payment != nil:
		return d.applyPayment(try)
	default:
		return d.applyMessage(try)
	}
}

// namedAccount is the sandbox that the event is forced into, else the account that staff assigned, else the one it names.
func namedAccount(namespace event.Namespace, held *journal.Hold, facts *event.Facts) ident.Account {
	var assigned ident.Account
	if held != nil {
		assigned = held.Assigned
	}
	return cmp.Or(namespace.Sandbox(), assigned, facts.Account)
}

// accountFor returns an account that this event may use. Real traffic never reaches a sandbox.
func (d *decider) accountFor(try attempt, id ident.Account) (account.Account, bool) {
	found, ok := d.accounts[id]
	return found, ok && found.Sandbox == (try.namespace.Sandbox() != "")
}

// planEvent stores the event under its key, and begins, renews or ends its hold.
func (d *decider) planEvent(try attempt, previous *journal.Hold, v verdict) {
	record := try.record
	if d.plans(record.ID.String()) {
		d.tried = append(d.tried, record)
		if previous == nil {
			d.events[record.Key()] = record
			d.journal.Events = append(d.journal.Events, record)
		} else {
			d.journal.Retried = append(d.journal.Retried, *previous)
			d.journal.Revised = append(d.journal.Revised, record)
		}
	}
	delete(d.holds, record.ID)
	switch v.outcome {
	case event.Held:
		record.State = event.StateHeld
		d.holds[record.ID] = d.renew(try, previous, v)
	case event.Conflict:
		record.State, record.Dismissal = event.StateDismissed, v.detail
	default:
		record.State = event.StateApplied
	}
}

// The first sweep comes soon, for an event whose message or payment arrived in
// the same instant. Later ones are a safety net, as a mend makes a hold due at once.
var sweeps = []time.Duration{2 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute}

func (d *decider) renew(try attempt, previous *journal.Hold, v verdict) *journal.Hold {
	at := try.delivery.ReceivedAt
	renewed := journal.Hold{Event: try.record.ID, Quiet: try.quiet, HeldAt: at}
	if previous != nil {
		renewed = *previous
	}
	wait := sweeps[min(renewed.Tries, len(sweeps)-1)]
	if v.reason == event.SourcePaused {
		wait = sweeps[len(sweeps)-1]
	}
	renewed.Reason, renewed.Detail, renewed.WaitsFor = v.reason, text.Clip(v.detail, maxDetailBytes), cmp.Or(v.waitsFor, try.record.SubjectID)
	renewed.Tries, renewed.TriedRevision, renewed.RetryAt = renewed.Tries+1, d.Mends[v.reason], at.Add(wait)
	return &renewed
}

func (d *decider) planHolds() {
	for _, record := range d.tried {
		if held := d.holds[record.ID]; held != nil {
			d.journal.Holds = append(d.journal.Holds, held)
		}
	}
}

// plans reports whether this is the first time that a row enters the plan.
func (d *decider) plans(id string) bool {
	first := !d.planned[id]
	d.planned[id] = true
	return first
}

// post plans the attempt's entry.
func (d *decider) post(try attempt, owner account.Account, amount money.Amount, entry ledger.Entry) *Posted {
	entry.ID, entry.Account, entry.Amount, entry.Event = try.newEntry, owner.ID, amount, try.record.ID
	d.entries = append(d.entries, &entry)
	return &Posted{Entry: entry.ID, Account: owner.ID, Amount: amount, Currency: owner.Currency}
}
