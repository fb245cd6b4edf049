package api

import (
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func correctionRoutes() []route {
	return append(exports("/corrections/:id/changes", auth.Export, noFilter, exportChanges),
		listAll("/corrections", auth.MoveMoney, reconcile.ListCorrections, presentCorrection),
		postBy("/corrections", auth.MoveMoney, ledger.ParseFilter, previewCorrection).creates(),
		get("/corrections/:id", auth.MoveMoney, getCorrection),
		listBy("/corrections/:id/changes", auth.MoveMoney, noFilter, listChanges, presentChange),
		post("/corrections/:id/confirm", auth.MoveMoney, withReason(reconcile.PostCorrection, getCorrection)),
	)
}

type correctionReply struct {
	ID        reconcile.CorrectionID `json:"id"`
	Stage     stage                  `json:"stage"`
	Matched   int                    `json:"matched"`
	Skipped   map[rules.Skip]int     `json:"skipped"`
	Totals    []correctionTotalReply `json:"totals"`
	Actor     audit.Actor            `json:"actor"`
	Reason    optional               `json:"reason"`
	CreatedAt instant                `json:"created_at"`
	Problem   optional               `json:"problem"`
}

type correctionTotalReply struct {
	Currency money.Currency `json:"currency"`
	Debits   int            `json:"debits"`
	Accounts int            `json:"accounts"`
	Charged  money.Amount   `json:"charged"`
	Credited money.Amount   `json:"credited"`
}

func presentCorrection(r reconcile.Correction) correctionReply {
	skipped := map[rules.Skip]int{}
	for _, cause := range rules.Skips {
		skipped[cause] = r.Data.V.Skipped[cause]
	}
	totals := each(r.Money(), func(t bulk.Total) correctionTotalReply {
		return correctionTotalReply{t.Currency, t.Items, t.Accounts, t.Charged, t.Credited}
	})
	return correctionReply{r.ID, stageOf(r.Progress), r.Selected, skipped, totals, r.Actor, optional(r.Reason), instant(r.CreatedAt), optional(r.Problem)}
}

func previewCorrection(c *call, filter ledger.Filter, _ none) (correctionReply, error) {
	id, err := reconcile.PreviewCorrection(c.ctx, c.DB, c.actor, filter)
	if err != nil {
		return correctionReply{}, err
	}
	begun, err := reconcile.GetCorrection(c.ctx, c.DB, id)
	return presentCorrection(begun), err
}

func getCorrection(c *call) (correctionReply, error) {
	found, err := reconcile.GetCorrection(c.ctx, c.DB, idOf[reconcile.CorrectionID](c))
	return presentCorrection(found), err
}

type changeReply struct {
	Debit      ident.Entry    `json:"debit"`
	Account    ident.Account  `json:"account"`
	Currency   money.Currency `json:"currency"`
	Paid       money.Amount   `json:"paid"`
	Due        money.Amount   `json:"due"`
	Segments   int            `json:"segments"`
	Rate       money.Amount   `json:"rate"`
	Adjustment ident.Entry    `json:"adjustment"`
}

func presentChange(r reconcile.Change) changeReply {
	how := r.Subject.V
	return changeReply{how.Debit, r.Account, r.Currency, how.Paid, how.Due, how.Segments, how.Rate, how.Adjustment}
}

func listChanges(c *call, _ none, page query.Page) (query.List[reconcile.Change], error) {
	found, err := getCorrection(c)
	if err != nil {
		return query.List[reconcile.Change]{}, err
	}
	return reconcile.Corrections.Items(c.ctx, c.DB, found.ID, page)
}

func exportChanges(c *call, format sheet.Format, _ none) error {
	found, err := getCorrection(c)
	if err != nil {
		return err
	}
	return reconcile.ExportChanges(c.ctx, c.DB, c.out, format, found.ID)
}
