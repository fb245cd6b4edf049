package ledger

import (
	"strings"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

const newestFirst = ` ORDER BY e.posted_at DESC, e.id DESC `

var selectEntries = postgres.SelectFrom[Entry]("entries e")

// pageSQL selects the entries of one page, which starts after the given place unless that is zero.
func (f Filter) pageSQL(after Place, rows int) (sql string, args []any) {
	where, parts := f.divide()
	if after.Valid() {
		// The first half is what the indexes can use.
		where.And("e.posted_at <= ? AND (e.posted_at < ? OR e.id < ?)", after.PostedAt, after.PostedAt, after.ID)
	}
	page := newestFirst + `LIMIT ` + where.Arg(rows)
	if parts == nil {
		return `(` + selectEntries + where.SQL() + page + `)`, where.Args
	}
	for i, part := range parts {
		parts[i] = `(SELECT e.id FROM (` + part + `) e` + where.SQL() + page + `)`
	}
	return `(` + selectEntries + `WHERE id = ANY (ARRAY(` + strings.Join(parts, " UNION ALL ") + `))` + page + `)`, where.Args
}

// divide turns a search for unusual messages into parts that an index gives in the ledger's order,
// and the conditions left for each. Whole, it would read either all such messages or all the entries between them.
func (f Filter) divide() (rest *postgres.Where, parts []string) {
	view, status := f.View, f.Status
	switch {
	case f.Event != "" || f.MessageID != "":
	case view == DebitedButFailed:
		f.View = ""
		rest = f.Where()
		for _, failure := range event.Failures {
			parts = append(parts, debitsOf("m.status = "+rest.Arg(failure)))
		}
		return rest, append(parts, debitsOf(failedInPart))
	case view == AmountDiffers:
		f.View = ""
		rest = f.Where()
		rest.And(stillDiffers)
		return rest, []string{debitsOf(hasOtherAmount)}
	case status != "" && status != event.Sent && status != event.Delivered:
		f.Status = ""
		rest = f.Where()
		withStatus := "m.status = " + rest.Arg(status)
		return rest, []string{
			debitsOf(withStatus),
			selectEntries + `WHERE kind <> 'debit' AND message IN (SELECT id FROM messages m WHERE ` + withStatus + `)`,
		}
	}
	return f.Where(), nil
}

// debitsOf takes posted_at from the message, whose index then serves the order, the window and the cursor.
func debitsOf(messages string) string {
	return `SELECT debit.id, debit.account, debit.kind, debit.amount, debit.message, m.debited_at AS posted_at
		FROM messages m JOIN entries debit ON debit.id = m.entry WHERE m.debited_at IS NOT NULL AND ` + messages
}
