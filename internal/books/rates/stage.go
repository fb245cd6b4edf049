package rates

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// A file passes through two temporary tables, so that memory does not grow with it:
// staged_rates has what it asks for, and planned_rates what is to be written.

func (l *priceList) stage(ctx context.Context, tx *postgres.Tx) error {
	if _, err := tx.ExecContext(ctx, `
		CREATE TEMPORARY TABLE staged_rates ON COMMIT DROP AS SELECT 0::bigint AS position, `+storedColumns+` FROM rates WITH NO DATA;
		CREATE TEMPORARY TABLE planned_rates (LIKE staged_rates) ON COMMIT DROP`); err != nil {
		return err
	}
	err := postgres.CopyIn(ctx, tx, "staged_rates", func(add func(...any) error) error {
		return l.each(func(position sheet.Position, rate Rate) error {
			return add(append([]any{position}, rate.values()...)...)
		})
	})
	if err != nil {
		return err
	}
	return l.checkAccounts(ctx, tx)
}

// checkAccounts locks no account, which would hold up its debits. An account's currency never changes.
func (l *priceList) checkAccounts(ctx context.Context, tx *postgres.Tx) error {
	mismatches, err := postgres.Select[struct {
		Position       sheet.Position
		Account        ident.Account
		Currency, Kept money.Currency
	}](ctx, tx, `
		SELECT s.position, s.account, s.currency, coalesce(a.currency, '') AS kept
		FROM staged_rates s LEFT JOIN accounts a ON a.id = s.account
		WHERE s.account <> '' AND a.currency IS DISTINCT FROM s.currency ORDER BY s.position LIMIT 1`)
	if err != nil || len(mismatches) == 0 {
		return err
	}
	first := mismatches[0]
	cause := fault.As(checkAccount(Rate{Account: first.Account, Currency: first.Currency}, first.Kept))
	return l.Invalid(first.Position, cause.Field, "%s", cause.Message)
}
