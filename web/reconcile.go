package web

import (
	"cmp"
	"io"
	"net/url"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) reconcileRoutes() []Route {
	return append(exports("/reconcile/:id/rows", auth.ManageAccounts, c.exportReconciled),
		get("/reconcile", auth.ManageAccounts, c.reconcilePage),
		post("/reconcile", auth.ManageAccounts, c.uploadLog).withUpload().from("/reconcile"),
		get("/reconcile/uploads/:upload", auth.ManageAccounts, c.logColumnsPage),
		post("/reconcile/uploads/:upload", auth.ManageAccounts, c.compareWithPicks).from("/reconcile/uploads/:upload"),
		get("/reconcile/:id", auth.ManageAccounts, c.reconciliationPage),
		post("/reconcile/:id/preview", auth.ManageAccounts, c.previewLostAgain).from("/reconcile/:id"),
		post("/reconcile/:id/post", auth.MoveMoney, c.postLost).from("/reconcile/:id"),
	)
}

// reconcilePage leaves source, from and to in its URL to the form, which they fill in.
func (c *Console) reconcilePage(r *request) error {
	list, err := reconcile.List(r.ctx, c.DB, r.query().Page())
	if err != nil {
		return err
	}
	sources, err := source.All(r.ctx, c.DB)
	if err != nil {
		return err
	}
	gaps, err := outage.Open(r.ctx, c.DB)
	if err != nil {
		return err
	}
	return r.show(views.ReconcilePage(sources, gaps, list))
}

func (c *Console) uploadLog(r *request) error {
	asked := url.Values{"source": {r.field("source")}, "from": {r.field("from")}, "to": {r.field("to")}}
	log, err := reconcile.ParseRequest(r.ctx, c.DB, query.NewReader(asked))
	if err != nil {
		return err
	}
	file, filename, err := r.file()
	if err != nil {
		return err
	}
	if reconcile.ReadsAsItComes(r.ctx, log.Source, file) {
		return c.compareLog(r, log, filename, file)
	}
	if _, err := sheet.Peek(r.ctx, file); err != nil {
		return err
	}
	id, err := upload.Keep(r.ctx, c.DB, r.actor, filename, file)
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/reconcile/uploads", id) + "?" + asked.Encode())
}

// withKeptLog opens the upload that the path names, as the log that the query describes.
func (c *Console) withKeptLog(r *request, use func(reconcile.Request, *upload.File) error) error {
	log, err := reconcile.ParseRequest(r.ctx, c.DB, r.query())
	if err != nil {
		return err
	}
	file, err := upload.Open(r.ctx, c.DB, r.actor, upload.ID(r.param("upload")))
	if err != nil {
		return err
	}
	defer file.Close()
	return use(log, file)
}

func (c *Console) logColumnsPage(r *request) error {
	return c.withKeptLog(r, func(log reconcile.Request, file *upload.File) error {
		sample, err := sheet.Peek(r.ctx, file)
		if err != nil {
			return err
		}
		return r.show(views.LogColumnsPage(log, file.Name, sample))
	})
}

func (c *Console) compareWithPicks(r *request) error {
	return c.withKeptLog(r, func(log reconcile.Request, file *upload.File) error {
		if err := log.Pick(r.field); err != nil {
			return err
		}
		return c.compareLog(r, log, file.Name, file)
	})
}

func (c *Console) compareLog(r *request, log reconcile.Request, name string, file sheet.File) error {
	made, err := reconcile.Compare(r.ctx, c.DB, r.actor, log, name, file)
	if err != nil {
		return err
	}
	return r.redirect(views.Path("/reconcile", made.ID))
}

// reconciled returns the reconciliation in the path, and the class and page in the query.
func (c *Console) reconciled(r *request) (reconcile.Reconciliation, reconcile.Class, query.Page, error) {
	reader := r.query()
	class, page := query.OneOf(reader, "class", reconcile.Classes), reader.Page()
	found, err := reconcile.Get(r.ctx, c.DB, reconcile.ID(r.param("id")))
	return found, cmp.Or(class, found.FirstClass()), page, cmp.Or(err, reader.Done())
}

func (c *Console) reconciliationPage(r *request) error {
	found, class, page, err := c.reconciled(r)
	if err != nil {
		return err
	}
	rows, err := reconcile.Rows(r.ctx, c.DB, found.ID, class, page)
	if err != nil {
		return err
	}
	notes, err := reconcile.Notes(r.ctx, c.DB, found.ID)
	if err != nil {
		return err
	}
	return r.show(views.ReconciliationPage(found, notes, class, rows))
}

func (c *Console) exportReconciled(r *request, format sheet.Format) error {
	found, class, _, err := c.reconciled(r)
	if err != nil {
		return err
	}
	return r.downloadSheet(found.Source.String()+"-"+string(class), format, func(out io.Writer) error {
		return reconcile.ExportRows(r.ctx, c.DB, out, format, found.ID, class)
	})
}

func (c *Console) previewLostAgain(r *request) error {
	id := reconcile.ID(r.param("id"))
	if err := reconcile.LostMessages.PreviewAgain(r.ctx, c.DB, id); err != nil {
		return err
	}
	return r.redirect(views.Path("/reconcile", id))
}

func (c *Console) postLost(r *request) error {
	id := reconcile.ID(r.param("id"))
	if err := reconcile.PostLost(r.ctx, c.DB, r.actor, id, r.field("notify") == "true", r.field("reason")); err != nil {
		return err
	}
	return r.redirect(views.Path("/reconcile", id))
}
