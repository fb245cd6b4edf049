package rules

import (
	"cmp"
	"fmt"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Decide gives an event its outcome, as if it had a transaction of its own.
func (b *Books) Decide(a *Arrival) Result {
	v := b.decideEvent(a)
	result := Result{Delivery: a.Delivery, Posted: v.posted, Debited: v.debited, PassedOver: v.skipped}
	result.Outcome, result.Signal, result.Reason, result.Detail = v.outcome, v.signal, v.reason, v.detail
	result.Event, result.Differences.V = v.event, v.differences
	return result
}

// verdict is the decision on one event.
type verdict struct {
	outcome          event.Outcome
	signal           event.Signal
	reason           event.Reason
	detail           string
	differences      event.Differences
	event            ident.Event
	posted           *Posted
	debited, skipped bool
	// dismissal is set where staff have dismissed the event's message.
	dismissal string
	// waitsFor names what a held event waits for, where that is not its own subject.
	waitsFor string
	// These name the edits that may release a held event.
	lacks, ownedBy journal.Cause
}

func hold(reason event.Reason, format string, args ...any) verdict {
	return verdict{outcome: event.Held, reason: reason, detail: fmt.Sprintf(format, args...)}
}

func (v verdict) lacking(cause journal.Cause) verdict {
	v.lacks = cause
	return v
}

func conflict(reason event.Reason, what string, standing ident.Event, differences event.Differences) verdict {
	return verdict{
		outcome: event.Conflict, reason: reason, event: standing, differences: differences,
		detail: fmt.Sprintf("This %s was already received with a different %s. The first version is kept.", what, differences.Fields()),
	}
}

// attempt is one try at applying an event.
type attempt struct {
	*Arrival
	// record and its facts are the stored ones where the event was held before.
	record *journal.Event
	facts  *event.Facts
	named  ident.Account
	// assigned is set where staff chose the named account.
	assigned  bool
	dismissal string
	quiet     bool
	// reservation is the message's, if it has one.
	reservation *reservation.Reservation
}

func (b *Books) attempt(a *Arrival, facts *event.Facts, previous *journal.Hold) attempt {
	try := attempt{Arrival: a, facts: facts, named: NamedAccount(a.Namespace, previous, facts), quiet: a.Quiet}
	if previous != nil {
		try.assigned, try.quiet = previous.Assigned != "", previous.Quiet
	}
	if facts.Message != nil {
		b.followRuling(&try)
		b.followReservation(&try)
	}
	return try
}

func (b *Books) decideEvent(a *Arrival) verdict {
	record := b.events[a.key()]
	if record != nil {
		differences := a.Facts.DifferencesFrom(record.Facts.V)
		if len(differences) > 0 && !a.ByWorker {
			return conflict(event.EventDiffers, "event ID", record.ID, differences)
		}
		// The worker's facts were the stored ones. If a new mapping has restated those since, the wrong keys are loaded, and it comes again.
		restated := len(differences) > 0 && a.Facts.Message != nil && !a.Facts.Message.Erased()
		if record.State != event.StateHeld || !a.Retries || restated {
			return verdict{outcome: event.Duplicate, signal: event.SignalEventID, event: record.ID}
		}
	} else {
		record = &journal.Event{
			ID: a.NewEvent, Namespace: a.Namespace, ProviderEventID: a.Delivery.ProviderEventID, Source: a.Delivery.Source,
			Type: a.Facts.Type(), SubjectID: a.Facts.SubjectID(), ReceivedAt: a.Delivery.ReceivedAt,
		}
		record.Facts.V = a.Facts
	}

	previous := b.holds[record.ID]
	try := b.attempt(a, record.Facts.V, previous)
	try.record = record
	v := b.apply(try)
	switch {
	case v.skipped, v.outcome == event.Held && a.Agreed != nil && !a.Agreed.Held:
		return verdict{skipped: true}
	case v.outcome == event.Conflict && previous == nil:
		return v
	}
	v.event = cmp.Or(v.event, record.ID)
	b.planEvent(try, previous, v)
	return v
}

func (b *Books) apply(try attempt) verdict {
	switch {
	case try.Failed:
		return hold(event.ProcessingError, "Applying the event failed, and will be tried again. The server's log names delivery %s.", try.Delivery.ID)
	case try.dismissal != "":
		return verdict{outcome: event.Duplicate, signal: event.SignalMessageID, detail: "Staff have dismissed this message.", dismissal: try.dismissal}
	case b.known.Sources[try.Delivery.Source].Paused:
		return hold(event.SourcePaused, "The source %s is paused.", try.Delivery.Source).lacking(journal.OfSource(try.Delivery.Source))
	case try.facts.Payment != nil:
		return b.applyPayment(try)
	default:
		return b.applyMessage(try)
	}
}

// NamedAccount is the sandbox that the event is forced into, else the account that staff assigned, else the one it names.
func NamedAccount(namespace event.Namespace, held *journal.Hold, facts *event.Facts) ident.Account {
	var assigned ident.Account
	if held != nil {
		assigned = held.Assigned
	}
	return cmp.Or(namespace.Sandbox(), assigned, facts.Account)
}

// accountFor returns an account that this event may use. Real traffic never reaches a sandbox.
func (b *Books) accountFor(try attempt, id ident.Account) (account.Account, bool) {
	found, ok := b.accounts[id]
	return found, ok && found.Sandbox == (try.Namespace.Sandbox() != "")
}

// post plans the attempt's entry.
func (b *Books) post(try attempt, owner account.Account, amount money.Amount, entry ledger.Entry) *Posted {
	entry.ID, entry.Account, entry.Amount, entry.Event = try.NewEntry, owner.ID, amount, cmp.Or(entry.Event, try.record.ID)
	b.changes.Entries = append(b.changes.Entries, &entry)
	return &Posted{Entry: entry.ID, Kind: entry.Kind, Account: owner.ID, Amount: amount, Currency: owner.Currency}
}
