package query

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Each visits the rows of a query as they arrive, so that memory does not grow with their number.
func Each[Row any](ctx context.Context, q postgres.Querier, visit func(Row) error, statement string, args ...any) error {
	rows, err := q.QueryxContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row Row
		if err := rows.StructScan(&row); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// EachListed visits every row of a list, a step at a time, as Citus streams nothing.
func EachListed[Row any](list func(Page) (List[Row], error), visit func(Row) error) error {
	for page := First(BatchRows); ; {
		step, err := list(page)
		if err != nil {
			return err
		}
		for _, row := range step.Rows {
			if err := visit(row); err != nil {
				return err
			}
		}
		if page.Cursor = step.Next; step.Next == "" {
			return nil
		}
	}
}
