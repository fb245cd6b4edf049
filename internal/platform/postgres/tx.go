package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Querier is a pool or a transaction.
type Querier = sqlx.ExtContext

// Tx is an open transaction. A function that takes one, rather than a Querier,
// is only right as part of a larger whole.
type Tx struct {
	*sqlx.Tx
	prepared    *Prepared
	afterCommit []func()
}

// AfterCommit calls a function once the transaction has committed.
func (tx *Tx) AfterCommit(call func()) { tx.afterCommit = append(tx.afterCommit, call) }

// Try undoes work that fails, and leaves the transaction usable.
func (tx *Tx) Try(ctx context.Context, work func() error) error {
	if _, err := tx.ExecContext(ctx, `SAVEPOINT try`); err != nil {
		return err
	}
	calls, end := tx.afterCommit, `RELEASE try`
	err := work()
	if err != nil {
		tx.afterCommit, end = calls, `ROLLBACK TO try; `+end
	}
	_, endErr := tx.ExecContext(ctx, end)
	return errors.Join(err, endErr)
}

// InTx runs a use case in one transaction. What work calls never commits.
// doing names it in any error that is not a fault of the caller, as in "pausing source main".
func InTx(ctx context.Context, db *sqlx.DB, doing string, work func(tx *Tx) error) error {
	return fault.While(doing, run(ctx, db, nil, nil, work))
}

// InSnapshot runs reads that all see the same instant.
func InSnapshot(ctx context.Context, db *sqlx.DB, doing string, work func(tx *Tx) error) error {
	return fault.While(doing, run(ctx, db, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, nil, work))
}

// ErrUnclearCommit wraps the error of a COMMIT that may or may not have taken effect.
var ErrUnclearCommit = errors.New("the commit was not confirmed")

// errNotBegun can be no statement's fault.
var errNotBegun = errors.New("no transaction could begin")

func run(ctx context.Context, db *sqlx.DB, options *sql.TxOptions, prepared *Prepared, work func(tx *Tx) error) error {
	conn, err := db.Connx(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// A cancelled COMMIT can succeed without its standby, so only statements get the caller's context.
	tx, err := conn.BeginTxx(context.WithoutCancel(ctx), options)
	if err != nil {
		return fmt.Errorf("%w: %w", errNotBegun, err)
	}
	defer tx.Rollback() //nolint:errcheck // After a commit it does nothing, and before one the first error matters.
	open := &Tx{Tx: tx, prepared: prepared}
	if err := work(open); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return errors.Join(ErrUnclearCommit, err)
	}
	for _, call := range open.afterCommit {
		call()
	}
	return nil
}
