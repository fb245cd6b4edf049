package web

import (
	"fmt"
	"io"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) rateRoutes() []Route {
	return append(exports("/rates", auth.Export, c.exportRates),
		get("/rates", auth.Read, listPage(rates.ParseFilter, rates.List, views.RatesPage)),
		get("/rates/check", auth.Read, c.checkRate),
		get("/rates/new", auth.ManageAccounts, newRatePage),
		post("/rates", auth.ManageAccounts, c.setRate).from("/rates/new"),
		get("/rates/:id/change", auth.ManageAccounts, c.changeRatePage),
		post("/rates/:id/change", auth.ManageAccounts, c.setRate).from("/rates/:id/change"),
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

func (c *Console) checkRate(r *request) error {
	if r.frame.URL.RawQuery == "" {
		return r.show(views.RateCheckPage(nil))
	}
	reader := r.query()
	usage := rates.ParseUsage(reader)
	if err := reader.Done(); err != nil {
		return r.showFiltered(views.RateCheckPage(nil), err)
	}
	verdict, err := rates.Check(r.ctx, c.DB, usage)
	if err != nil {
		return r.showFiltered(views.RateCheckPage(nil), err)
	}
	return r.show(views.RateCheckPage(&verdict))
}

func readRateForm(field func(string) string) rates.Form {
	return rates.Form{
		Account: field("account"), Direction: field("direction"), Channel: field("channel"), Prefix: field("prefix"), Country: field("country"),
		Category: field("category"), Price: field("price"), Currency: field("currency"), Starts: field("starts"),
		Retroactive: field("retroactive") == "true",
	}
}

func newRatePage(r *request) error {
	return r.show(views.SetRatePage(views.RateEditor{Form: readRateForm(r.query().Text)}))
}

func (c *Console) rateToChange(r *request) (*rates.Listed, error) {
	id, err := rates.ParseID(r.param("id"))
	if err != nil {
		return nil, err
	}
	rate, err := rates.Get(r.ctx, c.DB, id)
	return &rate, err
}

func (c *Console) changeRatePage(r *request) error {
	rate, err := c.rateToChange(r)
	if err != nil {
		return err
	}
	return r.show(views.SetRatePage(views.EditorOf(rate)))
}

// setRate shows a preview in place of saving when that is asked for, or when the rate overrides higher rates that the person has not seen.
func (c *Console) setRate(r *request) error {
	form := readRateForm(r.field)
	form.Replaces = r.param("id")
	plan, err := rates.PreviewForm(r.ctx, c.DB, form)
	if err != nil {
		return err
	}
	editor := views.RateEditor{Form: form, Plan: plan, Previewed: fmt.Sprint(form)}
	if r.field("preview") != "" || (plan.Hidden.Count > 0 && r.field("previewed") != editor.Previewed) {
		if form.Replaces != "" {
			if editor.Changing, err = c.rateToChange(r); err != nil {
				return err
			}
		}
		return r.show(views.SetRatePage(editor))
	}
	set, err := rates.Set(r.ctx, c.DB, r.actor, form)
	if err != nil {
		return err
	}
	return r.done(views.URL("/rates", "account", set.Account.String(), "prefix", set.NamedPrefix(), "country", string(set.Country)), "%s", views.RateSet(set))
}

func (c *Console) deleteRate(r *request) error {
	id, err := rates.ParseID(r.param("id"))
	if err != nil {
		return err
	}
	if err := rates.Delete(r.ctx, c.DB, r.actor, id, r.field("retroactive") == "true"); err != nil {
		return err
	}
	return r.done("/rates?"+r.http.URL.Query().Encode(), "Deleted the rate.")
}
