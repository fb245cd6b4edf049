// Package period reports on all accounts for a span of posting time, as at the end of a month.
package period

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Report is every customer's account over one period.
type Report struct {
	From time.Time `db:"starts"`
	To   time.Time `db:"ends"`
	// MadeBy closed it. It is empty until someone has, and the report is not kept.
	MadeBy audit.Actor `db:"made_by"`
	MadeAt time.Time   `db:"made_at"`
	// Lines is in the order of the accounts' IDs.
	Lines postgres.JSON[[]Line] `db:"lines"`
	// Open is what was open when it was closed or, from Review, what is now.
	Open postgres.JSON[[]OpenItem] `db:"left_open"`
}

// Final reports whether the figures will never change.
func (r Report) Final() bool { return r.MadeBy != "" }

// Ended reports whether the period was over when the report was made.
func (r Report) Ended() bool { return !r.MadeAt.Before(r.To) }

// Window is the period.
func (r Report) Window() query.Window { return query.Window{From: r.From.UTC(), To: r.To.UTC()} }

// ParseWindow reads "month", such as 2026-01, or else "from" and "to". With none of them the window is zero.
func ParseWindow(r *query.Reader) query.Window {
	month, window := r.Text("month"), r.Window()
	open := window.From.IsZero() && window.To.IsZero()
	switch first, err := time.Parse("2006-01", month); {
	case month == "" && open:
	case month == "":
		r.Fail(window.RequireBounds())
	case !open:
		r.Fail(fault.Invalid("month", "cannot be given together with from and to"))
	case err != nil || first.Year() <= 1:
		r.Fail(fault.Invalid("month", "%q is not a month such as 2026-01", text.Clip(month, 40)))
	default:
		return query.Window{From: first, To: first.AddDate(0, 1, 0)}
	}
	return window
}

// Read returns a closed period's report, or else works one out. It keeps nothing.
func Read(ctx context.Context, db *sqlx.DB, window query.Window) (Report, error) {
	if err := window.RequireBounds(); err != nil {
		return Report{}, err
	}
	if report, err := kept(ctx, db, window); !errors.Is(err, sql.ErrNoRows) {
		return report, err
	}
	return Current(ctx, db, window)
}

// Review is Read, with what is still open in a period that is not closed.
func Review(ctx context.Context, db *sqlx.DB, window query.Window) (Report, error) {
	report, err := Read(ctx, db, window)
	if err == nil && !report.Final() {
		report.Open.V, err = StillOpen(ctx, db, window)
	}
	return report, err
}

// Close keeps the report of a period that has ended, as the answer from then on. Asked again, it changes nothing.
func Close(ctx context.Context, db *sqlx.DB, actor audit.Actor, window query.Window) (Report, error) {
	now, err := clock.Read(ctx, db)
	if err = cmp.Or(window.RequireBounds(), err); err != nil {
		return Report{}, err
	}
	if now.Time.Before(window.To) {
		return Report{}, fault.Conflict("the period has not ended; it can be closed from %s UTC", window.To.UTC().Format(time.DateTime))
	}
	if err := ledger.EndAt(ctx, db, window.To); err != nil {
		return Report{}, err
	}
	report, err := Review(ctx, db, window)
	if err != nil || report.Final() {
		return report, err
	}
	if err := keep(ctx, db, actor, report); err != nil {
		return Report{}, err
	}
	return kept(ctx, db, window)
}

func kept(ctx context.Context, q postgres.Querier, window query.Window) (Report, error) {
	return postgres.Get[Report](ctx, q, postgres.SelectFrom[Report]("period_reports")+`WHERE starts = $1 AND ends = $2`, window.From, window.To)
}

func keep(ctx context.Context, db *sqlx.DB, actor audit.Actor, report Report) error {
	return postgres.InTx(ctx, db, "closing a period", func(tx *postgres.Tx) error {
		added, err := postgres.Affected(ctx, tx, `
			INSERT INTO period_reports (starts, ends, made_by, made_at, lines, left_open) VALUES ($1, $2, $3, greatest($4, $2::timestamptz), $5, $6)
			ON CONFLICT DO NOTHING`,
			report.From, report.To, actor, report.MadeAt, postgres.Rows(report.Lines.V), postgres.Rows(report.Open.V))
		if err != nil || added == 0 {
			return err
		}
		return audit.Record(ctx, tx, actor, "period.close", report.From.Format(time.RFC3339)+"/"+report.To.Format(time.RFC3339),
			fmt.Sprintf("open items: %d", len(report.Open.V)))
	})
}

// Current works a report out from what is known now, and keeps nothing. For a
// past period it differs from the kept one only by the costs learned since.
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

// Page returns a page of the report's lines.
func (r Report) Page(page query.Page) (query.List[Line], error) {
	after, err := query.After[ident.Account](page)
	if err != nil {
		return query.List[Line]{}, err
	}
	lines := r.Lines.V
	for len(lines) > 0 && lines[0].Account <= after {
		lines = lines[1:]
	}
	return query.NewList(lines, page, func(line Line) ident.Account { return line.Account })
}

// Latest lists the most recently ended of the closed periods, without their lines.
func Latest(ctx context.Context, q postgres.Querier) ([]Report, error) {
	return postgres.Select[Report](ctx, q,
		`SELECT starts, ends, made_by, made_at FROM period_reports ORDER BY ends DESC, starts LIMIT $1`, query.DefaultLimit)
}
