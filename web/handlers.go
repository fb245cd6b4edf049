package web

import (
	"context"

	"github.com/a-h/templ"
	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
)

// A lister fetches one page of a filter's rows.
type lister[Filter, Row any] func(context.Context, postgres.Querier, Filter, query.Page) (query.List[Row], error)

// listed reads a filter and a page from the URL, and fetches those rows.
func listed[Filter, Row any](r *request, parse func(*query.Reader) Filter, list lister[Filter, Row]) (query.List[Row], error) {
	reader := r.query()
	filter, page := parse(reader), reader.Page()
	if err := reader.Done(); err != nil {
		return query.List[Row]{}, err
	}
	return list(r.ctx, r.console.DB, filter, page)
}

// listPage shows the rows that the URL asks for.
func listPage[Filter, Row any](parse func(*query.Reader) Filter, list lister[Filter, Row], page func(query.List[Row]) templ.Component) handler {
	return func(r *request) error {
		rows, err := listed(r, parse, list)
		return r.showFiltered(page(rows), err)
	}
}

// listPageBySource is listPage for a filter that offers the sources.
func listPageBySource[Filter, Row any](parse func(*query.Reader) Filter, list lister[Filter, Row], page func(query.List[Row], []source.Source) templ.Component) handler {
	return func(r *request) error {
		sources, err := source.All(r.ctx, r.console.DB)
		if err != nil {
			return err
		}
		rows, err := listed(r, parse, list)
		return r.showFiltered(page(rows, sources), err)
	}
}

// withReason handles the form of a views.Action. It acts on the record that the path's one parameter names, and redirects back with the message.
func withReason[ID ~string](act func(context.Context, *sqlx.DB, audit.Actor, ID, string) error, message string) handler {
	return func(r *request) error {
		if err := act(r.ctx, r.console.DB, r.actor, ID(r.gin.Params[0].Value), r.field("reason")); err != nil {
			return err
		}
		return r.back("%s", message)
	}
}

// wholeFilter reads the URL's filter for an action on all of its rows. It ignores the page size and cursor.
func wholeFilter[Filter any](r *request, parse func(*query.Reader) Filter) (Filter, error) {
	reader := r.query()
	filter := parse(reader)
	reader.Page()
	return filter, reader.Done()
}

// prefilling lets a list's URL also hold values for the form that adds to it.
func prefilling[Filter any](parse func(*query.Reader) Filter, names ...string) func(*query.Reader) Filter {
	return func(reader *query.Reader) Filter {
		for _, name := range names {
			reader.Text(name)
		}
		return parse(reader)
	}
}
