package rates

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

var columns = []sheet.Column{
	{Name: "direction", Need: sheet.Required},
	{Name: "channel", Need: sheet.Required},
	{Name: "prefix", Need: sheet.Present, Aliases: []string{"dial code", "dialing code", "dialling code", "calling code"}},
	{Name: "price", Need: sheet.Required, Aliases: []string{"rate", "unit price", "price per segment"}},
	{Name: "currency", Need: sheet.Required, Aliases: []string{"currency code", "ccy"}},
	{Name: "account", Aliases: []string{"account id", "customer", "customer id"}},
	{Name: "category"},
	{Name: "starts", Aliases: []string{"start", "starts at", "start date", "valid from", "effective", "effective from", "effective date"}},
}

// MaxChanges is how many changes a Summary lists.
const MaxChanges = 50

// Summary is what an import does. Rows is the sum of the four counts after it.
type Summary struct {
	Rows      int
	New       int
	Changed   int
	Unchanged int
	// Repeated rows say the same as an earlier row of the file.
	Repeated int
	// Totals sums the price of every row, to be checked against the spreadsheet's own sum.
	Totals money.Totals
	// Changes has the first changed rates, then the first new ones.
	Changes        []Change
	IgnoredColumns []string
}

const keyColumns = corridorColumns + `, starts`

// Preview says what Import would do, and changes nothing.
func Preview(ctx context.Context, db *sqlx.DB, file sheet.File) (Summary, error) {
	return withStaged(ctx, db, file, func(tx *postgres.Tx, summary *Summary) error { return compare(ctx, tx, summary) })
}

// Import merges a file into the cards: all of its rows or none. Rates that the file does not name stay.
func Import(ctx context.Context, db *sqlx.DB, actor audit.Actor, file sheet.File) (Summary, error) {
	return withStaged(ctx, db, file, func(tx *postgres.Tx, summary *Summary) error {
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		if err := compare(ctx, tx, summary); err != nil {
			return err
		}
		// Even a statement that changes no row would wake every event that is held for a rate.
		if summary.New+summary.Changed > 0 {
			if _, err := tx.ExecContext(ctx, `
				INSERT INTO rates (`+keyColumns+`, price)
				SELECT `+keyColumns+`, price FROM compared_rates WHERE old IS DISTINCT FROM price ORDER BY position
				ON CONFLICT ON CONSTRAINT rates_corridor DO UPDATE SET price = excluded.price`); err != nil {
				return err
			}
		}
		return audit.Record(ctx, tx, actor, "rate.import", "rate cards",
			fmt.Sprintf("%d rows: %d new, %d changed, %d unchanged, %d repeated",
				summary.Rows, summary.New, summary.Changed, summary.Unchanged, summary.Repeated))
	})
}

// withStaged runs work once the file is checked and in the temporary table staged_rates.
func withStaged(ctx context.Context, db *sqlx.DB, file sheet.File, work func(*postgres.Tx, *Summary) error) (Summary, error) {
	reader, err := sheet.Open(ctx, file, columns)
	if err != nil {
		return Summary{}, err
	}
	defer reader.Close()
	summary := Summary{Totals: money.Totals{}, IgnoredColumns: reader.Ignored()}
	err = postgres.InTx(ctx, db, "importing rates", func(tx *postgres.Tx) error {
		if err := stage(ctx, tx, reader, &summary); err != nil {
			return err
		}
		if err := checkAccounts(ctx, tx, reader); err != nil {
			return err
		}
		if err := checkRepeats(ctx, tx, reader); err != nil {
			return err
		}
		return work(tx, &summary)
	})
	if err != nil {
		return Summary{}, err
	}
	return summary, nil
}

func stage(ctx context.Context, tx *postgres.Tx, reader *sheet.Reader, summary *Summary) error {
	if _, err := tx.ExecContext(ctx, `
		CREATE TEMPORARY TABLE staged_rates ON COMMIT DROP AS
		SELECT 0::bigint AS position, `+storedColumns+` FROM rates WITH NO DATA`); err != nil {
		return err
	}
	return postgres.CopyIn(ctx, tx, "staged_rates", func(add func(...any) error) error {
		return reader.Each(func(row *sheet.Row) error {
			rate := readRate(row)
			if row.Err() != nil {
				return row.Err()
			}
			summary.Rows++
			summary.Totals.Add(rate.Currency, rate.Price)
			return add(append([]any{row.Position}, rate.values()...)...)
		})
	})
}

