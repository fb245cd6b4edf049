package web

import (
	"io"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) rateRoutes() []Route {
	return append(exports("/rates", auth.Export, c.exportRates),
		get("/rates", auth.Read, listPage(rates.ParseFilter, rates.List, views.RatesPage)),
		get("/rates/new", auth.ManageAccounts, func(r *request) error { return r.show(views.SetRatePage()) }),
		post("/rates", auth.ManageAccounts, c.setRate).from("/rates/new"),
		post("/rates/:id/delete", auth.ManageAccounts, c.deleteRate).from("/rates"),
		get("/rates/import", auth.ManageAccounts, func(r *request) error { return r.show(views.RateImportPage()) }),
		post("/rates/import", auth.ManageAccounts, c.previewRates).withUpload().from("/rates/import"),
		post("/rates/import/:id", auth.ManageAccounts, c.importRates).from("/rates/import"),
	)
}

func (c *Console) exportRates(r *request, format sheet.Format) error {
	filter, err := wholeFilter(r, rates.ParseFilter)
	if err != nil {
		return err
	}
	return r.downloadSheet("rates", format, func(out io.Writer) error { return rates.Export(r.ctx, c.DB, out, format, filter) })
}

func (c *Console) setRate(r *request) error {
	rate, err := rates.Set(r.ctx, c.DB, r.actor, rates.Form{
		Account: r.field("account"), Direction: r.field("direction"), Channel: r.field("channel"), Prefix: r.field("prefix"),
		Category: r.field("category"), Price: r.field("price"), Currency: r.field("currency"), Starts: r.field("starts"),
	})
	if err != nil {
		return err
	}
	return r.done(views.URL("/rates", "account", rate.Account.String(), "prefix", rate.Prefix),
		"Set the rate to %s %s. Any events that were held for it are being applied.", rate.Currency, rate.Price)
}

func (c *Console) deleteRate(r *request) error {
	id, err := rates.ParseID(r.param("id"))
	if err != nil {
		return err
	}
	if err := rates.Delete(r.ctx, c.DB, r.actor, id, false); err != nil {
		return err
	}
	return r.done("/rates?"+r.http.URL.Query().Encode(), "Deleted the rate.")
}

func (c *Console) previewRates(r *request) error {
	part, header, err := r.file()
	if err != nil {
		return err
	}
	file := io.NewSectionReader(part, 0, header.Size)
	summary, err := rates.Preview(r.ctx, c.DB, file)
	if err != nil {
		return err
	}
	id, err := upload.Keep(r.ctx, c.DB, r.actor, header.Filename, file)
	if err != nil {
		return err
	}
	return r.show(views.RatePreviewPage(header.Filename, summary, views.Path("/rates/import", id)))
}

func (c *Console) importRates(r *request) error {
	file, err := upload.Open(r.ctx, c.DB, r.actor, upload.ID(r.param("id")))
	if err != nil {
		return err
	}
	defer file.Close()
	summary, err := rates.Import(r.ctx, c.DB, r.actor, file)
	if err != nil {
		return err
	}
	return r.done("/rates", "Imported %s: %s new, %s changed, %s unchanged.",
		file.Name, views.Count(summary.New), views.Count(summary.Changed), views.Count(summary.Unchanged))
}
