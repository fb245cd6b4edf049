package ledger

import (
	"cmp"
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Standing is an entry and what later entries have made of it, as the SQL function
// standing defines that. It stays true only while the account is locked.
type Standing struct {
	Entry
	RefundedBy ident.Entry `db:"refunded_by"`
	// Corrected sums its corrections, and CorrectedSegments is the last one's count, or 0.
	Corrected         money.Amount `db:"corrected"`
	CorrectedSegments int          `db:"corrected_segments"`
	Sandbox           bool         `db:"sandbox"`
}

// Refunded reports whether the debit has a refund.
func (s Standing) Refunded() bool { return s.RefundedBy != "" }

// Paid is what the debit took, net of its corrections.
func (s Standing) Paid() money.Amount { return s.Amount.Add(s.Corrected).Neg() }

// PaidSegments is the count that Paid is for.
func (s Standing) PaidSegments() int { return cmp.Or(s.CorrectedSegments, s.Segments) }

// Standings returns the standing of those of the entries that exist.
func Standings(ctx context.Context, q postgres.Querier, ids []ident.Entry) (map[ident.Entry]Standing, error) {
	return postgres.SelectBy(ctx, q, func(s Standing) ident.Entry { return s.ID }, `
		SELECT `+postgres.ColumnsOf[Entry]("e")+`, s.refunded_by, s.corrected, s.corrected_segments, a.sandbox
		FROM entries e JOIN accounts a ON a.id = e.account, standing(e.id) s WHERE e.id = ANY ($1)`, postgres.Array(ids))
}
