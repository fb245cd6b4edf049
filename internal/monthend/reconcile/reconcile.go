// Package reconcile compares a provider's message log or export of payments with the books,
// posts the messages whose webhooks were lost, and corrects debits that were priced wrongly.
//
// Compare parses each row (log.go), copies it into a temporary table (stage.go), and gives it a Class
// (classify.go, unlogged.go). That moves no money. Posting the lost rows (lost.go) and correcting
// debits (correction.go) are bulk actions, which finance previews and then confirms.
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

// Class is the result of comparing one message.
type Class string

// The classes.
const (
	Matched Class = "matched"
	// Lost is in the log, but no webhook has filed it, or it is billable only in the log.
	Lost Class = "lost"
	// NotInLog was debited in the window, and is nowhere in the file.
	NotInLog Class = "not_in_log"
	// ListedTwice is each further row of a message that the log has more than once.
	ListedTwice Class = "listed_twice"
	// Differs is known here, and needs a look for the reason that its note gives.
	Differs Class = "differs"
	// Unreadable lacks what comparing or posting it needs.
	Unreadable Class = "unreadable"
)

// Classes lists every class.
var Classes = []Class{Matched, Lost, NotInLog, ListedTwice, Differs, Unreadable}

// Reconciliation is a comparison, with the progress of posting its lost messages.
type Reconciliation struct {
	Comparison
	bulk.Progress
}

// Comparison is one log compared with the books, as they were at that time.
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

// Summary holds the counts and totals of a log. It is stored as JSON.
type Summary struct {
	Rows int `json:"rows"`
	// OutsideWindow rows are in no class. They only show that their message is in the log.
	OutsideWindow int `json:"outside_window"`
	// Totals sums the amounts of every row, to be checked against the file's own sum.
	Totals         money.Totals  `json:"totals"`
	Counts         map[Class]int `json:"counts"`
	IgnoredColumns []string      `json:"ignored_columns"`
	// PassedOver describes the first rows that were skipped as totals or headings.
	PassedOver []string `json:"passed_over"`
	// Odd counts the rows with a cell that could not be read, whatever their class. OddRows describes the first few.
	Odd     int      `json:"odd,omitempty"`
	OddRows []string `json:"odd_rows,omitempty"`
	// Payments is set for an export of payments. Unpaid counts its rows that brought no money, which are not among Rows.
	Payments bool `json:"payments,omitempty"`
	Unpaid   int  `json:"unpaid,omitempty"`
	// ReadBack is set where the rows are only those that a read-back left for finance.
	ReadBack bool `json:"read_back,omitempty"`
	// BeforeSource counts the lost messages from before their source was added, which an earlier system may have billed.
	BeforeSource int `json:"before_source,omitempty"`
}

// Lost is how many messages were lost.
func (r Reconciliation) Lost() int { return r.Summary.V.Counts[Lost] }

// Others is how many rows need a look, besides the lost ones.
func (r Reconciliation) Others() int {
	counts := r.Summary.V.Counts
	return counts[NotInLog] + counts[Differs] + counts[ListedTwice] + counts[Unreadable]
}

// Agrees reports that no row needed a look.
func (r Reconciliation) Agrees() bool { return r.Lost()+r.Others() == 0 }

// FirstClass is the class that most needs a look, of those that have rows.
func (r Reconciliation) FirstClass() Class {
	for _, class := range []Class{Lost, NotInLog, Differs, Unreadable, ListedTwice} {
		if r.Summary.V.Counts[class] > 0 {
			return class
		}
	}
	return Matched
}

var selectReconciliations = `SELECT ` + postgres.ColumnsOf[Comparison]("r") + `, ` + postgres.ColumnsOf[bulk.Progress]("a") + `
	FROM reconciliations r JOIN bulk_actions a USING (id) `

// NothingLeft is the SQL condition that "reconciliations r" has no lost row left to post, and none that it could not read.
const NothingLeft = `(r.summary -> 'counts' -> 'unreadable' IS NULL AND (
	SELECT items = 0 OR (state = 'finished' AND NOT report::jsonb @> '[{"result": "` + string(bulk.Changed) + `"}]') FROM bulk_actions WHERE id = r.id))`

// OfAFile is the SQL condition that "reconciliations r" came from a file, and so covers all of its window.
const OfAFile = `r.summary -> 'read_back' IS NULL`

// Get returns one reconciliation.
func Get(ctx context.Context, q postgres.Querier, id ID) (Reconciliation, error) {
	return postgres.Find[Reconciliation](ctx, q, "reconciliation", selectReconciliations+`WHERE id = $1`, id)
}

// List returns a page of reconciliations, newest first.
func List(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Reconciliation], error) {
	return query.Newest(ctx, q, selectReconciliations, &postgres.Where{}, "id", page, func(r Reconciliation) ID { return r.ID })
}
