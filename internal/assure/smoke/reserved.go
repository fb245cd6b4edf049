package smoke

import (
	"context"
	"fmt"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// More than the sample states, so that only the reservation can give the right debit.
const reservedSegments = 3

func (t *trial) reserved(ctx context.Context) (string, error) {
	if !t.traits().Messages {
		return "", inapplicable(t.traits().Title + " reports payments only, so nothing is reserved for it.")
	}
	granted, err := intake.ReserveAlone(ctx, t.DB, reservation.Ask{
		Key:     reservation.Key{Account: t.run.Sandbox, Reference: t.run.ID.String()},
		Outside: outsideNumber, Channel: event.SMS, Segments: reservedSegments, Lifetime: runWithin, Sandbox: true,
	})
	if err != nil {
		return "", err
	}
	quoted := outboundPrice.Times(reservedSegments)
	if err := t.expectReserved(ctx, quoted); err != nil {
		return "", err
	}
	sample := t.sample(StepReserved)
	sample.Reservation, sample.Segments, sample.Amount = granted.ID, 0, nil
	t.posted = append(t.posted, quoted.Neg())
	if err := t.exchange(ctx, []verdict{accepted}, nil, sample); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %s was set aside. The message carried the reservation in %s, and settled it with one debit of that amount.",
		currency, quoted, t.traits().Carrier.Field), t.expectReserved(ctx, money.Amount{})
}

func (t *trial) expectReserved(ctx context.Context, want money.Amount) error {
	sandbox, err := account.Get(ctx, t.DB, t.run.Sandbox)
	if err == nil && !sandbox.Reserved.Equal(want) {
		return failf("The sandbox has %s reserved, and should have %s.", sandbox.Reserved, want)
	}
	return err
}
