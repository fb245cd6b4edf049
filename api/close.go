package api

import (
	"io"
	"slices"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func closeRoutes() []route {
	return slices.Concat(
		[]route{
			getBy("/close", auth.ManageAccounts, parsePeriod, getClose),
			postBy("/close", auth.ManageAccounts, parsePeriod, closePeriod),
			listBy("/close/accounts", auth.ManageAccounts, parsePeriod, listCloseLines, presentCloseLine),
			list("/close/late", auth.ManageAccounts, parsePeriod, period.ListLate, presentLate),
		},
		exports("/close", auth.Export, parsePeriod, exportReport(period.Report.ExportTotals)),
		exports("/close/accounts", auth.Export, parsePeriod, exportReport(period.Report.ExportAccounts)),
		exports("/close/journal", auth.Export, parsePeriod, exportReport(period.Report.ExportJournal)),
		exports("/close/late", auth.Export, parsePeriod, exportLate),
	)
}

func parsePeriod(r *query.Reader) query.Window {
	window := period.ParseWindow(r)
	if window == (query.Window{}) {
		r.Fail(fault.Invalid("month", "is required, unless from and to are given"))
	}
	return window
}

type figuresReply struct {
	Currency     money.Currency `json:"currency"`
	Opening      money.Amount   `json:"opening"`
	Imported     money.Amount   `json:"imported"`
	TopUps       money.Amount   `json:"topups"`
	Reversals    money.Amount   `json:"reversals"`
	Usage        money.Amount   `json:"usage"`
	Refunds      money.Amount   `json:"refunds"`
	Adjustments  money.Amount   `json:"adjustments"`
	Closing      money.Amount   `json:"closing"`
	Cash         money.Amount   `json:"cash"`
	Tax          money.Amount   `json:"tax"`
	Shipping     money.Amount   `json:"shipping"`
	Payments     money.Amount   `json:"payments"`
	Promotions   money.Amount   `json:"promotions"`
	Fees         money.Amount   `json:"fees"`
	NetUsage     money.Amount   `json:"net_usage"`
	Other        money.Amount   `json:"other"`
	Debits       int            `json:"debits"`
	CostedDebits int            `json:"costed_debits"`
	Cost         *money.Amount  `json:"cost"`
	Margin       *money.Amount  `json:"margin"`
	LateEntries  int            `json:"late_entries"`
	Late         money.Amount   `json:"late"`
}

func presentFigures(currency money.Currency, f period.Figures) figuresReply {
	reply := figuresReply{
		Currency: currency, Opening: f.Opening, Imported: f.Imported, TopUps: f.TopUps, Reversals: f.Reversals, Usage: f.Usage,
		Refunds: f.Refunds, Adjustments: f.Adjustments, Closing: f.Closing, Debits: f.Debits, CostedDebits: f.CostedDebits,
		LateEntries: f.LateEntries, Late: f.Late,
		Cash: f.Cash(), Tax: f.Tax, Shipping: f.Shipping, Payments: f.Payments, Promotions: f.Promotions, Fees: f.Fees, NetUsage: f.NetUsage, Other: f.Other,
	}
	if f.Costed() {
		reply.Cost, reply.Margin = &f.Cost, new(f.Margin())
	}
	return reply
}

type closeReply struct {
	From   instant           `json:"from"`
	To     instant           `json:"to"`
	Final  bool              `json:"final"`
	Totals []closeTotalReply `json:"totals"`
	Open   []period.OpenItem `json:"open"`
}

type closeTotalReply struct {
	figuresReply
	Accounts  int          `json:"accounts"`
	Liability money.Amount `json:"liability"`
	Overdrawn money.Amount `json:"overdrawn"`
}

func getClose(c *call, window query.Window) (closeReply, error) {
	return presentClose(period.Review(c.ctx, c.DB, window))
}

func closePeriod(c *call, window query.Window, _ none) (closeReply, error) {
	return presentClose(period.Close(c.ctx, c.DB, c.actor, window))
}

func presentClose(report period.Report, err error) (closeReply, error) {
	return closeReply{instant(report.From), instant(report.To), report.Final(), each(report.Totals(), func(t period.Total) closeTotalReply {
		return closeTotalReply{presentFigures(t.Currency, t.Figures), t.Accounts, t.Liability, t.Overdrawn}
	}), all(report.Open.V)}, err
}

type closeLineReply struct {
	Account ident.Account `json:"account"`
	Name    string        `json:"name"`
	figuresReply
}

func presentCloseLine(l period.Line) closeLineReply {
	return closeLineReply{l.Account, l.Name, presentFigures(l.Currency, l.Figures)}
}

func listCloseLines(c *call, window query.Window, page query.Page) (query.List[period.Line], error) {
	report, err := period.Read(c.ctx, c.DB, window)
	if err != nil {
		return query.List[period.Line]{}, err
	}
	return report.Page(page)
}

func exportReport(write func(period.Report, io.Writer, sheet.Format) error) func(*call, sheet.Format, query.Window) error {
	return func(c *call, format sheet.Format, window query.Window) error {
		report, err := period.Read(c.ctx, c.DB, window)
		if err != nil {
			return err
		}
		return write(report, c.out, format)
	}
}

type latePostingReply struct {
	ID         ident.Entry    `json:"id"`
	Account    ident.Account  `json:"account"`
	Kind       ledger.Kind    `json:"kind"`
	Amount     money.Amount   `json:"amount"`
	Currency   money.Currency `json:"currency"`
	MessageID  string         `json:"message_id"`
	OccurredAt instant        `json:"occurred_at"`
	PostedAt   instant        `json:"posted_at"`
}

func presentLate(l period.LatePosting) latePostingReply {
	return latePostingReply{l.ID, l.Account, l.Kind, l.Amount, l.Currency, l.MessageID, instant(l.OccurredAt), instant(l.PostedAt)}
}

func exportLate(c *call, format sheet.Format, window query.Window) error {
	return period.ExportLate(c.ctx, c.DB, c.out, format, window)
}
