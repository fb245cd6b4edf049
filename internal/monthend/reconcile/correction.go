package reconcile

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// MaxCorrected is the most debits that one correction's filter may match.
const MaxCorrected = 1_000_000

// CorrectionID names a correction.
type CorrectionID = ident.ID[correctionKind]

type correctionKind struct{}

func (correctionKind) Prefix() string { return "cor_" }

// Correction brings the debits that a filter matched to what they would cost today, by linked adjustments.
type Correction struct {
	ID     CorrectionID                 `db:"id"`
	Filter postgres.JSON[ledger.Filter] `db:"filter"`
	Actor  audit.Actor                  `db:"actor"`
	// Reason is empty until the correction is confirmed.
	Reason  string                      `db:"reason"`
	Matched int                         `db:"matched"`
	Skipped postgres.JSON[map[Skip]int] `db:"skipped"`
	Progress
	// Totals is what the correction would post, or once Done what it did.
	Totals    postgres.JSON[[]CorrectionTotal] `db:"results"`
	CreatedAt time.Time                        `db:"created_at"`
}

// CorrectionTotal is a correction's money in one currency. Charged is negative, as in the ledger.
type CorrectionTotal struct {
	Currency money.Currency `json:"currency"`
	Debits   int            `json:"debits"`
	Accounts int            `json:"accounts"`
	Charged  money.Amount   `json:"charged"`
	Credited money.Amount   `json:"credited"`
}

// Wrong is how many debits the preview found to correct.
func (c Correction) Wrong() int {
	wrong := c.Matched
	for _, count := range c.Skipped.V {
		wrong -= count
	}
	return wrong
}

// Adjusted is how many debits Totals covers. Once Done it leaves out those that changed after the preview.
func (c Correction) Adjusted() (debits int) {
	for _, total := range c.Totals.V {
		debits += total.Debits
	}
	return debits
}

const selectCorrection = `SELECT * FROM corrections WHERE id = $1`

// GetCorrection returns a correction as it stands.
func GetCorrection(ctx context.Context, q postgres.Querier, id CorrectionID) (Correction, error) {
	return postgres.Find[Correction](ctx, q, "correction", selectCorrection, id)
}

// ListCorrections returns a page of corrections, newest first.
func ListCorrections(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Correction], error) {
	return query.Newest(ctx, q, `SELECT * FROM corrections`, &postgres.Where{}, "id", page, func(c Correction) CorrectionID { return c.ID })
}

