package ledger

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// BalanceAt is a balance after every entry posted before a time.
type BalanceAt struct {
	At     time.Time    `db:"at"`
	Amount money.Amount `db:"amount"`
}

// BalanceBeforeSQL is an account's balance before a time, or NULL before its first entry. It costs one index probe:
// put as a range of accounts, it cannot be planned as a walk through everyone's entries by time.
func BalanceBeforeSQL(owner, at string) string {
	return `(SELECT balance_after FROM entries WHERE (account, posted_at) < (` + owner + `, ` + at + `) AND account >= ` + owner + `
		ORDER BY account DESC, posted_at DESC LIMIT 1)`
}

func balancesAt(ctx context.Context, q postgres.Querier, id ident.Account, times []time.Time) ([]BalanceAt, error) {
	return postgres.Select[BalanceAt](ctx, q, `
		SELECT at::timestamptz, coalesce(`+BalanceBeforeSQL("$1", "at::timestamptz")+`, 0) AS amount
		FROM json_array_elements_text($2) WITH ORDINALITY times (at, position) ORDER BY position`, id, postgres.Rows(times))
}

// BalanceHistory samples an account's balance evenly over the part of a window
// between its first entry and now. It is empty where there is no such part.
func BalanceHistory(ctx context.Context, q postgres.Querier, id ident.Account, window query.Window) ([]BalanceAt, error) {
	// About one to every few pixels of a chart.
	const steps = 180
	// A range of accounts, as in BalanceBeforeSQL.
	spans, err := postgres.Select[query.Window](ctx, q, `
		SELECT greatest(posted_at, $2) AS "from", least(clock_timestamp(), $3) AS "to"
		FROM entries WHERE account BETWEEN $1 AND $1 ORDER BY account, posted_at LIMIT 1`, id, window.From, window.End())
	if err != nil || len(spans) == 0 || !spans[0].From.Before(spans[0].To) {
		return nil, err
	}
	span := spans[0]
	times := make([]time.Time, steps, steps+1)
	for i := range times {
		times[i] = span.From.Add(span.To.Sub(span.From) / steps * time.Duration(i))
	}
	return balancesAt(ctx, q, id, append(times, span.To))
}
