package smoke

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// script is the test. A step returns what it saw, in a sentence, or a failure or inapplicable.
var script = []struct {
	name  StepName
	title string
	take  func(*trial, context.Context) (string, error)
	// independent marks a step whose failure does not stop the run.
	independent bool
}{
	{StepSource, "The source is running", (*trial).begin, false},
	{StepConstraints, "The unique constraints are enforced", (*trial).constraints, true},
	{StepFirst, "An event", (*trial).first, false},
	{StepRetry, "Its retry", (*trial).retry, false},
	{StepCopies, "Several copies at once", (*trial).copies, false},
	{StepNewEventID, "A new event ID for the same message or payment", (*trial).newEventID, false},
	{StepInbound, "An inbound message twice", (*trial).inbound, false},
	{StepReserved, "A reservation and its message", (*trial).reserved, false},
	{StepStale, "A stale signature", (*trial).stale, false},
	{StepTampered, "A tampered body", (*trial).tampered, false},
	{StepUnknownType, "An unknown type", (*trial).unknownType, false},
	{StepReplay, "A forced replay", (*trial).replay, false},
	{StepBooks, "The entries and the balance are right", (*trial).books, true},
	{StepCounters, "Each outcome is counted under its own name", (*trial).counters, true},
}

const copiesAtOnce = 8

func (t *trial) traits() provider.Traits { return t.source.Format().Traits() }

// noun is what this source's events are about.
func (t *trial) noun() string {
	if t.traits().Messages {
		return "message"
	}
	return "payment"
}

func (t *trial) begin(ctx context.Context) (string, error) {
	if t.source.Paused {
		return "", failf("The source is paused (%s), so it would hold every event. Resume it, then run the test again.", strings.TrimSuffix(t.source.PauseReason, "."))
	}
	return fmt.Sprintf("A sandbox account was funded with %s %s.", currency, funding), t.openSandbox(ctx)
}

// constraints looks at the catalog, since locks would hide a missing constraint from every other step.
func (t *trial) constraints(ctx context.Context) (string, error) {
	missing, err := verify.MissingGuards(ctx, t.DB)
	if len(missing) > 0 {
		return "", failf("%s Run hookledger verify --restore-constraints.", missing[0].Describe())
	}
	return "The database itself refuses a second event, inbox row or entry under one key.", err
}

func (t *trial) first(ctx context.Context) (string, error) {
	sample := t.sample(StepFirst)
	if !t.bills(sample) {
		return "", failf("No request could be made that the mapping reads as a billable message. Try a sample on the mapping's page.")
	}
	amount, err := t.expect(ctx, sample)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Accepted, with one entry of %s %s.", currency, amount), t.exchange(ctx, []verdict{accepted}, nil, sample)
}

func (t *trial) retry(ctx context.Context) (string, error) {
	sample := t.sample(StepFirst)
	sample.Attempt = 1
	return "Acknowledged as a duplicate by its event ID, though its bytes differ. No second entry.", t.exchange(ctx, []verdict{sameEvent}, nil, sample)
}

func (t *trial) copies(ctx context.Context) (string, error) {
	sample := t.sample(StepCopies)
	if _, err := t.expect(ctx, sample); err != nil {
		return "", err
	}
	want := append(slices.Repeat([]verdict{sameEvent}, copiesAtOnce-1), accepted)
	return fmt.Sprintf("Of %d copies of a new event, 1 was accepted and %d were duplicates. One entry.", copiesAtOnce, copiesAtOnce-1),
		t.exchange(ctx, want, nil, slices.Repeat([]provider.Sample{sample}, copiesAtOnce)...)
}

