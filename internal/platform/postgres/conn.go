package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"reflect"

	"github.com/jmoiron/sqlx"
)

// driverConn is what a lib/pq connection can do.
type driverConn interface {
	driver.Conn
	driver.Tx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// conn gives every statement its pool's settings, with or without a pooler in between.
type conn struct {
	driverConn
	settings settings
	// pooled means that each transaction may run in another session of the server's, so nothing is kept in one.
	pooled bool
	// Only a restart of the server changes citusLoaded.
	citusLoaded, distributed bool
	inTransaction            bool
	// mayWrite is of the open transaction.
	mayWrite bool
	// A session stays read-only after its database is made writable again, or another server takes over.
	readOnly bool
}

func newConn(ctx context.Context, opened driver.Conn, pool Pool) (*conn, error) {
	c := &conn{driverConn: opened.(driverConn)}
	actual, err := c.readRow(ctx, `SELECT pg_backend_pid(), `+citusLoadedSQL+`, `+distributedSQL)
	if err != nil {
		return nil, err
	}
	c.citusLoaded, c.distributed = actual[1] == true, actual[2] == true
	c.settings = pool.settings(c.distributed)
	// A pooler makes up the process ID that it gives at sign-in. lib/pq has no getter for it.
	given := reflect.ValueOf(opened).Elem().FieldByName("pid").Int()
	if c.pooled = actual[0] != given; c.pooled {
		// So that a statement ends when its caller hangs up.
		c.settings.transaction += "SET LOCAL client_connection_check_interval = '1s'; "
		return c, nil
	}
	// The session keeps them, so no transaction need repeat them.
	c.settings.transaction = ""
	_, err = c.driverConn.ExecContext(ctx, c.settings.session, nil)
	return c, err
}

func (c *conn) readRow(ctx context.Context, query string) ([]driver.Value, error) {
	rows, err := c.driverConn.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	row := make([]driver.Value, len(rows.Columns()))
	return row, errors.Join(rows.Next(row), rows.Close())
}

// BeginTx sends any settings with the BEGIN, so they cost no round trip. Those for Citus's workers cost one.
func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	for _, message := range c.settings.begin(options) {
		if _, err := c.driverConn.ExecContext(ctx, message, nil); err != nil {
			_ = c.Rollback() // The first error matters, and this one only retires the connection.
			return nil, err
		}
	}
	c.inTransaction, c.mayWrite = true, !options.ReadOnly
	return c, nil
}

func (c *conn) Commit() error {
	if c.distributed && c.mayWrite {
		if _, err := c.driverConn.ExecContext(context.Background(), commitInTwoPhases, nil); err != nil {
			return c.end(err)
		}
	}
	c.inTransaction = false
	return c.driverConn.Commit()
}

func (c *conn) Rollback() error {
	c.inTransaction = false
	return c.driverConn.Rollback()
}

func (c *conn) IsValid() bool { return !c.readOnly && c.driverConn.IsValid() }

// observe notes a read-only session, and returns the error to report.
func (c *conn) observe(ctx context.Context, err error) error {
	if err != nil && c.pooled && ctx.Err() != nil {
		// The connection was closed for that reason, and is not to be taken for a lost database.
		return ctx.Err()
	}
	c.readOnly = c.readOnly || ReadOnly(err)
	return err
}

func (c *conn) needsTransaction() bool {
	return !c.inTransaction && (c.pooled || c.distributed)
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if c.needsTransaction() {
		return c.execInTransaction(ctx, query, args)
	}
	result, err := c.driverConn.ExecContext(ctx, query, args)
	return result, c.observe(ctx, err)
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.needsTransaction() {
		return c.queryInTransaction(ctx, query, args)
	}
	rows, err := c.driverConn.QueryContext(ctx, query, args)
	return rows, c.observe(ctx, err)
}

// ExecAlone runs a statement that PostgreSQL refuses inside a transaction, such as CREATE INDEX CONCURRENTLY.
func ExecAlone(ctx context.Context, db *sqlx.DB, statement string) error {
	reserved, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer reserved.Close()
	return reserved.Raw(func(raw any) error {
		_, err := raw.(*conn).driverConn.ExecContext(ctx, statement, nil)
		return err
	})
}
