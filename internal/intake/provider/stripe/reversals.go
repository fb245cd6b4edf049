package stripe

import (
	"fmt"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

const neverCaptured = "The charge was never captured, so it was never a top-up."

// readReversal reads a refund or a dispute. It names no account, since it takes its top-up's.
func readReversal(object payload.Fields, amount string) (*event.Facts, string) {
	payment := &event.Payment{ID: object.ID("id"), Kind: event.PaymentReversed, TopUp: object.OptionalID("payment_intent")}
	if payment.TopUp == "" {
		return nil, "The charge was made without a PaymentIntent, so it was never a top-up."
	}
	return readMoney(object, amount, payment), ""
}

// undo makes a reversal its own undoing, under a key of its own.
func undo(object payload.Fields, reversal *event.Payment, word string) {
	reversal.Kind, reversal.Reversal, reversal.ID = event.PaymentReinstated, reversal.ID, object.Key("id", reversal.ID, word)
}

func readRefund(refund payload.Fields, _ envelope) (*event.Facts, string) {
	refund.Require("status")
	status := refund.Label("status")
	failed := status == "failed" || status == "canceled"
	switch {
	case refund.Label("reason") == "expired_uncaptured_charge":
		return nil, neverCaptured
	case status != "succeeded" && !failed:
		return nil, fmt.Sprintf("The refund's status is %q, and only one that has succeeded moves money.", status)
	}
	facts, dropped := readReversal(refund, "amount")
	if facts == nil {
		return nil, dropped
	}
	if facts.Payment.MadeAt = refund.Time("created"); failed {
		undo(refund, facts.Payment, "failed")
	}
	return facts, ""
}

// readRefundedCharge takes the running total, in the versions where a refund has no event of its own.
func readRefundedCharge(charge payload.Fields, in envelope) (*event.Facts, string) {
	switch {
	case !in.before(refundEventsVersion):
		return nil, "charge.refunded states a running total; in this API version, refunds are taken from refund.created and refund.updated."
	case !charge.Bool("captured", true):
		return nil, neverCaptured
	}
	facts, dropped := readReversal(charge, "amount_refunded")
	if facts == nil {
		return nil, dropped
	}
	totals := &event.PaymentTotals{Of: minor(charge, "amount", facts.Currency), Refunded: *facts.Amount, RefundedAt: in.created}
	if charge.Has("amount_captured") {
		captured := minor(charge, "amount_captured", facts.Currency)
		totals.Of, totals.Refunded = captured, totals.Refunded.Sub(totals.Of.Sub(captured).Max(money.Amount{}))
	}
	facts.Payment.ID, facts.Payment.Totals = facts.Payment.TopUp, totals
	return facts, ""
}

func readWithdrawal(dispute payload.Fields, _ envelope) (*event.Facts, string) {
	facts, dropped := readReversal(dispute, "amount")
	if facts != nil {
		facts.Payment.Dispute = true
	}
	return facts, dropped
}

func readReinstatement(dispute payload.Fields, in envelope) (*event.Facts, string) {
	facts, dropped := readWithdrawal(dispute, in)
	if facts == nil {
		return nil, dropped
	}
	undo(dispute, facts.Payment, "reinstated")
	facts.Payment.Lost = dispute.Label("status") == "lost"
	var back money.Amount
	// These are in the currency of our balance at Stripe, and tell nothing exact of a dispute in another.
	for movement := range dispute.Objects("balance_transactions") {
		if !strings.HasPrefix(movement.Code("amount"), "-") && (!movement.Has("currency") || movement.Currency("currency") == facts.Currency) {
			back = back.Add(minor(movement, "amount", facts.Currency))
		}
	}
	if back.Sign() > 0 && back.Cmp(*facts.Amount) < 0 {
		facts.Payment.GivenBack = &back
	}
	return facts, ""
}
