package api

import (
	"cmp"
	"net/url"

	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func reconciliationRoutes() []route {
	return append(exports("/reconciliations/:id/rows", auth.Export, parseClass, exportLogRows),
		listAll("/reconciliations", auth.ManageAccounts, reconcile.List, presentReconciliation),
		postFile("/reconciliations", auth.ManageAccounts, parseLogOptions, compareLog).creates(),
		get("/reconciliations/:id", auth.ManageAccounts, getReconciliation),
		listBy("/reconciliations/:id/rows", auth.ManageAccounts, parseClass, listLogRows, presentLogRow),
		post("/reconciliations/:id/preview", auth.ManageAccounts, previewLost),
		post("/reconciliations/:id/confirm", auth.MoveMoney, postLost),
	)
}

type reconciliationReply struct {
	ID             reconcile.ID            `json:"id"`
	Source         ident.Source            `json:"source"`
	From           instant                 `json:"from"`
	To             instant                 `json:"to"`
	Stage          stage                   `json:"stage"`
	Rows           int                     `json:"rows"`
	OutsideWindow  int                     `json:"outside_window"`
	Totals         money.Totals            `json:"totals"`
	Counts         map[reconcile.Class]int `json:"counts"`
	Agrees         bool                    `json:"agrees"`
	Results        []lostResultReply       `json:"results"`
	IgnoredColumns []string                `json:"ignored_columns"`
	PassedOver     []string                `json:"passed_over"`
	OddRows        []string                `json:"odd_rows"`
	Unpaid         int                     `json:"unpaid"`
	ReadBack       bool                    `json:"read_back"`
	Problem        optional                `json:"problem"`
	Actor          audit.Actor             `json:"actor"`
	CreatedAt      instant                 `json:"created_at"`
}

// stage is the API's word for the state of lost messages or a correction.
type stage string

func stageOf(p bulk.Progress) stage {
	switch {
	case p.State == bulk.Previewing:
		return "previewing"
	case p.State == bulk.Running:
		return "posting"
	case p.Complete():
		return "done"
	default:
		return "previewed"
	}
}

type lostResultReply struct {
	Result   bulk.Result  `json:"result"`
	Currency optional     `json:"currency"`
	Messages int          `json:"messages"`
	Amount   money.Amount `json:"amount"`
}

func presentReconciliation(r reconcile.Reconciliation) reconciliationReply {
	summary, counts := r.Summary.V, map[reconcile.Class]int{}
	for _, class := range reconcile.Classes {
		counts[class] = summary.Counts[class]
	}
	return reconciliationReply{
		ID: r.ID, Source: r.Source, From: instant(r.From), To: instant(r.To), Stage: stageOf(r.Progress), Actor: r.Actor, CreatedAt: instant(r.CreatedAt),
		Rows: summary.Rows, OutsideWindow: summary.OutsideWindow, Totals: summary.Totals, Counts: counts,
		IgnoredColumns: all(summary.IgnoredColumns), PassedOver: all(summary.PassedOver), OddRows: all(summary.OddRows),
		Agrees: r.Agrees(), Unpaid: summary.Unpaid, ReadBack: summary.ReadBack, Problem: optional(r.Problem),
		Results: each(r.Totals(), func(t bulk.Total) lostResultReply {
			return lostResultReply{t.Result, optional(t.Currency), t.Items, t.Charged.Add(t.Credited)}
		}),
	}
}

// logOptions keeps the reader, because the source can be checked only against the database.
type logOptions struct {
	reader *query.Reader
	picks  url.Values
}

func parseLogOptions(r *query.Reader) logOptions {
	options := logOptions{r, url.Values{}}
	r.Text("source")
	r.Window()
	for _, name := range append(each(reconcile.LogColumns, func(column sheet.Column) string { return "column_" + column.Name }), "log_currency") {
		if picked := r.Text(name); picked != "" {
			options.picks.Set(name, picked)
		}
	}
	return options
}

func compareLog(c *call, options logOptions, file *upload.File) (reconciliationReply, error) {
	request, err := reconcile.ParseRequest(c.ctx, c.DB, options.reader)
	if err == nil && len(options.picks) > 0 {
		err = request.Pick(options.picks.Get)
	}
	if err != nil {
		return reconciliationReply{}, err
	}
	compared, err := reconcile.Compare(c.ctx, c.DB, c.actor, request, "sent through the API", file)
	return presentReconciliation(compared), err
}

func getReconciliation(c *call) (reconciliationReply, error) {
	found, err := reconcile.Get(c.ctx, c.DB, idOf[reconcile.ID](c))
	return presentReconciliation(found), err
}

func previewLost(c *call, _ none) (reconciliationReply, error) {
	if err := reconcile.LostMessages.PreviewAgain(c.ctx, c.DB, idOf[reconcile.ID](c)); err != nil {
		return reconciliationReply{}, err
	}
	return getReconciliation(c)
}

type lostBody struct {
	Reason string `json:"reason"`
	Notify bool   `json:"notify"`
}

func postLost(c *call, body lostBody) (reconciliationReply, error) {
	if err := reconcile.PostLost(c.ctx, c.DB, c.actor, idOf[reconcile.ID](c), body.Notify, body.Reason); err != nil {
		return reconciliationReply{}, err
	}
	return getReconciliation(c)
}

func parseClass(r *query.Reader) reconcile.Class {
	return cmp.Or(query.OneOf(r, "class", reconcile.Classes), reconcile.Lost)
}

type logRowReply struct {
	MessageID   string        `json:"message_id"`
	Message     ident.Message `json:"message"`
	Account     optional      `json:"account"`
	OccurredAt  *instant      `json:"occurred_at"`
	Status      optional      `json:"status"`
	From        optional      `json:"from"`
	To          optional      `json:"to"`
	LogSegments int           `json:"log_segments"`
	OurSegments int           `json:"our_segments"`
	LogAmount   *money.Amount `json:"log_amount"`
	LogCurrency optional      `json:"log_currency"`
	OurAmount   *money.Amount `json:"our_amount"`
	OurCurrency optional      `json:"our_currency"`
	Note        optional      `json:"note"`
	Detail      optional      `json:"detail"`
	Result      optional      `json:"result"`
	Debit       *money.Amount `json:"debit"`
}

func presentLogRow(r reconcile.Row) logRowReply {
	return logRowReply{
		MessageID: r.MessageID, Message: r.Message, Account: optional(r.Account), OccurredAt: unlessZero(r.OccurredAt), Status: optional(r.Status),
		From: optional(r.From), To: optional(r.To), LogSegments: r.LogSegments, OurSegments: r.OurSegments,
		LogAmount: r.LogAmount, LogCurrency: optional(r.LogCurrency), OurAmount: r.OurAmount, OurCurrency: optional(r.OurCurrency),
		Note: optional(r.Note), Detail: optional(r.Detail), Result: optional(r.Result), Debit: r.Debit,
	}
}

func listLogRows(c *call, class reconcile.Class, page query.Page) (query.List[reconcile.Row], error) {
	found, err := getReconciliation(c)
	if err != nil {
		return query.List[reconcile.Row]{}, err
	}
	return reconcile.Rows(c.ctx, c.DB, found.ID, class, page)
}

func exportLogRows(c *call, format sheet.Format, class reconcile.Class) error {
	found, err := getReconciliation(c)
	if err != nil {
		return err
	}
	return reconcile.ExportRows(c.ctx, c.DB, c.out, format, found.ID, class)
}
