package stripe

import (
	"fmt"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func readIntent(intent payload.Fields) (*event.Facts, string) {
	// A partial capture receives less than the amount.
	amount := "amount_received"
	if !intent.Has(amount) && intent.Has("amount") {
		amount = "amount"
	}
	return readTopUp(intent, "id", amount), ""
}

// readCheckout keys on the PaymentIntent, so that its own event credits nothing more.
func readCheckout(session payload.Fields) (*event.Facts, string) {
	session.Require("payment_status")
	if status := session.Label("payment_status"); status != "paid" {
		return nil, fmt.Sprintf("The Checkout's payment_status is %q, so no money has arrived.", status)
	}
	if !session.Has("payment_intent") {
		return nil, "The Checkout has no PaymentIntent, as with a subscription; its payment is taken from payment_intent.succeeded."
	}
	facts := readTopUp(session, "payment_intent", "amount_total")
	if facts.Account == "" {
		facts.Account = session.Account("client_reference_id")
	}
	return facts, ""
}

func readTopUp(object payload.Fields, id, amount string) *event.Facts {
	payment := &event.Payment{ID: object.ID(id), Kind: event.PaymentSucceeded, Payer: object.OptionalID("customer")}
	facts := readMoney(object, amount, payment)
	facts.Account = object.Object("metadata").Account("account")
	return facts
}

func readRefund(refund payload.Fields) (*event.Facts, string) {
	refund.Require("status")
	if status := refund.Label("status"); status != "succeeded" {
		return nil, fmt.Sprintf("The refund's status is %q, and only one that has succeeded moves money.", status)
	}
	return readReversal(refund)
}

// readReversal reads a refund or a dispute. It names no account, since it takes its top-up's.
func readReversal(object payload.Fields) (*event.Facts, string) {
	payment := &event.Payment{ID: object.ID("id"), Kind: event.PaymentReversed, TopUp: object.OptionalID("payment_intent")}
	if payment.TopUp == "" {
		return nil, "The charge was made without a PaymentIntent, so it was never a top-up."
	}
	return readMoney(object, "amount", payment), ""
}

func readReinstatement(dispute payload.Fields) (*event.Facts, string) {
	facts, dropped := readReversal(dispute)
	if facts != nil {
		payment := facts.Payment
		payment.Kind, payment.Reversal = event.PaymentReinstated, payment.ID
		payment.ID = dispute.Key("id", payment.ID, "reinstated")
	}
	return facts, dropped
}

func readMoney(object payload.Fields, amount string, payment *event.Payment) *event.Facts {
	object.Require(amount, "currency")
	facts := &event.Facts{Currency: object.Currency("currency"), Payment: payment}
	if units := object.Amount(amount); units != nil {
		if !units.Decimal().IsInteger() {
			object.Refuse(amount, "must be a whole number of the currency's smallest unit")
		}
		facts.Amount = new(money.FromMinor(units.Decimal().IntPart(), places(facts.Currency)))
	}
	return facts
}

// places is Stripe's number of decimals, which is not always ISO 4217's: ISK and UGX come in hundredths.
func places(currency money.Currency) int32 {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "JOD", "KWD", "OMR", "TND":
		return 3
	}
	return 2
}
