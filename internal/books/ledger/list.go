package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Place is an entry's sort key.
type Place struct {
	PostedAt time.Time   `json:"t"`
	ID       ident.Entry `json:"id"`
}

// Place returns the entry's sort key.
func (e Entry) Place() Place { return Place{e.PostedAt, e.ID} }

// Valid reports whether a cursor held the place of an entry.
func (p Place) Valid() bool {
	return p.PostedAt.Year() > 1 && p.ID.Valid()
}

// List returns a page of the ledger, newest first.
func List(ctx context.Context, q postgres.Querier, filter Filter, page query.Page) (query.List[Row], error) {
	read := func(ctx context.Context) (query.List[Row], error) { return filter.list(ctx, q, page) }
	if filter.View == BelowCost || filter.View == SegmentsAssumed {
		return query.Within(ctx, query.Patience, "narrow it to an account or a shorter period", read)
	}
	return read(ctx)
}

func (f Filter) list(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Row], error) {
	after, err := query.After[Place](page)
	if err != nil {
		return query.List[Row]{}, err
	}
	found, err := f.newest(ctx, q, after, page.Fetch())
	if err != nil {
		return query.List[Row]{}, err
	}
	rows, err := rowsOf(ctx, q, found, newestFirst)
	if err != nil {
		return query.List[Row]{}, err
	}
	return query.NewList(rows, page, Row.Place)
}

// newest finds the entries of one page, which starts after the given place unless that is zero.
func (f Filter) newest(ctx context.Context, q postgres.Querier, after Place, most int) (found []link, err error) {
	if after.Valid() && after.PostedAt.Before(f.Window.End()) {
		f.Window.To = after.PostedAt.Add(time.Microsecond)
	}
	parts, err := f.parts(ctx, q)
	for _, part := range parts {
		if err != nil {
			break
		}
		if len(found) == most {
			part.Window.From = found[most-1].PostedAt
		}
		enough := len(found) + most
		err = part.eachStep(ctx, q, most, func(s step) (bool, error) {
			s.AndIf(after.Valid(), query.Exactly("(e.posted_at, e.id) < (?, ?)"), after.PostedAt, after.ID)
			statement := s.selecting(linkColumns) + f.byTime("DESC") + `, e.id DESC LIMIT ` + s.Arg(most)
			more, err := postgres.Select[link](ctx, q, statement, s.Args...)
			found = append(found, more...)
			return len(found) < enough, err
		})
		slices.SortFunc(found, func(a, b link) int { return cmp.Or(b.PostedAt.Compare(a.PostedAt), cmp.Compare(b.ID, a.ID)) })
		found = found[:min(len(found), most)]
	}
	return found, err
}
