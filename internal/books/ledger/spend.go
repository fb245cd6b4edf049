package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Spend is what an account paid on one corridor. Its prefix is the rate's, else the
// outside number's country code; short codes and names have none.
type Spend struct {
	rates.Corridor
	Messages int          `db:"messages"`
	Segments int          `db:"segments"`
	Debited  money.Amount `db:"debited"`
	// Returned is the refunds and corrections posted in the same period.
	Returned money.Amount `db:"returned"`
}

// Net is what stayed paid.
func (s Spend) Net() money.Amount { return s.Debited.Sub(s.Returned) }

// Plus adds other's figures to s.
func (s Spend) Plus(other Spend) Spend {
	return Spend{s.Corridor, s.Messages + other.Messages, s.Segments + other.Segments, s.Debited.Add(other.Debited), s.Returned.Add(other.Returned)}
}

var spendColumns = `m.direction, m.channel,
	CASE WHEN e.linked IS NULL THEN e.rate_prefix ELSE (SELECT rate_prefix FROM entries WHERE id = e.linked) END AS prefix,
	CASE WHEN starts_with(m.outside_address, '+') THEN substr(m.outside_address, 2, 3)
		WHEN starts_with(m.outside_address, 'erased-') THEN left(split_part(m.outside_address, '-', 4), 3) ELSE '' END AS "leading",
	count(*) FILTER (WHERE e.kind = 'debit') AS messages,
	coalesce(sum(coalesce((SELECT segments FROM ` + StandingSQL("e.id") + ` s JOIN entries ON id = repriced_by), e.segments)) FILTER (WHERE e.kind = 'debit'), 0) AS segments,
	coalesce(-sum(e.amount) FILTER (WHERE e.kind = 'debit'), 0) AS debited,
	coalesce(sum(e.amount) FILTER (WHERE e.kind <> 'debit'), 0) AS returned`

// SpendByCorridor sums an account's period, most expensive corridor first. It reads every entry, so a page loads it late.
func SpendByCorridor(ctx context.Context, q postgres.Querier, id ident.Account, window query.Window) ([]Spend, error) {
	corridors := map[rates.Corridor]Spend{}
	for _, kinds := range []string{debits, afterDebit} {
		if err := (part{Filter: Filter{Account: id, Window: window}, kinds: kinds}).eachStep(ctx, q, maxStep, func(s step) (bool, error) {
			groups, err := postgres.Select[struct {
				Spend
				// Leading is enough of a number to hold any country code.
				Leading string
			}](ctx, q, s.selecting(spendColumns)+`GROUP BY 1, 2, 3, 4`, s.Args...)
			for _, group := range groups {
				group.Prefix = cmp.Or(group.Prefix, address.Address("+"+group.Leading).CallingCode(), group.Leading)
				corridors[group.Corridor] = group.Plus(corridors[group.Corridor])
			}
			return true, err
		}); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(corridors), func(a, b Spend) int {
		return cmp.Or(b.Net().Cmp(a.Net()), cmp.Compare(a.Prefix, b.Prefix), cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.Direction, b.Direction))
	}), nil
}