func readRate(row *sheet.Row) Rate {
	var rate Rate
	var err error
	rate.Direction, err = parseDirection(row.Text("direction"))
	row.Check("direction", err)
	rate.Channel, err = parseChannel(row.Text("channel"))
	row.Check("channel", err)
	rate.Prefix, err = parsePrefix(row.ID("prefix"))
	row.Check("prefix", err)
	rate.Currency = row.Currency("currency")
	rate.Price = row.AmountIn("price", rate.Currency)
	row.Check("price", checkPrice(rate.Price))
	rate.Account = parseAccount(row.ID("account"))
	rate.Category, err = parseCategory(row.Text("category"))
	row.Check("category", err)
	rate.Starts = startsAt(row.Time("starts"))
	return rate
}

// checkAccounts locks no account, which would hold up its debits. An account's currency never changes.
func checkAccounts(ctx context.Context, tx *postgres.Tx, reader *sheet.Reader) error {
	misfits, err := postgres.Select[struct {
		Position       sheet.Position
		Account        ident.Account
		Currency, Kept money.Currency
	}](ctx, tx, `
		SELECT s.position, s.account, s.currency, coalesce(a.currency, '') AS kept
		FROM staged_rates s LEFT JOIN accounts a ON a.id = s.account
		WHERE s.account <> '' AND a.currency IS DISTINCT FROM s.currency ORDER BY s.position LIMIT 1`)
	if err != nil || len(misfits) == 0 {
		return err
	}
	first := misfits[0]
	cause := fault.As(checkAccount(Rate{Account: first.Account, Currency: first.Currency}, first.Kept))
	return reader.Invalid(first.Position, cause.Field, "%s", cause.Message)
}

func checkRepeats(ctx context.Context, tx *postgres.Tx, reader *sheet.Reader) error {
	clashes, err := postgres.Select[struct {
		Position, Earlier sheet.Position
		Price, Other      money.Amount
	}](ctx, tx, `
		SELECT position, price, earlier, other FROM (
			SELECT position, price, first_value(position) OVER corridor AS earlier, first_value(price) OVER corridor AS other
			FROM staged_rates WINDOW corridor AS (PARTITION BY `+keyColumns+` ORDER BY position)) repeats
		WHERE price <> other ORDER BY position LIMIT 1`)
	if err != nil || len(clashes) == 0 {
		return err
	}
	first := clashes[0]
	return reader.Invalid(first.Position, "price", "is %s, but %s prices the same corridor at %s; remove one, or give them different start dates",
		first.Price, reader.Where(first.Earlier), first.Other)
}

// compare fills compared_rates with each distinct rate of the file and the price that it would replace.
func compare(ctx context.Context, tx *postgres.Tx, summary *Summary) error {
	if _, err := tx.ExecContext(ctx, `
		CREATE TEMPORARY TABLE compared_rates ON COMMIT DROP AS
		SELECT s.position, s.account, s.prefix, s.country, s.direction, s.channel, s.category, s.currency, s.starts, s.price, r.price AS old
		FROM (SELECT DISTINCT ON (`+keyColumns+`) `+keyColumns+`, position, price FROM staged_rates ORDER BY `+keyColumns+`, position) s
		LEFT JOIN rates r
			ON (r.account, r.prefix, r.country, r.direction, r.channel, r.category, r.currency, coalesce(r.starts, '-infinity'))
			 = (s.account, s.prefix, s.country, s.direction, s.channel, s.category, s.currency, coalesce(s.starts, '-infinity'))`); err != nil {
		return err
	}
	err := tx.QueryRowContext(ctx, `
		SELECT count(*) FILTER (WHERE old IS NULL), count(*) FILTER (WHERE old <> price), count(*) FILTER (WHERE old = price)
		FROM compared_rates`).Scan(&summary.New, &summary.Changed, &summary.Unchanged)
	if err != nil {
		return err
	}
	summary.Repeated = summary.Rows - summary.New - summary.Changed - summary.Unchanged
	summary.Changes, err = postgres.Select[Change](ctx, tx, `
		SELECT `+keyColumns+`, price, old FROM compared_rates
		WHERE old IS DISTINCT FROM price ORDER BY old IS NULL, position LIMIT $1`, MaxChanges)
	return err
}
