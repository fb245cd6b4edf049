package ledger

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Standing is an entry with its refund and corrections, as the SQL function
// standing defines them. It stays true only while the account is locked.
type Standing struct {
	Entry
	RefundedBy ident.Entry `db:"refunded_by"`
	// Corrected sums its corrections.
	Corrected money.Amount `db:"corrected"`
	// PaidFor is how its last correction priced it, or else how it was priced itself.
	PaidFor Pricing `db:"paid_for"`
	Sandbox bool    `db:"sandbox"`
}

// Refunded reports whether the debit has a refund.
func (s Standing) Refunded() bool { return s.RefundedBy != "" }

// Paid is what the debit took, net of its corrections.
func (s Standing) Paid() money.Amount { return s.Amount.Add(s.Corrected).Neg() }

// StandingSQL is a subquery for the standing of an entry, with no row where no entry is linked to it. Citus refuses an
// inlined function beside its own tables. WITH ORDINALITY keeps it a call, which is then made only for those few entries.
func StandingSQL(entry string) string {
	// Unless the links are counted, a planner without statistics reads the table in the hope of an early match. LIMIT tells it to expect one row.
	return `(SELECT refunded_by, corrected, repriced_by
		FROM (SELECT min(linked) FROM entries WHERE linked = ` + entry + ` HAVING count(*) > 0) later (linked), standing(later.linked) WITH ORDINALITY LIMIT 1)`
}

// Standings returns the standing of those of the entries that exist.
func Standings(ctx context.Context, q postgres.Querier, ids []ident.Entry) (map[ident.Entry]Standing, error) {
	return postgres.SelectBy(ctx, q, func(s Standing) ident.Entry { return s.ID }, `
		SELECT `+postgres.ColumnsOf[Entry]("e")+`, s.refunded_by, s.corrected, a.sandbox,
			last.segments AS "paid_for.segments", last.segments_assumed AS "paid_for.segments_assumed",
			last.rate AS "paid_for.rate", last.rate_prefix AS "paid_for.rate_prefix", last.rate_country AS "paid_for.rate_country"
		FROM entries e JOIN accounts a ON a.id = e.account, standing(e.id) s, entries last
		WHERE last.id = coalesce(s.repriced_by, e.id) AND e.id = ANY ($1)`, postgres.Array(ids))
}
