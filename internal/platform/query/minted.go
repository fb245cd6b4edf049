package query

import (
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Minted is the condition that a row's time lies in the window. IDs are minted at
// that time, so their index finds the rows, and the time column settles the last millisecond.
func Minted[ID ident.Typed](where *postgres.Where, window Window, idColumn, timeColumn string) string {
	return idColumn + " >= " + where.Arg(ident.Floor[ID](window.From)) +
		" AND " + idColumn + " < " + where.Arg(ident.Floor[ID](window.End().Add(time.Millisecond))) +
		" AND " + timeColumn + " >= " + where.Arg(window.From) + " AND " + timeColumn + " < " + where.Arg(window.End())
}
