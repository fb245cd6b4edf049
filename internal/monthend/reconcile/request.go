package reconcile

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Request says which log a file is, and how to read it.
type Request struct {
	Source source.Source
	Window query.Window
	// Picks is nil where the columns go by their usual names.
	Picks Picks
	// Currency is that of amounts for which the log states none.
	Currency money.Currency
}

// ParseRequest reads "source", "from" and "to".
func ParseRequest(ctx context.Context, q postgres.Querier, r *query.Reader) (Request, error) {
	name, window := ident.Source(r.Text("source")), r.Window()
	r.Fail(text.CheckID("source", name.String()))
	r.Fail(window.RequireBounds())
	if err := r.Done(); err != nil {
		return Request{}, err
	}
	from, err := source.Get(ctx, q, name)
	if fault.Is(err, fault.KindNotFound) {
		return Request{}, fault.Invalid("source", "%v", err)
	}
	return Request{Source: from, Window: window}, err
}

// Pick sets the columns and the fallback currency from what a person chose: typed gives
// the header picked for each of LogColumns under "column_" and its name, and "log_currency".
func (r *Request) Pick(typed func(field string) string) (err error) {
	if r.ofPayments() {
		return fault.Invalid("source", "%s's export is read as it comes, so no columns are picked", r.Source.Format().Traits().Title)
	}
	r.Picks = Picks{}
	for _, column := range LogColumns {
		header := typed("column_" + column.Name)
		if header == "" && (column.Need == sheet.Required || column.Need == sheet.Present) {
			return fault.Invalid("column_"+column.Name, "is required; pick it")
		}
		r.Picks[column.Name] = header
	}
	if r.Picks["status"] == "" && r.Picks["direction"] == "" {
		return fault.Invalid("column_status", "is required where no column has the direction")
	}
	if currency := typed("log_currency"); currency != "" {
		r.Currency, err = money.ParseCurrency("log_currency", currency)
	}
	return err
}

func (r Request) ofPayments() bool {
	_, exports := r.Source.Format().(provider.PaymentExporter)
	return exports
}

func (r Request) open(ctx context.Context, q postgres.Querier, file sheet.File) (*sheet.Reader, func(*sheet.Row) reading, error) {
	exporter, exports := r.Source.Format().(provider.PaymentExporter)
	if !exports {
		reader, err := sheet.Open(ctx, file, r.Picks.columns())
		if err != nil {
			return nil, nil, err
		}
		return reader, newLogReader(r, reader).read, nil
	}
	taxed, err := payment.AnyTaxed(ctx, q, r.Source.Namespace)
	if err != nil {
		return nil, nil, err
	}
	settings := r.Source.Settings()
	settings.CollectsTax = taxed
	reader, err := sheet.Open(ctx, file, exporter.ExportColumns())
	if refusal := fault.As(err); fault.Is(err, fault.KindInvalid) {
		err = fault.Invalid("file", "does not read as %s's export of payments: %s", r.Source.Format().Traits().Title, refusal.Message)
	}
	return reader, readExported(exporter, settings, reader), err
}

// ReadsAsItComes reports whether the file is its provider's known export, whose columns nobody needs to pick.
func ReadsAsItComes(ctx context.Context, from source.Source, file sheet.File) bool {
	if _, exports := from.Format().(provider.PaymentExporter); exports || !from.Format().Traits().Messaging.KnownLog {
		return exports
	}
	reader, err := sheet.Open(ctx, file, LogColumns)
	if err == nil {
		reader.Close()
	}
	return err == nil
}
