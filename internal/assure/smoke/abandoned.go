package smoke

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const abandonedAfter = 5 * runWithin

// CloseAbandoned tidies up after the runs that a crash cut off. Their keys expire by themselves.
func CloseAbandoned(ctx context.Context, db *sqlx.DB) error {
	abandoned, err := postgres.Select[ident.Account](ctx, db, `
		SELECT id FROM accounts WHERE sandbox AND abs(extract(epoch FROM now() - created_at)) > $1
			AND EXISTS (SELECT FROM rates WHERE account = accounts.id)`, abandonedAfter.Seconds())
	for i := 0; i < len(abandoned) && err == nil; i++ {
		err = closeAbandoned(ctx, db, abandoned[i])
	}
	return err
}

// closeAbandoned removes the rates last, as they mark the sandbox as open.
func closeAbandoned(ctx context.Context, db *sqlx.DB, sandbox ident.Account) error {
	held, err := postgres.Select[ident.Event](ctx, db,
		`SELECT id FROM events WHERE state = 'held' AND namespace = $1`, event.SandboxNamespace(sandbox))
	if err != nil {
		return err
	}
	if err := journal.EndHolds(ctx, db, held, "Its smoke test was cut off."); err != nil {
		return err
	}
	return rates.RemoveSandboxCard(ctx, db, sandbox)
}
