package apptest

import (
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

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
