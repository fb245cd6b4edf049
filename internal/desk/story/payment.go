package story

import (
	"context"
	"fmt"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func (s subject) withPayment(ctx context.Context, q postgres.Querier, paid *payment.Payment) (subject, error) {
	parts, err := postgres.Select[*payment.Payment](ctx, q, postgres.SelectFrom[payment.Payment]("payments")+`WHERE part_of = $1`, paid.PartOf)
	s.paid, s.Payment = paid, paid.ID
	for _, part := range parts {
		if part.ID == paid.PartOf {
			s.whole = part
		}
		if part.ID == paid.ID || paid.ID == paid.PartOf {
			s.IDs = append(s.IDs, part.PaymentID)
		}
	}
	return s, err
}

// OfPayment is a payment's answer, with its worth in the place of the counts.
func OfPayment(ctx context.Context, q postgres.Querier, paid payment.Payment) (Answer, error) {
	of, err := subject{Namespace: paid.Namespace, Kind: event.PaymentTypes}.withPayment(ctx, q, &paid)
	if err != nil {
		return Answer{}, err
	}
	records, err := recordsOf(ctx, q, of)
	if err != nil {
		return Answer{}, err
	}
	answer, figures := records[0].Answer(), paid.Figures.V
	answer.Counts = fmt.Sprintf("Worth %s %s to %s.", figures.Currency, figures.Worth, figures.DueTo)
	if figures.DueTo == "" {
		answer.Counts = "It is not a top-up for any account."
	}
	switch {
	case paid.Review == payment.Differs || paid.Review == payment.Left:
		answer.Counts += fmt.Sprintf(" %s was credited %s.", paid.Account, figures.Posted.Credit)
	case paid.Story.V.Settled:
		answer.Counts = "An earlier system credited this payment."
	}
	return answer, nil
}

// worth reports what has happened to the whole payment, from any of its parts.
func (r Record) worth() (found []Finding) {
	if r.Whole == nil || r.Whole.Figures.V == nil {
		return nil
	}
	figures := r.Whole.Figures.V
	add := func(each Finding) {
		each.Path, each.Link = "/payments/"+r.Whole.ID.String(), "Open the payment"
		found = append(found, each)
	}
	switch {
	case r.Whole.Review == payment.Differs:
		add(Finding{
			State: Waiting, Badge: "Worth differs", Says: "The amount credited differs from the payment’s worth.",
			Who: auth.Finance, Remedy: "Finance confirms the difference.",
		})
	case r.Whole.Review == payment.Left:
		add(Finding{State: Closed, Badge: "Worth differs", Says: "The amount credited differs from the payment’s worth. Finance chose to leave the difference."})
	case figures.DueTo == "" && len(r.Unapplied) == 0:
		add(Finding{State: Closed, Badge: "Not credited", Says: "It is not credited to any account."})
	}
	gone := func(badge, how string, amount money.Amount) {
		if amount.Sign() > 0 {
			says := fmt.Sprintf("Of the payment’s %s %s, %s is %s.", figures.Currency, figures.Paid, amount, how)
			add(Finding{State: Fine, Badge: badge, Says: says, ForCustomer: says})
		}
	}
	gone("Refunded", "refunded", figures.Refunded)
	gone("Disputed", "taken back by a dispute", figures.Disputed)
	if r.Payment.Kind == event.PaymentReversed && figures.Refunded.Add(figures.Disputed).Sign() == 0 {
		const says = "No part of the payment is refunded or disputed any more."
		add(Finding{State: Fine, Badge: "Undone", Says: says, ForCustomer: says})
	}
	return found
}
