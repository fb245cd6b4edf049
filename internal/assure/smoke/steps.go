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
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

// script is the test. A step returns what it saw, in a sentence, or a failure or inapplicable.
var script = []struct {
	name  StepName
	title string
	take  func(*trial, context.Context) (string, error)
	// alone marks a step whose failure leaves the rest worth running.
	alone bool
}{
	{StepSource, "The source is running", (*trial).begin, false},
	{StepConstraints, "The unique constraints are in force", (*trial).constraints, true},
	{StepFirst, "An event", (*trial).first, false},
	{StepRetry, "Its retry", (*trial).retry, false},
	{StepCopies, "Several copies at once", (*trial).copies, false},
	{StepNewEventID, "A new event ID, the same subject", (*trial).newEventID, false},
	{StepInbound, "An inbound message twice", (*trial).inbound, false},
	{StepReserved, "A reservation and its message", (*trial).reserved, false},
	{StepStale, "A stale signature", (*trial).stale, false},
	{StepTampered, "A tampered body", (*trial).tampered, false},
	{StepUnknownType, "An unknown type", (*trial).unknownType, false},
	{StepReplay, "A forced replay", (*trial).replay, false},
	{StepBooks, "The books are exact", (*trial).books, true},
	{StepCounters, "Each outcome is counted under its own name", (*trial).counters, true},
}

const (
	copiesAtOnce = 8
	// Numbers that are reserved for fiction.
	ownNumber     address.Address = "+12025550198"
	outsideNumber address.Address = "+12025550199"
)

func (t *trial) traits() provider.Traits { return t.source.Format().Traits() }

// noun is what this source's events are about.
func (t *trial) noun() string {
	if t.traits().Messages {
		return "message"
	}
	return "payment"
}

// sample is an event that moves money: an outbound message, or a top-up where the provider has no messages.
// Its IDs come from the step that it belongs to.
func (t *trial) sample(of StepName) provider.Sample {
	seed := t.run.ID.String() + "-" + string(of)
	sample := provider.Sample{
		EventID: seed, SubjectID: seed + "-" + t.noun(), Account: t.run.Sandbox, Currency: currency, OccurredAt: t.run.StartedAt,
		Type: "payment.succeeded", Amount: &paymentAmount,
	}
	if t.traits().Messages {
		sample.Type, sample.Amount = "message.delivered", &outboundPrice
		sample.From, sample.To, sample.Text, sample.Segments = ownNumber, outsideNumber, "Hookledger smoke test", 1
	}
	return sample
}

// expect notes that the sample's subject should have exactly one entry from now on, and returns its amount.
func (t *trial) expect(sample provider.Sample) money.Amount {
	amount := *sample.Amount
	if t.traits().Messages {
		amount = amount.Neg()
	}
	t.posted = append(t.posted, amount)
	return amount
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
	amount := t.expect(sample)
	return fmt.Sprintf("Accepted, with one entry of %s %s.", currency, amount), t.exchange(ctx, []verdict{accepted}, nil, sample)
}

func (t *trial) retry(ctx context.Context) (string, error) {
	sample := t.sample(StepFirst)
	sample.Attempt = 1
	return "Acknowledged as a duplicate by its event ID, though its bytes differ. No second entry.", t.exchange(ctx, []verdict{sameEvent}, nil, sample)
}

func (t *trial) copies(ctx context.Context) (string, error) {
	sample := t.sample(StepCopies)
	t.expect(sample)
	want := append(slices.Repeat([]verdict{sameEvent}, copiesAtOnce-1), accepted)
	return fmt.Sprintf("Of %d copies of a new event, 1 was accepted and %d were duplicates. One entry.", copiesAtOnce, copiesAtOnce-1),
		t.exchange(ctx, want, nil, slices.Repeat([]provider.Sample{sample}, copiesAtOnce)...)
}

func (t *trial) newEventID(ctx context.Context) (string, error) {
	sample := t.sample(StepFirst)
	sample.EventID += "-again"
	if t.traits().DerivedEventID {
		sample.Type = "message.sent"
		return t.traits().Title + " sends no event ID, so this was another status of the same message. It was filed, with no second debit.",
			t.exchange(ctx, []verdict{accepted}, nil, sample)
	}
	return fmt.Sprintf("A duplicate by its %s ID, linked to the first entry.", t.noun()), t.exchange(ctx, []verdict{sameSubject}, nil, sample)
}

func (t *trial) inbound(ctx context.Context) (string, error) {
	if !t.traits().Messages {
		return "", inapplicable(t.traits().Title + " reports payments only, so it has no inbound messages.")
	}
	sample := t.sample(StepInbound)
	sample.Type, sample.From, sample.To, sample.Amount = "message.received", outsideNumber, ownNumber, &inboundPrice
	t.expect(sample)
	if err := t.exchange(ctx, []verdict{accepted}, nil, sample); err != nil {
		return "", err
	}
	sample.Attempt = 1
	return "Accepted, then a duplicate. One debit and one inbox row, in the thread that was there.", t.exchange(ctx, []verdict{sameEvent}, nil, sample)
}

func (t *trial) stale(ctx context.Context) (string, error) {
	if t.source.WindowSeconds == 0 {
		return "", inapplicable(t.traits().Title + " signs no time, so no request can be stale. Keys alone protect this source.")
	}
	sample := t.sample(StepStale)
	age := t.source.Window() + clockSkew
	sample.SignedAt = time.Now().Add(-age)
	return fmt.Sprintf("Signed %s ago, with a window of %s: refused as rejected_window.", age, t.source.Window()),
		t.exchange(ctx, []verdict{{outcome: event.RejectedWindow}}, nil, sample)
}

func (t *trial) tampered(ctx context.Context) (string, error) {
	return "Changed after signing: refused as rejected_signature, with no entry.",
		t.exchange(ctx, []verdict{{outcome: event.RejectedSignature}}, sender.Tamper, t.sample(StepTampered))
}

func (t *trial) unknownType(ctx context.Context) (string, error) {
	sample := t.sample(StepUnknownType)
	sample.Type = "smoke.unknown"
	return "Acknowledged and dropped, as it is outside the contract.", t.exchange(ctx, []verdict{{outcome: event.Dropped}}, nil, sample)
}

func (t *trial) replay(ctx context.Context) (string, error) {
	replayed, err := t.Intake.ReplayEvent(ctx, t.run.Actor, t.run.Evidence.V[0].Event, "Smoke test "+t.run.ID.String())
	if fault.As(err) != nil {
		return "", failf("The first event could not be replayed: %v.", err)
	} else if err != nil {
		return "", err
	}
	if err := t.judge(ctx, []verdict{sameEvent}); err != nil {
		return "", err
	}
	if !t.traits().Messages {
		return "The stored request passed the gate again and was a duplicate. No second credit.", nil
	}
	record := replayed.Record
	return fmt.Sprintf("The stored request passed the gate again and was a duplicate. Debits: %d before, %d after. Inbox rows: %d before, %d after.",
		record.DebitsBefore, record.DebitsAfter, record.InboxRowsBefore, record.InboxRowsAfter), nil
}
