package inbox

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

var selectMessages = postgres.SelectFrom[Message]("messages")

// shownColumns lists a message's columns for a page or a reply, from the name of a materialized query of messages.
func shownColumns(table string) string {
	return postgres.ColumnsOf[Message](table) + `, coalesce((SELECT corrected FROM ` + ledger.StandingSQL(table+".entry") + ` s), 0) AS corrected,
		coalesce((SELECT reference FROM reservations WHERE id = ` + table + `.reservation), '') AS reference`
}

// shown adds the corrections and the reference to a query of messages, which Citus must run separately.
func shown(messages string) string {
	return `WITH m AS MATERIALIZED (` + messages + `) SELECT ` + shownColumns("m") + ` FROM m `
}

// Get returns one message.
func Get(ctx context.Context, q postgres.Querier, id ident.Message) (Message, error) {
	return postgres.Find[Message](ctx, q, "message", shown(selectMessages+`WHERE id = $1`), id)
}
