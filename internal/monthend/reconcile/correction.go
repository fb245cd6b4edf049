package reconcile

import (
	"context"
	"fmt"
	"io"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// CorrectionID names a correction.
type CorrectionID = ident.ID[correctionKind]

type correctionKind struct{}

func (correctionKind) Prefix() string { return "cor_" }

// CorrectionData is what a correction keeps besides its progress. Its tags are a stored format.
type CorrectionData struct {
	Filter ledger.Filter `json:"filter"`
	// Skipped counts the debits that the preview left alone.
	Skipped map[rules.Skip]int `json:"skipped"`
}

// countsOnly reports whether the debits were picked for their counts, and so keep their own rates.
func (d CorrectionData) countsOnly() bool {
	return d.Filter.Reconciliation != "" || d.Filter.View == ledger.SegmentsAssumed
}

type correctionAction = bulk.Action[CorrectionID, CorrectionData]

// Correction prices again the debits that a filter matched, and posts each difference as a linked adjustment.
// Its Items are the debits that the preview found wrong.
type Correction struct{ correctionAction }

// Change is one debit that a correction would change, or did. Its Amount is negative where the customer paid too little.
type Change = bulk.Item[Repricing]

// Repricing is how a debit is priced again. Its tags are a stored format.
type Repricing struct {
	ledger.SelectedDebit
	// Paid is net of earlier corrections, and Due is Segments × Rate.
	Paid       money.Amount `json:"paid"`
	Due        money.Amount `json:"due"`
	Segments   int          `json:"segments"`
	Rate       money.Amount `json:"rate"`
	Adjustment ident.Entry  `json:"adjustment"`
}

// Corrections is the bulk action that corrects debits.
var Corrections = bulk.Kind[CorrectionID, CorrectionData, Repricing]{
	Name: "correction", StepItems: 250,
	MaxItems: 1_000_000,
	TooMany:  fault.Invalid("", "the filter matches more than 1000000 debits, which is the limit for one correction; narrow its window"),
	Lifetime: previewLifetime,
	Stale:    fault.NotFound("the preview is over a week old; make a new one"),
}

// Money is what the correction would post or, once it has finished, what it did.
func (c Correction) Money() bulk.Totals { return c.Totals().Of(bulk.Due, bulk.Posted) }

// Adjusted is how many debits Money covers.
func (c Correction) Adjusted() int { return c.Money().Items() }

// GetCorrection returns one correction.
func GetCorrection(ctx context.Context, q postgres.Querier, id CorrectionID) (Correction, error) {
	found, err := Corrections.Get(ctx, q, id)
	return Correction{found}, err
}

// ListCorrections returns a page of corrections, newest first.
func ListCorrections(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Correction], error) {
	return bulk.List(ctx, q, Corrections, page, func(c Correction) CorrectionID { return c.ID })
}

// PreviewCorrection notes which debits a filter matches, and starts pricing them. It moves no money.
func PreviewCorrection(ctx context.Context, db *sqlx.DB, actor audit.Actor, filter ledger.Filter) (CorrectionID, error) {
	id := ident.New[CorrectionID]()
	return id, postgres.InTx(ctx, db, "selecting debits to correct", func(tx *postgres.Tx) error {
		selection, err := ledger.SelectDebits(ctx, tx, filter, Corrections.MaxItems)
		if err != nil {
			return err
		}
		matched, err := Corrections.Begin(ctx, tx, id, actor, CorrectionData{filter, map[rules.Skip]int{}}, selection)
		if err == nil && matched == 0 {
			return fault.Invalid("", "the filter matches no debit")
		}
		return err
	})
}

// PostCorrection starts posting a previewed correction. Asked again, it does nothing.
func PostCorrection(ctx context.Context, db *sqlx.DB, actor audit.Actor, id CorrectionID, reason string) error {
	return Corrections.Confirm(ctx, db, actor, id, reason, func(a *correctionAction) (audit.Action, string) {
		return "ledger.correct", fmt.Sprintf("%d debits: %s", a.Items, a.Reason)
	})
}

var changeFields = []sheet.Field[Change]{
	sheet.TextField("debit", func(c Change) ident.Entry { return c.Subject.V.Debit }),
	sheet.TextField("account", func(c Change) ident.Account { return c.Account }),
	sheet.TextField("currency", func(c Change) money.Currency { return c.Currency }),
	sheet.AmountField("paid", func(c Change) money.Amount { return c.Subject.V.Paid }),
	sheet.WholeField("segments", func(c Change) int { return c.Subject.V.Segments }),
	sheet.AmountField("rate", func(c Change) money.Amount { return c.Subject.V.Rate }),
	sheet.AmountField("due", func(c Change) money.Amount { return c.Subject.V.Due }),
	sheet.OptionalAmountField("amount", func(c Change) *money.Amount { return c.Amount }),
	sheet.TextField("adjustment", func(c Change) ident.Entry { return c.Subject.V.Adjustment }),
}

// ExportChanges writes all of a correction's changes.
func ExportChanges(ctx context.Context, q postgres.Querier, out io.Writer, format sheet.Format, id CorrectionID) error {
	return sheet.ExportPages(out, format, changeFields, func(page query.Page) (query.List[Change], error) { return Corrections.Items(ctx, q, id, page) })
}
