package postgres

import (
	"context"
	"database/sql"
	"sync"

	"github.com/jmoiron/sqlx"
)

// Prepared runs transactions whose statements are each parsed and planned once
// per connection. It suits a small, fixed set of hot statements, and needs a
// spare connection in the pool to prepare them on.
type Prepared struct {
	db         *sqlx.DB
	mutex      sync.Mutex
	statements map[string]*sqlx.Stmt
}

// NewPrepared starts with no statements.
func NewPrepared(db *sqlx.DB) *Prepared {
	return &Prepared{db: db, statements: map[string]*sqlx.Stmt{}}
}

// InTx is the package's InTx, with prepared statements.
func (p *Prepared) InTx(ctx context.Context, work func(tx *Tx) error) error {
	return run(ctx, p.db, nil, p, work)
}

func (p *Prepared) statement(ctx context.Context, query string) (*sqlx.Stmt, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if statement, ok := p.statements[query]; ok {
		return statement, nil
	}
	statement, err := p.db.PreparexContext(ctx, query)
	if err == nil {
		p.statements[query] = statement
	}
	return statement, err
}

// ExecContext runs a statement.
func (tx *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if tx.prepared == nil {
		return tx.Tx.ExecContext(ctx, query, args...)
	}
	statement, err := tx.prepared.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return tx.StmtxContext(ctx, statement).ExecContext(ctx, args...)
}

// QueryxContext runs a query; Select calls it.
func (tx *Tx) QueryxContext(ctx context.Context, query string, args ...any) (*sqlx.Rows, error) {
	if tx.prepared == nil {
		return tx.Tx.QueryxContext(ctx, query, args...)
	}
	statement, err := tx.prepared.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return tx.StmtxContext(ctx, statement).QueryxContext(ctx, args...)
}
