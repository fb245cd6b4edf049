package period

import (
	"io"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/money"
)

// JournalLine is one line of the journal entry that books a period in one currency. Each currency's debits equal its credits.
type JournalLine struct {
	Currency      money.Currency
	Account       string
	Debit, Credit money.Amount
}

// Journal leaves out the lines of nothing.
func (r Report) Journal() (lines []JournalLine) {
	for _, total := range r.Totals() {
		// A positive amount is a debit.
		book := func(account string, amount money.Amount) {
			if amount.Sign() != 0 {
				lines = append(lines, JournalLine{total.Currency, account, amount.Max(money.Amount{}), amount.Neg().Max(money.Amount{})})
			}
		}
		book("Cash", total.Cash())
		book("Tax collected", total.Tax.Neg())
		book("Shipping collected", total.Shipping.Neg())
		book("Promotions", total.Promotions)
		book("Usage", total.NetUsage)
		book("Fees", total.Fees)
		book("Other adjustments", total.Other)
		book("Balances moved in", total.Imported)
		book("Customers' prepaid balances", total.Opening.Sub(total.Closing))
	}
	return lines
}

// ExportJournal writes the journal's lines.
func (r Report) ExportJournal(out io.Writer, format sheet.Format) error {
	return sheet.ExportAll(out, format, append([]sheet.Field[JournalLine]{
		sheet.TextField("currency", func(l JournalLine) money.Currency { return l.Currency }),
		sheet.TextField("account", func(l JournalLine) string { return l.Account }),
		sheet.AmountField("debit", func(l JournalLine) money.Amount { return l.Debit }),
		sheet.AmountField("credit", func(l JournalLine) money.Amount { return l.Credit }),
	}, periodFields[JournalLine](r)...), r.Journal())
}
