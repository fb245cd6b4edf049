package smoke

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func (t *trial) reserved(ctx context.Context) (string, error) {
	sample := t.sample(StepReserved)
	sample.Segments, sample.Amount = 0, nil
	switch {
	case !t.traits().Messages:
		return "", inapplicable(t.traits().Title + " reports payments only, so nothing is reserved for it.")
	case sample.Status() == event.Received:
		return "", inapplicable("The mapping bills no outbound message, so nothing is reserved for it.")
	}
	// More than the sample states, so that only the reservation can give the right debit.
	message, segments := t.read(sample).Facts.Message, 3
	if t.traits().Messaging.ByPart || !message.Channel.BySegment() {
		segments = 1
	}
	quoted := outboundPrice.Times(segments)
	granted, err := t.reserve(ctx, message, segments)
	if err == nil {
		err = t.expectReserved(ctx, quoted)
	}
	how := "carried the reservation in " + t.traits().Carrier.Field
	if sample.Reservation = granted; err == nil && t.read(sample).Facts.Message.Reservation == "" {
		how, err = "was linked to the reservation, as the mapping has no field for one", t.link(ctx, granted, message)
	}
	if err != nil {
		return "", err
	}
	t.posted = append(t.posted, quoted.Neg())
	if err := t.exchange(ctx, []verdict{accepted}, nil, sample); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %s was set aside. The message %s, and settled it with one debit of that amount.", currency, quoted, how),
		t.expectReserved(ctx, money.Amount{})
}

func (t *trial) reserve(ctx context.Context, message *event.Message, segments int) (ident.Reservation, error) {
	ask := reservation.Ask{
		Key: reservation.Key{Account: t.run.Sandbox, Reference: message.ID},
		Own: cmp.Or(message.From, ownNumber), Outside: cmp.Or(message.To, outsideNumber),
		Channel: message.Channel, Segments: segments, Lifetime: runWithin, Sandbox: true,
	}
	t.threads[[2]address.Address{ask.Own, ask.Outside}] = true
	granted, err := intake.ReserveAlone(ctx, t.DB, ask)
	return granted.ID, err
}

func (t *trial) link(ctx context.Context, id ident.Reservation, message *event.Message) error {
	return intake.LinkAlone(ctx, t.DB, id, t.source.Name, event.Key{Namespace: event.SandboxNamespace(t.run.Sandbox), ID: message.ID})
}

func (t *trial) expectReserved(ctx context.Context, want money.Amount) error {
	sandbox, err := account.Get(ctx, t.DB, t.run.Sandbox)
	if err == nil && !sandbox.Reserved.Equal(want) {
		return failf("The sandbox has %s reserved, and should have %s.", sandbox.Reserved, want)
	}
	return err
}
