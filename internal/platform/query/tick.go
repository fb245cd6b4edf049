package query

import (
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Tick is, as SQL, the quarter of a second in which a uuid was minted. An index that has it in the ID's place stores each key
// once for all the rows of a busy tick, at a fifth of the size. It gives them tick by tick, so only a page's last ones are sorted.
func Tick(id string) string { return `substr(uuid_send(` + id + `), 1, 5)` }

// NewestTick orders rows by a uuid column, in the words of an index on its Tick.
func NewestTick(id string) string { return Tick(id) + ` DESC, ` + id + ` DESC ` }

// Exactly is a condition that refines one on a Tick. In plain sight the planner would count the two as
// independent, expect almost no rows, and sort a whole window for one page.
func Exactly(condition string) string { return `coalesce(` + condition + `, false)` }

// Before keeps the rows whose uuid column is below an ID, through an index on its Tick.
func Before[ID ident.Typed](where *postgres.Where, column string, id ID) {
	where.And(Tick(column)+" <= "+Tick("?")+" AND "+Exactly(column+" < ?"), id, id)
}
