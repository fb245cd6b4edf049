package stripe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Every event of a payment is keyed on its PaymentIntent.

func readIntent(intent payload.Fields, in envelope) (*event.Facts, string) {
	// A partial capture receives less than the amount.
	received := "amount_received"
	if !intent.Has(received) && intent.Has("amount") {
		received = "amount"
	}
	facts := readTopUp(intent, intent.ID("id"), received)
	paid, details := facts.Payment, intent.Object("amount_details")
	paid.Tax = minor(details.Object("tax"), "total_tax_amount", facts.Currency)
	paid.Shipping = minor(details.Object("shipping"), "amount", facts.Currency)
	if in.before(basilVersion) {
		paid.Uncaptured = minor(intent, "amount", facts.Currency).Sub(*facts.Amount).Max(money.Amount{})
	}
	if order := intent.Object("payment_details").Label("order_reference"); strings.HasPrefix(order, "in_") {
		paid.Invoice = order
	}
	if intent.Has("invoice") || paid.Invoice != "" || describesInvoice(intent.Label("description")) {
		paid.For = event.ForInvoice
	}
	return facts, ""
}

// describesInvoice reports the descriptions that Stripe gives an invoice's payment. In some versions nothing else marks one.
func describesInvoice(description string) bool {
	return slices.Contains([]string{"Subscription creation", "Subscription update", "Payment for Invoice"}, description)
}

func readCheckout(session payload.Fields, _ envelope) (*event.Facts, string) {
	session.Require("payment_status")
	if status := session.Label("payment_status"); status != "paid" {
		return nil, fmt.Sprintf("The Checkout's payment_status is %q, so no money has arrived.", status)
	}
	if !session.Has("payment_intent") {
		return nil, "The Checkout has no PaymentIntent, as with a subscription; its payment is taken from payment_intent.succeeded."
	}
	facts := readTopUp(session, session.ID("payment_intent"), "amount_total")
	paid, totals := facts.Payment, session.Object("total_details")
	if paid.Naming = event.NamedByOrder; facts.Account == "" {
		facts.Account, paid.Naming = session.Account("client_reference_id"), event.NamedByReference
	}
	paid.Tax, paid.Shipping = minor(totals, "amount_tax", facts.Currency), minor(totals, "amount_shipping", facts.Currency)
	if paid.For = event.ForPurchase; session.Label("mode") == "subscription" {
		paid.For = event.ForInvoice
	}
	if session.Has("currency_conversion") && facts.Amount.Sign() > 0 {
		paid.Converted = readConversion(session, facts)
	}
	return facts, ""
}

// readConversion reads Adaptive Pricing before 2025-03-31, when a payment's amounts were in the buyer's currency.
func readConversion(session payload.Fields, facts *event.Facts) *event.Converted {
	conversion, paid := session.Object("currency_conversion"), facts.Payment
	conversion.Require("amount_total", "source_currency")
	currency := conversion.Currency("source_currency")
	total := minor(conversion, "amount_total", currency)
	converted := &event.Converted{
		Currency: currency, Paid: total,
		Tax: total.Share(paid.Tax, *facts.Amount, currency), Shipping: total.Share(paid.Shipping, *facts.Amount, currency),
	}
	// Where the subtotal is what was bought, it is exact, and a share may be a cent off.
	bought := facts.Amount.Sub(paid.Tax).Sub(paid.Shipping)
	if paid.Tax.Sign() > 0 && conversion.Has("amount_subtotal") && bought.Equal(minor(session, "amount_subtotal", facts.Currency)) {
		converted.Tax = total.Sub(converted.Shipping).Sub(minor(conversion, "amount_subtotal", currency)).Max(money.Amount{})
	}
	return converted
}

// readInvoice reads one of any version. From 2025-03-31 it names no PaymentIntent, and has its tax and subscription elsewhere.
func readInvoice(invoice payload.Fields, in envelope) (*event.Facts, string) {
	id := invoice.ID("id")
	facts := readTopUp(invoice, cmp.Or(invoice.OptionalID("payment_intent"), id), "amount_paid")
	paid, tax := facts.Payment, minor(invoice, "tax", facts.Currency)
	paid.For, paid.Naming = event.ForInvoice, event.NamedByOrder
	for _, owner := range []payload.Fields{invoice, invoice.Object("parent")} {
		facts.Account = cmp.Or(facts.Account, owner.Object("subscription_details").Object("metadata").Account("account"))
	}
	for each := range invoice.Objects("total_taxes") {
		tax = tax.Add(minor(each, "amount", facts.Currency))
	}
	// A customer's credit at Stripe may have paid part of the total.
	if total := minor(invoice, "total", facts.Currency).Max(*facts.Amount); total.Sign() > 0 {
		paid.Tax = tax.Share(*facts.Amount, total, facts.Currency)
		paid.Shipping = minor(invoice, "amount_shipping", facts.Currency).Share(*facts.Amount, total, facts.Currency)
	}
	if paid.ID == id {
		paid.Invoice = id
		if in.before(basilVersion) || facts.Amount.Sign() == 0 || (facts.Account == "" && paid.Tax.Add(paid.Shipping).Sign() == 0) {
			return nil, "The invoice has nothing to add to a PaymentIntent."
		}
	}
	return facts, ""
}

func readInvoicePayment(link payload.Fields, _ envelope) (*event.Facts, string) {
	intent := link.Object("payment").OptionalID("payment_intent")
	if intent == "" {
		return nil, "The invoice was paid without a PaymentIntent, so it was never a top-up."
	}
	facts := readTopUp(link, intent, "amount_paid")
	facts.Payment.For, facts.Payment.Invoice = event.ForInvoice, link.OptionalID("invoice")
	return facts, ""
}

func readTopUp(object payload.Fields, id, amount string) *event.Facts {
	facts := readMoney(object, amount, &event.Payment{ID: id, Kind: event.PaymentSucceeded, Payer: object.OptionalID("customer")})
	facts.Account = object.Object("metadata").Account("account")
	return facts
}
