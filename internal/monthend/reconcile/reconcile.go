// Package reconcile compares a provider's message log with the books, posts the
// messages whose webhooks were lost, and corrects debits that were priced wrongly.
package reconcile

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// ID names a reconciliation.
type ID = ident.ID[kind]

type kind struct{}

func (kind) Prefix() string { return "rec_" }

// Class is what the comparison found of one message.
type Class string

// The classes.
const (
	Matched Class = "matched"
	// Lost is in the log, and no webhook has filed it, or none has made it billable as the log does.
	Lost Class = "lost"
	// NotInLog was debited in the window, and is nowhere in the file.
	NotInLog Class = "not_in_log"
	// ListedTwice is each further row of a message that the log has more than once.
	ListedTwice Class = "listed_twice"
	// Differs has other segments or another cost in the log than in the books.
	Differs Class = "differs"
)

// Classes lists every class.
var Classes = []Class{Matched, Lost, NotInLog, ListedTwice, Differs}

// Reconciliation is a comparison, and how far the posting of its lost messages has come.
type Reconciliation struct {
	Comparison
	bulk.Progress
}

// Comparison is one log compared with the books, as they stood then.
type Comparison struct {
	ID        ID                     `db:"id"`
	Source    ident.Source           `db:"source"`
	Namespace event.Namespace        `db:"namespace"`
	From      time.Time              `db:"starts"`
	To        time.Time              `db:"ends"`
	FileName  string                 `db:"file_name"`
	Actor     audit.Actor            `db:"actor"`
	Summary   postgres.JSON[Summary] `db:"summary"`
	CreatedAt time.Time              `db:"created_at"`
}

// Summary is a log in figures. It is stored as JSON.
type Summary struct {
	Rows int `json:"rows"`
	// OutsideWindow rows are in no class. They only show that their message is in the log.
	OutsideWindow int `json:"outside_window"`
	// Totals sums the amounts of every row, to be checked against the file's own sum.
	Totals         money.Totals  `json:"totals"`
	Counts         map[Class]int `json:"counts"`
	IgnoredColumns []string      `json:"ignored_columns"`
	// PassedOver is the first rows that are totals or headings.
	PassedOver []string `json:"passed_over"`
}

// Lost is how many messages were lost.
func (r Reconciliation) Lost() int { return r.Summary.V.Counts[Lost] }

// FirstClass is the class that most needs a look, of those that have rows.
func (r Reconciliation) FirstClass() Class {
	for _, class := range []Class{Lost, NotInLog, Differs, ListedTwice} {
		if r.Summary.V.Counts[class] > 0 {
			return class
		}
	}
	return Matched
}

var selectReconciliations = `SELECT ` + postgres.ColumnsOf[Comparison]("r") + `, ` + postgres.ColumnsOf[bulk.Progress]("a") + `
	FROM reconciliations r JOIN bulk_actions a USING (id) `

// NothingLeft is the SQL condition that "reconciliations r" has no lost message left to post.
const NothingLeft = `(SELECT items = 0 OR (state = 'finished' AND NOT report::jsonb @> '[{"result": "` + string(bulk.Changed) + `"}]')
	FROM bulk_actions WHERE id = r.id)`

// Get returns one reconciliation.
func Get(ctx context.Context, q postgres.Querier, id ID) (Reconciliation, error) {
	return postgres.Find[Reconciliation](ctx, q, "reconciliation", selectReconciliations+`WHERE id = $1`, id)
}

// List returns a page of reconciliations, newest first.
func List(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Reconciliation], error) {
	return query.Newest(ctx, q, selectReconciliations, &postgres.Where{}, "id", page, func(r Reconciliation) ID { return r.ID })
}
