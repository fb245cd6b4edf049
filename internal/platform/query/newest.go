package query

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Newest reads a page of "SELECT … FROM …", from the highest value of a unique column down. key is that column of a row.
func Newest[Row, Key any](
	ctx context.Context, q postgres.Querier, selectFrom string, where *postgres.Where, column string, page Page, key func(Row) Key,
) (List[Row], error) {
	after, err := After[Key](page)
	if err != nil {
		return List[Row]{}, err
	}
	where.AndIf(page.Cursor != "", column+" < ?", after)
	statement := selectFrom + where.SQL() + `ORDER BY ` + column + ` DESC LIMIT ` + where.Arg(page.Fetch())
	return Read(ctx, q, page, key, statement, where.Args...)
}

// Read runs a page's query, whose LIMIT is Page.Fetch.
func Read[Row, Key any](ctx context.Context, q postgres.Querier, page Page, key func(Row) Key, statement string, args ...any) (List[Row], error) {
	rows, err := postgres.Select[Row](ctx, q, statement, args...)
	if err != nil {
		return List[Row]{}, err
	}
	return NewList(rows, page, key)
}
