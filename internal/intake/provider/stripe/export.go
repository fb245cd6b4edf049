package stripe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// ExportColumns is those of the Dashboard's export of payments.
// The names come from public samples of the export, and not from a live account.
func (Provider) ExportColumns() []sheet.Column {
	return []sheet.Column{
		{Name: "PaymentIntent ID", Aliases: []string{"payment intent", "payment id"}},
		{Name: "id"},
		{Name: "Created date", Need: sheet.Required, Aliases: []string{"created"}},
		{Name: "Amount", Need: sheet.Required},
		{Name: "Amount Refunded", Need: sheet.Present},
		{Name: "Currency", Need: sheet.Required},
		{Name: "Status", Need: sheet.Required},
		{Name: "Captured"},
		{Name: "Mode"},
		{Name: "Refunded date"},
		{Name: "Disputed Amount"},
		{Name: "Dispute Status"},
		{Name: "Tax Amount", Aliases: []string{"amount tax", "sales tax"}},
		{Name: "Tax"},
		{Name: "Fee"},
		{Name: "Taxes On Fee"},
		{Name: "Shipping Amount", Aliases: []string{"amount shipping"}},
		{Name: "account (metadata)", Aliases: []string{"account"}},
		{Name: "Client Reference ID"},
		{Name: "Customer ID"},
		{Name: "Description"},
		{Name: "Invoice ID"},
		{Name: "Checkout Session ID"},
	}
}

var (
	paidWords   = []string{"paid", "succeeded", "refunded", "partiallyrefunded", "partialrefund", "refundpending", "disputed", "disputelost", "disputewon"}
	unpaidWords = []string{"failed", "pending", "processing", "canceled", "cancelled", "uncaptured", "incomplete", "blocked", "expired", "reversed"}
	wordMarks   = strings.NewReplacer(" ", "", "_", "", "-", "")
)

func word(row *sheet.Row, column string) string {
	return wordMarks.Replace(strings.ToLower(row.Text(column)))
}

// mayBeTaxed goes by Checkouts and invoices, which are what add tax. A file that does not show them leaves doubt only where tax is collected.
func mayBeTaxed(row *sheet.Row, file *sheet.Reader, settings provider.Settings) bool {
	may := func(column string) bool { return !row.Empty(column) || (settings.CollectsTax && !file.Has(column)) }
	return may("Checkout Session ID") || may("Invoice ID") || describesInvoice(row.Text("Description"))
}

// ReadExported reads a payment as its webhooks would have reported it, with totals in place of its refunds and dispute.
func (Provider) ReadExported(row *sheet.Row, file *sheet.Reader, settings provider.Settings) *event.Facts {
	status := word(row, "Status")
	if slices.Contains(unpaidWords, status) || strings.HasPrefix(status, "requires") || word(row, "Captured") == "false" || word(row, "Mode") == mode(!settings.Livemode) {
		return nil
	}
	paid := &event.Payment{ID: cmp.Or(row.ID("PaymentIntent ID"), row.ID("id")), Kind: event.PaymentSucceeded, Teller: event.ToldByFile, Payer: row.ID("Customer ID")}
	if !strings.HasPrefix(paid.ID, intentPrefix) {
		row.Fail("PaymentIntent ID", "is missing, and it identifies the payment; export again with all columns")
	}
	if !slices.Contains(paidWords, status) {
		row.Fail("Status", "%.40q is not a status such as Paid, Refunded or Failed", row.Text("Status"))
	}
	facts := &event.Facts{OccurredAt: row.Time("Created date"), Currency: row.Currency("Currency"), Account: ident.Account(row.ID("account (metadata)")), Payment: paid}
	amount := func(column string) money.Amount {
		row.CountOnce(column)
		read := row.CashIn(column, facts.Currency)
		if read.Sign() < 0 {
			row.Fail(column, "is negative; this must be the export of payments, and not that of the balance")
		}
		return read
	}
	facts.Amount, paid.Shipping = new(amount("Amount")), amount("Shipping Amount")
	// Earlier exports called the tax on Stripe's fee "Tax".
	tax := "Tax Amount"
	if !file.Has(tax) && (file.Has("Taxes On Fee") || !file.Has("Fee")) {
		tax = "Tax"
	}
	paid.MayBeTaxed = row.Empty(tax) && mayBeTaxed(row, file, settings)
	paid.Tax, paid.TaxUntold, paid.Invoice = amount(tax), !file.Has(tax) || paid.MayBeTaxed, row.ID("Invoice ID")
	if facts.Account == "" {
		facts.Account, paid.Naming = ident.Account(row.ID("Client Reference ID")), event.NamedByReference
	}
	switch {
	case describesInvoice(row.Text("Description")), !row.Empty("Invoice ID") && row.Empty("Checkout Session ID"):
		paid.For = event.ForInvoice
	case !row.Empty("Checkout Session ID") && row.Empty("Invoice ID"):
		paid.For = event.ForPurchase
	}

	totals := event.PaymentTotals{Of: *facts.Amount, Refunded: amount("Amount Refunded"), RefundedAt: row.Time("Refunded date")}
	for _, unit := range []time.Duration{time.Minute, 24 * time.Hour} {
		if !totals.RefundedAt.IsZero() && totals.RefundedAt.Equal(totals.RefundedAt.Truncate(unit)) {
			totals.Rounding = unit
		}
	}
	// An inquiry takes no funds.
	if dispute := word(row, "Dispute Status"); !strings.HasPrefix(dispute, "warning") && dispute != "prevented" {
		totals.Disputed, totals.Won = amount("Disputed Amount"), dispute == "won" || status == "disputewon"
	}
	if totals.Refunded.Sign() > 0 || totals.Disputed.Sign() > 0 {
		paid.Totals = &totals
	}
	paid.DisputesUntold = !file.Has("Disputed Amount")
	if paid.DisputesUntold && strings.HasPrefix(status, "dispute") {
		row.Fail("Status", "is %.40q, and the file has no Disputed Amount; export again with all columns", row.Text("Status"))
	}
	return facts
}
