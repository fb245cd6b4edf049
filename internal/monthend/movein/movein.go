// Package movein imports an earlier system's books: accounts, settled IDs and adjustments.
// Each import takes all of a file's rows or none, and changes nothing when it is run again.
package movein

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Kind says what a file holds.
type Kind string

// The kinds of file.
const (
	Settled     Kind = "settled"
	Accounts    Kind = "accounts"
	Adjustments Kind = "adjustments"
)

const (
	// MaxRows bounds a file of accounts or adjustments. Its entries commit together, while intake waits for their accounts.
	MaxRows = 20_000
	// How many rows a Summary shows.
	sampleRows = 20
)

// Summary is what an import does. Rows is the sum of the three counts after it.
type Summary struct {
	Rows int
	New  int
	// Unchanged rows were imported before.
	Unchanged int
	// Repeated rows name the same ID or account as an earlier row of the file.
	Repeated int
	// Totals is the file's amounts, to be checked against the old system's own sum, and Posted those that move money now.
	Totals, Posted money.Totals
	// Sample has the first rows that are new, as they were read.
	Sample []Line

	NewAccounts, NewNumbers int
	// WithoutBalance counts the accounts whose opening balance the file leaves empty.
	WithoutBalance int
	// Messages and Payments count a settled file's distinct IDs.
	Messages, Payments int
	// AlreadyPosted counts the settled IDs that have an entry here too, and Incidents the incidents that the import opened.
	AlreadyPosted, Incidents int

	IgnoredColumns []string
	// PassedOver describes the rows that were skipped as totals or headings. They are not among Rows.
	PassedOver []string
}

// Line is an account's opening balance, or an adjustment.
type Line struct {
	Account  ident.Account
	Currency money.Currency
	// Amount is nil for an account without an opening balance.
	Amount *money.Amount
	// Label is the account's name, or the adjustment's reference.
	Label string
	// Detail is the account's numbers, or the adjustment's reason.
	Detail string
}

// importer is one kind of file. With an empty actor, run only previews.
type importer struct {
	columns  []sheet.Column
	template string
	run      func(context.Context, *sqlx.DB, audit.Actor, *sheet.Reader, *Summary) error
}

var importers = map[Kind]importer{
	Settled:     {settledColumns, settledTemplate, runSettled},
	Accounts:    {accountColumns, accountsTemplate, runAccounts},
	Adjustments: {adjustmentColumns, adjustmentsTemplate, runAdjustments},
}

const previewing audit.Actor = ""

// ParseKind reads the name of a kind.
func ParseKind(text string) (Kind, error) {
	if _, ok := importers[Kind(text)]; !ok {
		return "", fault.NotFound("there is no import called %.40q", text)
	}
	return Kind(text), nil
}

// Template is a CSV file with the kind's header and example rows.
func Template(kind Kind) string { return importers[kind].template }

// Preview says what Import would do, and changes nothing.
func Preview(ctx context.Context, db *sqlx.DB, kind Kind, file sheet.File) (Summary, error) {
	return Import(ctx, db, previewing, kind, file)
}

// Import imports a file. If a row is bad, it stores nothing and returns a fault that names the row.
func Import(ctx context.Context, db *sqlx.DB, actor audit.Actor, kind Kind, file sheet.File) (Summary, error) {
	reader, err := sheet.Open(ctx, file, importers[kind].columns)
	if err != nil {
		return Summary{}, err
	}
	defer reader.Close()
	summary := Summary{Totals: money.Totals{}, Posted: money.Totals{}, IgnoredColumns: reader.Ignored()}
	if err := importers[kind].run(ctx, db, actor, reader, &summary); err != nil {
		return Summary{}, err
	}
	summary.PassedOver = reader.PassedOver()
	return summary, nil
}

// countRow refuses the first row beyond MaxRows.
func (s *Summary) countRow(row *sheet.Row) {
	if s.Rows++; s.Rows > MaxRows {
		row.Fail("", "is past the limit of %d rows; split the file", MaxRows)
	}
}

func (s *Summary) addNew(line Line) {
	if s.New++; len(s.Sample) < sampleRows {
		s.Sample = append(s.Sample, line)
	}
}

func (s *Summary) record(ctx context.Context, tx *postgres.Tx, actor audit.Actor, kind Kind) error {
	parts := []string{fmt.Sprintf("%d rows: %d new, %d unchanged, %d repeated", s.Rows, s.New, s.Unchanged, s.Repeated)}
	for _, currency := range slices.Sorted(maps.Keys(s.Posted)) {
		parts = append(parts, fmt.Sprintf("posted %s %s", currency, s.Posted[currency]))
	}
	return audit.Record(ctx, tx, actor, audit.Action(kind+".import"), string(kind), strings.Join(parts, "; "))
}

// withImportLock runs one import at a time, so that the second of two clicks finds the first one's rows.
func withImportLock(ctx context.Context, db *sqlx.DB, work func(*postgres.Tx) error) error {
	err := postgres.InTx(ctx, db, "importing from an earlier system", func(tx *postgres.Tx) error {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('hookledger move-in'))`); err != nil {
			return err
		}
		return work(tx)
	})
	if postgres.LostRace(err) {
		return fault.Conflict("someone changed one of these accounts or numbers meanwhile, so nothing was imported; try again")
	}
	return err
}
