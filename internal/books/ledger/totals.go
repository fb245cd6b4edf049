package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Sum is some entries of one currency.
type Sum struct {
	Entries int          `db:"entries"`
	Amount  money.Amount `db:"amount"`
}

func (s Sum) plus(other Sum) Sum { return Sum{s.Entries + other.Entries, s.Amount.Add(other.Amount)} }

// Total is all of a filter's entries in one currency, and the same by kind.
type Total struct {
	Currency money.Currency
	Sum
	Kinds map[Kind]Sum
}

// Totals sums the whole filter, by currency. It reads every entry that matches, so a page loads it late.
func Totals(ctx context.Context, q postgres.Querier, filter Filter) ([]Total, error) {
	totals := map[money.Currency]Total{}
	err := filter.eachStep(ctx, q, func(s step) (bool, error) {
		sums, err := postgres.Select[struct {
			Currency money.Currency
			Kind     Kind
			Sum
		}](ctx, q, s.selecting(`e.currency, e.kind, count(*) AS entries, sum(e.amount) AS amount`)+`GROUP BY 1, 2`, s.Args...)
		for _, sum := range sums {
			total, known := totals[sum.Currency]
			if !known {
				total = Total{Currency: sum.Currency, Kinds: map[Kind]Sum{}}
			}
			total.Sum, total.Kinds[sum.Kind] = total.plus(sum.Sum), total.Kinds[sum.Kind].plus(sum.Sum)
			totals[sum.Currency] = total
		}
		return true, err
	})
	return slices.SortedFunc(maps.Values(totals), func(a, b Total) int { return cmp.Compare(a.Currency, b.Currency) }), err
}