// PreviewCorrection notes which debits a filter matches, and starts pricing them. It moves no money.
func PreviewCorrection(ctx context.Context, db *sqlx.DB, actor audit.Actor, filter ledger.Filter) (CorrectionID, error) {
	id := ident.New[CorrectionID]()
	return id, postgres.InTx(ctx, db, func(tx *postgres.Tx) error {
		where := filter.Where()
		where.And("e.kind = 'debit' AND " + account.OutsideSandboxes("e.account"))
		idArg, limit := where.Arg(id), where.Arg(MaxCorrected+1)
		// In account order, each step locks few accounts.
		matched, err := postgres.Get[int](ctx, tx, `
			WITH matched AS MATERIALIZED (
				SELECT e.id, e.account, e.currency, e.posted_at FROM entries e`+where.SQL()+`LIMIT `+limit+`
			), listed AS (
				INSERT INTO correction_debits (correction, position, debit, account, currency)
				SELECT `+idArg+`::text, row_number() OVER (ORDER BY account, posted_at), id, account, currency
				FROM matched WHERE (SELECT count(*) FROM matched) < `+limit+`
			)
			SELECT count(*) FROM matched`, where.Args...)
		switch {
		case err != nil:
			return err
		case matched == 0:
			return fault.Invalid("", "the filter matches no debit")
		case matched > MaxCorrected:
			return fault.Invalid("", "the filter matches more than %d debits, which is the limit for one correction; narrow its window", MaxCorrected)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO corrections (id, filter, actor, stage, matched) VALUES ($1, $2, $3, $4, $5)`,
			id, postgres.JSON[ledger.Filter]{V: filter}, actor, Previewing, matched); err != nil {
			return err
		}
		return queue(ctx, tx, StepArgs{Correction: id})
	})
}

// PostCorrection starts posting a previewed correction. Asked again, it does nothing.
func PostCorrection(ctx context.Context, db *sqlx.DB, actor audit.Actor, id CorrectionID, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, db, func(tx *postgres.Tx) error {
		found, err := postgres.Find[Correction](ctx, tx, "correction", selectCorrection+` FOR UPDATE`, id)
		switch {
		case err != nil:
			return err
		case found.Stage == Previewing:
			return fault.Conflict("the preview is being worked out; look at it before you post")
		case found.Stage != Previewed:
			return nil
		}
		if _, err := tx.ExecContext(ctx, `UPDATE corrections SET stage = $2, done = 0, reached = 0, actor = $3, reason = $4 WHERE id = $1`,
			id, Posting, actor, reason); err != nil {
			return err
		}
		if err := audit.Record(ctx, tx, actor, "ledger.correct", id.String(), fmt.Sprintf("%d debits: %s", found.Wrong(), reason)); err != nil {
			return err
		}
		return queue(ctx, tx, StepArgs{Correction: id})
	})
}

// Change is one debit that a correction would change, or did.
type Change struct {
	Position int64          `db:"position" json:"position"`
	Debit    ident.Entry    `db:"debit" json:"debit"`
	Account  ident.Account  `db:"account" json:"account"`
	Currency money.Currency `db:"currency" json:"currency"`
	// Paid is net of earlier corrections, and Due is Segments × Rate.
	Paid       money.Amount `db:"paid" json:"paid"`
	Due        money.Amount `db:"due" json:"due"`
	Segments   int          `db:"segments" json:"segments"`
	Rate       money.Amount `db:"rate" json:"rate"`
	Adjustment ident.Entry  `db:"adjustment" json:"adjustment"`
}

// Amount is the adjustment's: negative where the customer paid too little.
func (c Change) Amount() money.Amount { return c.Paid.Sub(c.Due) }

// Changes returns a page of the debits that a correction's preview found wrong.
func Changes(ctx context.Context, q postgres.Querier, id CorrectionID, page query.Page) (query.List[Change], error) {
	after, err := query.After[int64](page)
	if err != nil {
		return query.List[Change]{}, err
	}
	changes, err := postgres.Select[Change](ctx, q, `
		SELECT position, debit, account, currency, paid, due, segments, rate, adjustment FROM correction_debits
		WHERE correction = $1 AND position > $2 AND due IS NOT NULL ORDER BY position LIMIT $3`, id, after, page.Fetch())
	if err != nil {
		return query.List[Change]{}, err
	}
	return query.NewList(changes, page, func(change Change) int64 { return change.Position })
}

var changeFields = []sheet.Field[Change]{
	sheet.TextField("debit", func(c Change) ident.Entry { return c.Debit }),
	sheet.TextField("account", func(c Change) ident.Account { return c.Account }),
	sheet.TextField("currency", func(c Change) money.Currency { return c.Currency }),
	sheet.AmountField("paid", func(c Change) money.Amount { return c.Paid }),
	sheet.WholeField("segments", func(c Change) int { return c.Segments }),
	sheet.AmountField("rate", func(c Change) money.Amount { return c.Rate }),
	sheet.AmountField("due", func(c Change) money.Amount { return c.Due }),
	sheet.AmountField("amount", Change.Amount),
	sheet.TextField("adjustment", func(c Change) ident.Entry { return c.Adjustment }),
}

// ExportChanges writes all of a correction's changes.
func ExportChanges(ctx context.Context, q postgres.Querier, out io.Writer, format sheet.Format, id CorrectionID) error {
	return sheet.ExportPages(out, format, changeFields, func(page query.Page) (query.List[Change], error) { return Changes(ctx, q, id, page) })
}
