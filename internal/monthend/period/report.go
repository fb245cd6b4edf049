// Package period reports every account's opening balance, movements and closing balance for a period, usually a month.
//
// Read computes a report from the ledger. Close stores it, and its figures never change afterwards.
// StillOpen lists what finance may want to settle first.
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
	// MadeBy is who closed the period. Until then it is empty, and the report is not stored.
	MadeBy audit.Actor `db:"made_by"`
	MadeAt time.Time   `db:"made_at"`
	// Lines is in the order of the accounts' IDs.
	Lines postgres.JSON[[]Line] `db:"lines"`
	// Open lists the items that were open at the close. Before the close, Review fills in the current ones.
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

// Read returns a closed period's report, or else computes one. It stores nothing.
func Read(ctx context.Context, db *sqlx.DB, window query.Window) (Report, error) {
	if err := window.RequireBounds(); err != nil {
		return Report{}, err
	}
	if report, err := loadClosed(ctx, db, window); !errors.Is(err, sql.ErrNoRows) {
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

// Close stores the report of a period that has ended, and Read returns it from then on. Asked again, it changes nothing.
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
	if err := storeClosed(ctx, db, actor, report); err != nil {
		return Report{}, err
	}
	return loadClosed(ctx, db, window)
}

func loadClosed(ctx context.Context, q postgres.Querier, window query.Window) (Report, error) {
	return postgres.Get[Report](ctx, q, postgres.SelectFrom[Report]("period_reports")+`WHERE starts = $1 AND ends = $2`, window.From, window.To)
}

func storeClosed(ctx context.Context, db *sqlx.DB, actor audit.Actor, report Report) error {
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