func (t *trial) newEventID(ctx context.Context) (string, error) {
	sample := t.sample(StepFirst)
	key, first := t.read(sample).ID, sample.Status()
	if sample.EventID += "-again"; t.read(sample).ID != key {
		return fmt.Sprintf("A duplicate by its %s ID, linked to the first entry.", t.noun()), t.exchange(ctx, []verdict{sameSubject}, nil, sample)
	}
	for _, status := range receipts {
		if sample.Type = event.MessageTypes + event.Type(status); status != first && first != event.Received && t.read(sample).Facts != nil {
			return t.traits().Title + " sends no event ID, so this was another status of the same message. It was filed, with no second debit.",
				t.exchange(ctx, []verdict{accepted}, nil, sample)
		}
	}
	return "", inapplicable("The mapping has no event ID and one status for a message, so a message has one event.")
}

func (t *trial) inbound(ctx context.Context) (string, error) {
	sample := received(t.sample(StepInbound))
	switch {
	case !t.traits().Messages:
		return "", inapplicable(t.traits().Title + " reports payments only, so it has no inbound messages.")
	case !t.bills(sample):
		return "", inapplicable("The mapping bills no inbound message.")
	}
	_, err := t.expect(ctx, sample)
	if err == nil {
		err = t.exchange(ctx, []verdict{accepted}, nil, sample)
	}
	if err != nil {
		return "", err
	}
	sample.Attempt = 1
	return "Accepted, then a duplicate. One debit and one inbox row, in the thread that was there.", t.exchange(ctx, []verdict{sameEvent}, nil, sample)
}

func (t *trial) stale(ctx context.Context) (string, error) {
	if t.source.WindowSeconds == 0 {
		return "", inapplicable(t.traits().Title + " signs no timestamp, so no request can be stale. A repeated request is still caught by its ID.")
	}
	sample := t.sample(StepStale)
	age := t.source.Window() + clockSkew
	sample.SignedAt = time.Now().Add(-age)
	return fmt.Sprintf("Signed %s ago, with a window of %s: refused as rejected_window.", age, t.source.Window()),
		t.exchange(ctx, []verdict{{outcome: event.RejectedWindow}}, nil, sample)
}

func (t *trial) tampered(ctx context.Context) (string, error) {
	if t.traits().SendsSecret {
		own := t.sender.Key
		defer func() { t.sender.Key = own }()
		t.sender.Key = t.source.Format().NewKey().Signing
		return "A token or password does not cover the body, so this was sent with a wrong one: refused as rejected_signature, with no entry.",
			t.exchange(ctx, []verdict{{outcome: event.RejectedSignature}}, nil, t.sample(StepTampered))
	}
	return "Changed after signing: refused as rejected_signature, with no entry.",
		t.exchange(ctx, []verdict{{outcome: event.RejectedSignature}}, sender.Tamper, t.sample(StepTampered))
}

func (t *trial) unknownType(ctx context.Context) (string, error) {
	sample := t.sample(StepUnknownType)
	if sample.Type = "smoke.unknown"; t.read(sample).Dropped == "" {
		return "", inapplicable("The mapping gives every event its status, so none is unknown.")
	}
	return "Acknowledged and dropped, because the source does not handle this type.", t.exchange(ctx, []verdict{{outcome: event.Dropped}}, nil, sample)
}

func (t *trial) replay(ctx context.Context) (string, error) {
	replayed, err := t.Intake.ReplayEvent(ctx, t.run.Actor, t.run.Evidence.V[0].Event, "Smoke test "+t.run.ID.String())
	if fault.As(err) != nil {
		return "", failf("The first event could not be replayed: %v.", err)
	} else if err != nil {
		return "", err
	}
	if err := t.checkDeliveries(ctx, []verdict{sameEvent}); err != nil {
		return "", err
	}
	if !t.traits().Messages {
		return "The stored request was verified again and was a duplicate. No second credit.", nil
	}
	record := replayed.Record
	return fmt.Sprintf("The stored request was verified again and was a duplicate. Debits: %d before, %d after. Inbox rows: %d before, %d after.",
		record.DebitsBefore, record.DebitsAfter, record.InboxRowsBefore, record.InboxRowsAfter), nil
}
