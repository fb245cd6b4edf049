package period

import (
	"io"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// exported is an account's line, or a currency's total, in a file.
type exported struct {
	Total
	account ident.Account
	name    string
}

func (e exported) ifCosted(amount money.Amount) *money.Amount {
	if !e.Costed() {
		return nil
	}
	return &amount
}

var figureFields = []sheet.Field[exported]{
	sheet.TextField("currency", func(e exported) money.Currency { return e.Currency }),
	sheet.AmountField("opening", func(e exported) money.Amount { return e.Opening }),
	sheet.AmountField("imported", func(e exported) money.Amount { return e.Imported }),
	sheet.AmountField("topups", func(e exported) money.Amount { return e.TopUps }),
	sheet.AmountField("reversals", func(e exported) money.Amount { return e.Reversals }),
	sheet.AmountField("usage", func(e exported) money.Amount { return e.Usage }),
	sheet.AmountField("refunds", func(e exported) money.Amount { return e.Refunds }),
	sheet.AmountField("adjustments", func(e exported) money.Amount { return e.Adjustments }),
	sheet.AmountField("closing", func(e exported) money.Amount { return e.Closing }),
	sheet.AmountField("liability", func(e exported) money.Amount { return e.Liability }),
	sheet.AmountField("overdrawn", func(e exported) money.Amount { return e.Overdrawn }),
	sheet.WholeField("debits", func(e exported) int { return e.Debits }),
	sheet.WholeField("costed_debits", func(e exported) int { return e.CostedDebits }),
	sheet.OptionalAmountField("costed_revenue", func(e exported) *money.Amount { return e.ifCosted(e.CostedRevenue) }),
	sheet.OptionalAmountField("cost", func(e exported) *money.Amount { return e.ifCosted(e.Cost) }),
	sheet.OptionalAmountField("margin", func(e exported) *money.Amount { return e.ifCosted(e.Margin()) }),
	sheet.WholeField("late_entries", func(e exported) int { return e.LateEntries }),
	sheet.AmountField("late", func(e exported) money.Amount { return e.Late }),
}

var purposeFields = []sheet.Field[exported]{
	sheet.AmountField("cash", exported.Cash),
	sheet.AmountField("tax", func(e exported) money.Amount { return e.Tax }),
	sheet.AmountField("shipping", func(e exported) money.Amount { return e.Shipping }),
	sheet.AmountField("payments", func(e exported) money.Amount { return e.Payments }),
	sheet.AmountField("promotions", func(e exported) money.Amount { return e.Promotions }),
	sheet.AmountField("fees", func(e exported) money.Amount { return e.Fees }),
	sheet.AmountField("net_usage", func(e exported) money.Amount { return e.NetUsage }),
	sheet.AmountField("other", func(e exported) money.Amount { return e.Other }),
}

// ExportAccounts writes a row for each account, and no row of totals, so that every column sums.
func (r Report) ExportAccounts(out io.Writer, format sheet.Format) error {
	rows := make([]exported, len(r.Lines.V))
	for i, line := range r.Lines.V {
		rows[i] = exported{Total{}.with(line), line.Account, line.Name}
	}
	return r.export(out, format, rows,
		sheet.TextField("account", func(e exported) ident.Account { return e.account }),
		sheet.TextField("name", func(e exported) string { return e.name }))
}

// ExportTotals writes a row for each currency.
func (r Report) ExportTotals(out io.Writer, format sheet.Format) error {
	var rows []exported
	for _, total := range r.Totals() {
		rows = append(rows, exported{Total: total})
	}
	return r.export(out, format, rows, sheet.WholeField("accounts", func(e exported) int { return e.Accounts }))
}

func (r Report) export(out io.Writer, format sheet.Format, rows []exported, leading ...sheet.Field[exported]) error {
	return sheet.ExportAll(out, format, slices.Concat(leading, figureFields, periodFields[exported](r), purposeFields), rows)
}

func periodFields[Row any](r Report) []sheet.Field[Row] {
	return []sheet.Field[Row]{
		sheet.TimeField("from", func(Row) time.Time { return r.From }),
		sheet.TimeField("to", func(Row) time.Time { return r.To }),
	}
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
