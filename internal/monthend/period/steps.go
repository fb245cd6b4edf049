package period

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// stepEntries bounds the messages that one statement reads, as on Citus they all pass through the coordinator.
const stepEntries = 10_000

// withMessages defines e, the entries of messages that were posted from $1 until $2, and m, those messages.
func withMessages(entryColumns, messageColumns string) string {
	return `
		WITH e AS MATERIALIZED (SELECT ` + entryColumns + ` FROM entries WHERE posted_at >= $1 AND posted_at < $2 AND message IS NOT NULL),
		m AS MATERIALIZED (SELECT ` + messageColumns + ` FROM messages WHERE id = ANY (ARRAY(SELECT message FROM e)))`
}

// inSteps cuts a span of posting time into steps of about stepEntries, and visits them in order until one is enough.
func inSteps(ctx context.Context, q postgres.Querier, from, to time.Time, visit func(from, to time.Time) (enough bool, err error)) error {
	for from.Before(to) {
		until, err := postgres.Get[time.Time](ctx, q, `
			SELECT coalesce((SELECT posted_at FROM entries WHERE posted_at > $1 AND posted_at < $2 ORDER BY posted_at OFFSET $3 LIMIT 1), $2)`, from, to, stepEntries)
		if err != nil {
			return err
		}
		// The database rounds a time to a microsecond, so the last step may end just short.
		if enough, err := visit(from, until); err != nil || enough || to.Sub(until) < time.Microsecond {
			return err
		}
		from = until
	}
	return nil
}

// addFromMessages adds the figures that only the entries' messages can give: what they cost, and which were late.
func (r *Report) addFromMessages(ctx context.Context, q postgres.Querier) error {
	lines := map[ident.Account]*Line{}
	for i, line := range r.Lines.V {
		lines[line.Account] = &r.Lines.V[i]
	}
	add := func(part Line) {
		if line := lines[part.Account]; line != nil {
			line.CostedDebits, line.LateEntries = line.CostedDebits+part.CostedDebits, line.LateEntries+part.LateEntries
			line.CostedRevenue, line.Cost, line.Late = line.CostedRevenue.Add(part.CostedRevenue), line.Cost.Add(part.Cost), line.Late.Add(part.Late)
		}
	}
	return inSteps(ctx, q, r.From, r.To, func(from, to time.Time) (bool, error) {
		parts, err := postgres.Select[Line](ctx, q, withMessages("account, kind, amount, currency, message", "id, message_id, namespace, occurred_at, cost, cost_currency")+`,
			posted AS MATERIALIZED (SELECT e.account, e.kind, e.amount, m.occurred_at < $3 AS late, `+ledger.CostSQL+` AS cost FROM e JOIN m ON m.id = e.message)
			SELECT account, count(cost) FILTER (WHERE kind = 'debit') AS costed_debits,
				coalesce(-sum(amount) FILTER (WHERE cost IS NOT NULL), 0) AS costed_revenue, coalesce(sum(cost) FILTER (WHERE kind = 'debit'), 0) AS cost,
				count(*) FILTER (WHERE late) AS late_entries, coalesce(sum(amount) FILTER (WHERE late), 0) AS late
			FROM posted GROUP BY account`, from, to, r.From)
		for _, part := range parts {
			add(part)
		}
		return false, err
	})
}
