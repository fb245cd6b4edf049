package smoke

import (
	"context"
	"errors"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Numbers that are reserved for fiction.
const (
	ownNumber     address.Address = "+12025550198"
	outsideNumber address.Address = "+12025550199"
)

// A mapping may have only some of these. Those that bill under every provider come first.
var receipts = []event.Status{event.Delivered, event.Sent, event.Read, event.Undelivered, event.Queued, event.Failed}

// sample is an event that moves money: an outbound message, or a top-up where the provider has no messages.
// Its IDs come from the step that it belongs to.
func (t *trial) sample(of StepName) provider.Sample {
	seed := t.run.ID.String() + "-" + string(of)
	sample := provider.Sample{
		EventID: seed, SubjectID: seed + "-" + t.noun(), Account: t.run.Sandbox, Currency: currency, OccurredAt: t.run.StartedAt,
		Type: "payment.succeeded", Amount: &paymentAmount,
	}
	if !t.traits().Messages {
		return sample
	}
	sample.From, sample.To, sample.Text, sample.Segments, sample.Amount = ownNumber, outsideNumber, "Hookledger smoke test", 1, &outboundPrice
	for _, status := range receipts {
		if sample.Type = event.MessageTypes + event.Type(status); t.bills(sample) {
			return sample
		}
	}
	return received(sample)
}

func received(sample provider.Sample) provider.Sample {
	sample.Type, sample.From, sample.To, sample.Amount = "message.received", outsideNumber, ownNumber, &inboundPrice
	return sample
}

// read is the sample as the source will read it. It has no facts where the provider has no form for it.
func (t *trial) read(sample provider.Sample) event.Item {
	request, err := t.sender.Sign(sample)
	if errors.Is(err, provider.ErrCannotSend) {
		return event.Item{}
	}
	return t.source.Format().Parse(request, t.source.Settings())[0]
}

func (t *trial) bills(sample provider.Sample) bool {
	facts := t.read(sample).Facts
	return facts != nil && (facts.Message == nil || facts.Message.Charge != event.ChargeNone)
}

// channels are those that the run's messages will be read as.
func (t *trial) channels() (channels []event.Channel) {
	first := t.sample(StepFirst)
	for _, sample := range []provider.Sample{first, received(first)} {
		if facts := t.read(sample).Facts; facts != nil && facts.Message != nil {
			channels = append(channels, facts.Message.Channel)
		}
	}
	return slices.Compact(channels)
}

// expect notes that the sample's subject should have exactly one entry from now on, and returns its amount.
// A receipt that lacks an address gets it as a real one would, from a reservation.
func (t *trial) expect(ctx context.Context, sample provider.Sample) (money.Amount, error) {
	amount, message := *sample.Amount, t.read(sample).Facts.Message
	if message == nil {
		t.posted = append(t.posted, amount)
		return amount, nil
	}
	t.posted = append(t.posted, amount.Neg())
	if own, outside := message.Addresses(); own != "" && outside != "" {
		t.threads[[2]address.Address{own, outside}] = true
		return amount.Neg(), nil
	}
	granted, err := t.reserve(ctx, message, 1)
	if err == nil {
		err = t.link(ctx, granted, message)
	}
	return amount.Neg(), err
}
