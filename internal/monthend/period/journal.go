package period

import (
	"github.com/hookledger/hookledger/internal/value/money"
)

// JournalLine is one line of the journal entry that books a period in one currency. Each currency's debits equal its credits.
type JournalLine struct {
	Currency      money.Currency
	Account       string
	Debit, Credit money.Amount
}

// Journal returns the lines that book the period, without those whose amount is zero.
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
