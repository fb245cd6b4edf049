package inbox

import "github.com/hookledger/hookledger/internal/platform/postgres"

// ShownColumns lists a message's columns for a page or a reply, from a table's name or alias.
func ShownColumns(table string) string {
	return postgres.ColumnsOf[Message](table) + `, (SELECT corrected FROM standing(` + table + `.entry)),
		coalesce((SELECT reference FROM reservations WHERE id = ` + table + `.reservation), '') AS reference`
}
