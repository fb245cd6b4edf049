package rules

import (
	"slices"

	"github.com/hookledger/hookledger/internal/books/payment"
)

// An invoice's event may state its tax and account, while another event says which payment paid it.

// linkInvoice records which payment paid the invoice, even if the event is held.
func (b *Books) linkInvoice(try attempt) {
	stated := try.facts.Payment
	if stated.Invoice == "" || stated.InvoiceAlone() {
		return
	}
	link := payment.InvoiceLink{Invoice: stated.Invoice, PaymentID: stated.ID, Amount: *try.facts.Amount}
	if b.firstChange(link.Invoice + " " + link.PaymentID) {
		b.changes.Payments.Invoices = append(b.changes.Payments.Invoices, link)
	}
	// Two held events of a payment must not wake each other for good.
	if !try.Retries {
		b.changes.Journal.Subjects = append(b.changes.Journal.Subjects, link.Invoice)
	}
}

// resolveInvoice makes an invoice's event one of the payment that paid all of it. It reports false until that is known.
func (b *Books) resolveInvoice(try *attempt) bool {
	facts, stated := *try.facts, *try.facts.Payment
	if !stated.InvoiceAlone() {
		return true
	}
	i := slices.IndexFunc(b.known.Invoices, func(link payment.InvoiceLink) bool {
		return link.Invoice == stated.Invoice && link.Amount.Equal(*facts.Amount)
	})
	if i >= 0 {
		stated.ID, facts.Payment, try.facts = b.known.Invoices[i].PaymentID, &stated, &facts
	}
	return i >= 0
}
