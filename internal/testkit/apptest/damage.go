package apptest

import (
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// PostAgain does what only a damaged database allows: it drops the indexes that
// forbid it, and posts a second entry for a provider's message or payment ID.
func (a *App) PostAgain(subjectID string) ident.Entry {
	a.t.Helper()
	ctx := a.t.Context()
	again, err := postgres.Get[ledger.Entry](ctx, a.DB, postgres.SelectFrom[ledger.Entry]("entries")+`
		WHERE id IN (SELECT entry FROM messages WHERE message_id = $1 UNION SELECT entry FROM payments WHERE payment_id = $1)`, subjectID)
	require.NoError(a.t, err)
	if again.ID = ""; again.Kind == ledger.Debit {
		a.Exec(`DROP INDEX IF EXISTS entries_one_debit_per_message`)
	} else {
		a.Exec(`DROP INDEX IF EXISTS entries_one_per_payment`)
	}
	require.NoError(a.t, postgres.InTx(ctx, a.DB, "testing", func(tx *postgres.Tx) error {
		return ledger.LockAndPost(ctx, tx, &again)
	}))
	return again.ID
}

// AwaitFirstCheck waits out the check of the books that a new server makes, so that it cannot race with a test's damage.
func (a *App) AwaitFirstCheck() {
	a.t.Helper()
	a.AwaitCount(1, `(SELECT FROM book_checks LIMIT 1) first`)
}

// RenameMessage gives an inbox row another message ID, and leaves its events as they are.
func (a *App) RenameMessage(from, to string) {
	a.t.Helper()
	ctx := a.t.Context()
	id, err := postgres.Get[ident.Message](ctx, a.DB, `SELECT id FROM messages WHERE message_id = $1`, from)
	require.NoError(a.t, err)
	require.NoError(a.t, postgres.InTx(ctx, a.DB, "testing", func(tx *postgres.Tx) error {
		return postgres.Rekey(ctx, tx, "messages", "message_id", map[ident.Message]string{id: to})
	}))
}
