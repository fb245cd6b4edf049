package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/query"
)

// place is a row's sort key in a list that is loaded whole.
type place struct {
	CreatedAt time.Time
	Name      string
}

func (p place) Valid() bool { return p.Name != "" }

func (p place) compare(other place) int {
	return cmp.Or(p.CreatedAt.Compare(other.CreatedAt), cmp.Compare(p.Name, other.Name))
}

// pageOf pages the few things that an admin sets up, newest first like every other list.
func pageOf[Row, Reply any](rows []Row, page query.Page, placeOf func(Row) place, present func(Row) Reply) (listReply[Reply], error) {
	after, err := query.After[place](page)
	if err != nil {
		return listReply[Reply]{}, err
	}
	if page.Cursor != "" {
		rows = slices.DeleteFunc(rows, func(row Row) bool { return placeOf(row).compare(after) >= 0 })
	}
	slices.SortFunc(rows, func(a, b Row) int { return placeOf(b).compare(placeOf(a)) })
	found, err := query.NewList(rows, page, placeOf)
	return listReply[Reply]{each(found.Rows, present), optional(found.Next)}, err
}
