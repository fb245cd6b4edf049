package web

import (
	"cmp"
	"io"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) correctionRoutes() []Route {
	return append(exports("/corrections/:id/changes", auth.MoveMoney, c.exportChanges),
		get("/corrections", auth.MoveMoney, c.correctionsPage),
		post("/corrections", auth.MoveMoney, c.previewCorrection).from("/corrections"),
		get("/corrections/:id", auth.MoveMoney, c.correctionPage),
		post("/corrections/:id/post", auth.MoveMoney, withReason(reconcile.PostCorrection, "The correction is confirmed.")).from("/corrections/:id"),
	)
}

func (c *Console) correctionsPage(r *request) error {
	reader := r.query()
	filter, page := ledger.ParseFilter(reader), reader.Page()
	list, err := reconcile.ListCorrections(r.ctx, c.DB, page)
	return r.showFiltered(views.CorrectionsPage(filter, list), cmp.Or(err, reader.Done()))
}

func (c *Console) previewCorrection(r *request) error {
	reader := r.filter(r.http.PostForm)
	reader.Text(views.TokenField)
	filter := ledger.ParseFilter(reader)
	if err := reader.Done(); err != nil {
		return err
	}
	id, err := reconcile.PreviewCorrection(r.ctx, c.DB, r.actor, filter)
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/corrections", id))
}

func (c *Console) correctionPage(r *request) error {
	found, err := reconcile.GetCorrection(r.ctx, c.DB, reconcile.CorrectionID(r.param("id")))
	if err != nil {
		return err
	}
	reader := r.query()
	changes, err := reconcile.Corrections.Items(r.ctx, c.DB, found.ID, reader.Page())
	return r.showFiltered(views.CorrectionPage(found, changes), cmp.Or(err, reader.Done()))
}

func (c *Console) exportChanges(r *request, format sheet.Format) error {
	found, err := reconcile.GetCorrection(r.ctx, c.DB, reconcile.CorrectionID(r.param("id")))
	if err != nil {
		return err
	}
	return r.downloadSheet("correction", format, func(out io.Writer) error { return reconcile.ExportChanges(r.ctx, c.DB, out, format, found.ID) })
}
