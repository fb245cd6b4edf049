package rates

import (
	"context"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Preview says what Import would do, and changes nothing.
func Preview(ctx context.Context, db *sqlx.DB, file sheet.File, options Options) (Summary, error) {
	return withStaged(ctx, db, file, options, func(tx *postgres.Tx, list *priceList) error {
		_, err := list.compare(ctx, tx)
		return err
	})
}

// Import merges a file into the cards: all of its rows or none. Rates that the file does not name stay.
func Import(ctx context.Context, db *sqlx.DB, actor audit.Actor, file sheet.File, options Options) (Summary, error) {
	return withStaged(ctx, db, file, options, func(tx *postgres.Tx, list *priceList) error {
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		dropped, err := list.compare(ctx, tx)
		if err != nil {
			return err
		}
		if _, err := dropped.save(ctx, tx); err != nil {
			return err
		}
		// Even a statement that changes no row would wake every event that is held for a rate.
		if list.summary.New+list.summary.Changed > 0 {
			if _, err := tx.ExecContext(ctx, upsert(`SELECT `+storedColumns+` FROM planned_rates ORDER BY position`)); err != nil {
				return err
			}
		}
		return audit.Record(ctx, tx, actor, "rate.import", "rate cards", list.describe())
	})
}

// withStaged runs work once the file is checked and staged.
func withStaged(ctx context.Context, db *sqlx.DB, file sheet.File, options Options, work func(*postgres.Tx, *priceList) error) (Summary, error) {
	reader, shape, err := openLayout(ctx, file)
	if err != nil {
		return Summary{}, err
	}
	defer reader.Close()
	summary := Summary{Totals: money.Totals{}, Oddities: map[Oddity]int{}, IgnoredColumns: reader.Ignored()}
	list := &priceList{Reader: reader, layout: shape, options: options, summary: &summary}
	err = postgres.InTx(ctx, db, "importing rates", func(tx *postgres.Tx) error {
		if err := list.prepare(ctx, tx); err != nil {
			return err
		}
		if err := list.stage(ctx, tx); err != nil {
			return err
		}
		return work(tx, list)
	})
	if err != nil {
		return Summary{}, err
	}
	summary.Skipped = reader.PassedOver()
	for index := range summary.PassedOver {
		summary.PassedOver[index].Row = reader.Where(summary.PassedOver[index].position)
	}
	return summary, nil
}

// compare completes the summary, and returns the edits that planned_rates does not hold.
func (l *priceList) compare(ctx context.Context, tx *postgres.Tx) (*edits, error) {
	now := changeTime()
	dropped, err := l.plan(ctx, tx, now)
	if err != nil {
		return nil, err
	}
	l.summary.Hidden, err = findHidden(ctx, tx, now, edits{dropped: dropped}, "", `SELECT `+storedColumns+` FROM planned_rates`)
	return &edits{dropped: dropped}, err
}

func (l *priceList) describe() string {
	s := l.summary
	parts := []string{fmt.Sprintf("%d rows: %d new, %d changed, %d unchanged, %d repeated", s.Rows, s.New, s.Changed, s.Unchanged, s.Repeated)}
	if s.PassedOverCount > 0 {
		parts = append(parts, fmt.Sprint(s.PassedOverCount, " skipped"))
	}
	if !l.options.Markup.IsZero() {
		parts = append(parts, "markup "+l.options.Markup.String()+"%")
	}
	if l.options.Highest {
		parts = append(parts, "the highest of several")
	}
	if l.options.Retroactive {
		parts = append(parts, "retroactive")
	}
	return strings.Join(parts, ", ")
}
