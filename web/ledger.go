package web

import (
	"crypto/rand"
	"errors"
	"io"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) ledgerRoutes() []Route {
	return append(exports("/ledger", auth.Export, c.exportLedger),
		get("/ledger", auth.Read, listPage(ledger.ParseFilter, ledger.List, views.LedgerPage)),
		get("/ledger/totals", auth.Read, c.ledgerTotals),
		get("/ledger/:id", auth.Read, c.entryPage),
		post("/ledger/:id/refund", auth.MoveMoney, c.refundEntry).from("/ledger/:id"),
		post("/ledger/refunds", auth.MoveMoney, c.previewBulkRefund).from("/ledger"),
		get("/ledger/refunds/:id", auth.MoveMoney, c.bulkRefundPage),
		post("/ledger/refunds/:id", auth.MoveMoney, withReason(ledger.ConfirmBulkRefund, "The refund is confirmed.")).from("/ledger/refunds/:id"),
	)
}

func (r *request) moneyRequest() ledger.Request {
	return ledger.Request{Actor: r.actor, Caller: r.caller.ID, Key: r.field("key")}
}

func (c *Console) ledgerTotals(r *request) error {
	filter, err := wholeFilter(r, ledger.ParseFilter)
	if err != nil {
		return err
	}
	totals, err := ledger.Totals(r.ctx, c.DB, filter)
	if err != nil {
		return err
	}
	return r.showFragment("Ledger totals", views.LedgerTotals(totals))
}

func (c *Console) exportLedger(r *request, format sheet.Format) error {
	filter, err := wholeFilter(r, ledger.ParseFilter)
	if err != nil {
		return err
	}
	return r.downloadSheet("ledger", format, func(out io.Writer) error { return ledger.Export(r.ctx, c.DB, out, format, filter) })
}

func (c *Console) entryPage(r *request) error {
	detail, err := ledger.Describe(r.ctx, c.DB, ident.Entry(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.EntryPage(detail, rand.Text()))
}

func (c *Console) refundEntry(r *request) error {
	debit := ident.Entry(r.param("id"))
	refund, err := ledger.PostRefund(r.ctx, c.DB, r.moneyRequest(), debit, r.field("reason"))
	if err != nil {
		return explainReusedForm(err)
	}
	return r.done(views.PathOf(debit), "Refunded %s %s to %s.", refund.Currency, refund.Amount, refund.Account)
}

func (c *Console) previewBulkRefund(r *request) error {
	filter, err := wholeFilter(r, ledger.ParseFilter)
	if err != nil {
		return err
	}
	id, err := ledger.PreviewBulkRefund(r.ctx, c.DB, r.actor, filter)
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/ledger/refunds", id))
}

func (c *Console) bulkRefundPage(r *request) error {
	refund, err := ledger.GetBulkRefund(r.ctx, c.DB, ledger.BulkRefundID(r.param("id")), bulk.Moment)
	if err != nil {
		return err
	}
	return r.show(views.BulkRefundPage(refund))
}

// explainReusedForm rewords the fault for someone who never saw an idempotency key.
func explainReusedForm(err error) error {
	if errors.Is(err, ledger.ErrKeyReused) {
		return fault.Conflict("this form has posted an entry already, so nothing more was posted; to post another, open a fresh form")
	}
	return err
}
