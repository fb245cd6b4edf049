package period

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Current computes a report from what is known now, and stores nothing. For a
// closed period it differs from the stored one only by the costs learned since.
//
// Opening and closing are read from the running balance, and not added up, so that each line checks itself.
func Current(ctx context.Context, db *sqlx.DB, window query.Window) (Report, error) {
	now, err := clock.Read(ctx, db)
	if err != nil {
		return Report{}, err
	}
	report := Report{From: window.From, To: window.To, MadeAt: now.Time}
	err = postgres.InSnapshot(ctx, db, "reporting on a period", func(tx *postgres.Tx) (err error) {
		if report.Lines.V, err = ledgerLines(ctx, tx, window); err != nil {
			return err
		}
		return report.addFromMessages(ctx, tx)
	})
	return report, err
}

func ledgerLines(ctx context.Context, q postgres.Querier, window query.Window) ([]Line, error) {
	return postgres.Select[Line](ctx, q, `
		WITH posted AS (
			SELECT e.account, e.kind, e.amount, `+ledger.PurposeSQL+` AS purpose, paid.tax, paid.shipping
			FROM entries e LEFT JOIN payment_entries paid ON paid.entry = e.id
			WHERE e.posted_at >= $1 AND e.posted_at < $2
		), moved AS (
			SELECT account,
				sum(amount) FILTER (WHERE kind = 'opening') AS imported,
				sum(amount) FILTER (WHERE kind = 'topup') AS topups,
				sum(amount) FILTER (WHERE kind = 'reversal') AS reversals,
				sum(amount) FILTER (WHERE kind = 'debit') AS usage,
				sum(amount) FILTER (WHERE kind = 'refund') AS refunds,
				sum(amount) FILTER (WHERE kind = 'adjustment') AS adjustments,
				sum(amount) FILTER (WHERE purpose = 'payment') AS payments,
				sum(amount) FILTER (WHERE purpose = 'promotion') AS promotions,
				sum(amount) FILTER (WHERE purpose = 'fee') AS fees,
				sum(amount) FILTER (WHERE purpose = 'usage') AS net_usage,
				sum(amount) FILTER (WHERE purpose = 'other' AND kind <> 'opening') AS other,
				sum(tax) AS tax, sum(shipping) AS shipping,
				count(*) FILTER (WHERE kind = 'debit') AS debits
			FROM posted GROUP BY account
		)
		SELECT a.id AS account, a.name, a.currency, coalesce(opening.balance_after, 0) AS opening, coalesce(closing.balance_after, 0) AS closing,
			coalesce(imported, 0) AS imported, coalesce(topups, 0) AS topups, coalesce(reversals, 0) AS reversals,
			coalesce(usage, 0) AS usage, coalesce(refunds, 0) AS refunds, coalesce(adjustments, 0) AS adjustments,
			coalesce(payments, 0) AS payments, coalesce(promotions, 0) AS promotions, coalesce(fees, 0) AS fees, coalesce(net_usage, 0) AS net_usage,
			coalesce(other, 0) AS other, coalesce(tax, 0) AS tax, coalesce(shipping, 0) AS shipping,
			coalesce(debits, 0) AS debits
		FROM accounts a LEFT JOIN moved ON moved.account = a.id
		LEFT JOIN LATERAL `+ledger.BalanceBeforeSQL("a.id", "$1")+` opening ON true
		LEFT JOIN LATERAL `+ledger.BalanceBeforeSQL("a.id", "$2")+` closing ON true
		WHERE NOT a.sandbox AND (a.created_at < $2 OR closing.balance_after IS NOT NULL) ORDER BY a.id`, window.From, window.To)
}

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
