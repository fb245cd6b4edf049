package web

import (
	"net/url"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/views"
)

// rateOptions reads an import's options, and returns them as typed too, for the preview to pass on.
func rateOptions(r *request) (rates.Options, url.Values, error) {
	typed := url.Values{}
	for _, name := range rates.OptionNames {
		if value := r.field(name); value != "" {
			typed.Set(name, value)
		}
	}
	reader := query.NewReader(typed)
	options := rates.ParseOptions(reader)
	return options, typed, reader.Done()
}

func (c *Console) previewRates(r *request) error {
	options, typed, err := rateOptions(r)
	if err != nil {
		return err
	}
	file, filename, err := r.file()
	if err != nil {
		return err
	}
	summary, err := rates.Preview(r.ctx, c.DB, file, options)
	if err != nil {
		return err
	}
	id, err := upload.Keep(r.ctx, c.DB, r.actor, filename, file)
	if err != nil {
		return err
	}
	return r.show(views.RatePreviewPage(views.RatePreview{
		Summary: summary, Filename: filename, Options: options, Typed: typed, Confirm: views.Path("/rates/import", id),
	}))
}

func (c *Console) importRates(r *request) error {
	options, _, err := rateOptions(r)
	if err != nil {
		return err
	}
	file, err := upload.Open(r.ctx, c.DB, r.actor, upload.ID(r.param("id")))
	if err != nil {
		return err
	}
	defer file.Close()
	summary, err := rates.Import(r.ctx, c.DB, r.actor, file, options)
	if err != nil {
		return err
	}
	return r.done("/rates", "Imported %s: %s", file.Name, views.RateCounts(summary))
}
