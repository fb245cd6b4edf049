package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Behind a pooler and on Citus, a lone statement gets a transaction to carry its settings. Behind a pooler no statement is given a name.

func (c *conn) execInTransaction(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if _, err := c.BeginTx(ctx, driver.TxOptions{}); err != nil {
		return nil, err
	}
	result, err := c.ExecContext(ctx, query, args)
	return result, c.end(err)
}

func (c *conn) queryInTransaction(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if _, err := c.BeginTx(ctx, driver.TxOptions{}); err != nil {
		return nil, err
	}
	rows, err := c.QueryContext(ctx, query, args)
	if err != nil {
		return nil, c.end(err)
	}
	return &committingRows{Rows: rows, conn: c}, nil
}

// end ends a lone statement's transaction.
func (c *conn) end(failure error) error {
	if failure != nil {
		_ = c.Rollback() // The first error matters.
		return failure
	}
	if err := c.Commit(); errors.Is(err, driver.ErrBadConn) {
		// Given the driver's own error, database/sql would run the statement a second time.
		return fmt.Errorf("%w: the connection broke", ErrUnclearCommit)
	} else if err != nil {
		return err
	}
	return nil
}

// committingRows commits before it reports the last row read, as callers do not check what Close returns after that.
type committingRows struct {
	driver.Rows
	conn    *conn
	failure error
	ended   bool
}

func (r *committingRows) Next(row []driver.Value) error {
	err := r.Rows.Next(row)
	if errors.Is(err, io.EOF) {
		return cmp.Or(r.Close(), err)
	}
	r.failure = err
	return err
}

func (r *committingRows) Close() error {
	if r.ended {
		return nil
	}
	r.ended = true
	return r.conn.end(cmp.Or(r.failure, r.Rows.Close()))
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	// A COPY lasts only as long as its transaction.
	if !c.pooled || strings.HasPrefix(query, "COPY ") {
		return c.driverConn.PrepareContext(ctx, query)
	}
	return unnamedStatement{conn: c, query: query}, nil
}

// unnamedStatement is sent whole each time.
type unnamedStatement struct {
	// database/sql prefers the methods with a context, so it never calls this one's.
	driver.Stmt
	conn  *conn
	query string
}

func (unnamedStatement) Close() error  { return nil }
func (unnamedStatement) NumInput() int { return -1 }

func (s unnamedStatement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s unnamedStatement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}
