package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Select returns every row of a query.
func Select[Row any](ctx context.Context, q Querier, query string, args ...any) ([]Row, error) {
	var rows []Row
	err := sqlx.SelectContext(ctx, q, &rows, query, args...)
	return rows, err
}

// SelectBy returns every row of a query, under its key.
func SelectBy[Row any, Key comparable](ctx context.Context, q Querier, key func(Row) Key, query string, args ...any) (map[Key]Row, error) {
	rows, err := Select[Row](ctx, q, query, args...)
	byKey := make(map[Key]Row, len(rows))
	for _, row := range rows {
		byKey[key(row)] = row
	}
	return byKey, err
}

// Get returns the one row of a query, or sql.ErrNoRows.
func Get[Row any](ctx context.Context, q Querier, query string, args ...any) (Row, error) {
	var row Row
	err := sqlx.GetContext(ctx, q, &row, query, args...)
	return row, err
}

// Find returns the row whose ID is the query's only parameter, or a fault that names what is missing.
func Find[Row any, ID ~string](ctx context.Context, q Querier, noun, query string, id ID) (Row, error) {
	row, err := Get[Row](ctx, q, query, id)
	if errors.Is(err, sql.ErrNoRows) || isUnstorable(err) {
		return row, fault.NotFound("there is no %s %.80q", noun, string(id))
	}
	return row, err
}

// Affected runs a statement and returns how many rows it changed.
func Affected(ctx context.Context, q Querier, query string, args ...any) (int, error) {
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	count, err := result.RowsAffected()
	return int(count), err
}
