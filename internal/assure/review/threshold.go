package review

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

// DefaultPercent is how near its threshold an account gets before its review opens.
const DefaultPercent = 80

// Threshold is one currency's. A review opens at Percent of Amount.
type Threshold struct {
	Currency money.Currency `db:"currency"`
	// Amount is nil for a currency that accounts use and that has no threshold. They get no reviews.
	Amount  *money.Amount `db:"amount"`
	Percent int           `db:"percent"`
	OpensAt *money.Amount `db:"opens_at"`
}

// Thresholds lists every currency that has a threshold or an account.
func Thresholds(ctx context.Context, q postgres.Querier) ([]Threshold, error) {
	return postgres.Select[Threshold](ctx, q, `
		SELECT currency, amount, coalesce(percent, $1) AS percent, amount * percent * 0.01 AS opens_at
		FROM review_thresholds FULL JOIN (SELECT DISTINCT currency FROM accounts WHERE NOT sandbox) used USING (currency)
		ORDER BY currency`, DefaultPercent)
}

// ThresholdForm is a threshold as a person typed it. An empty percent is the default.
type ThresholdForm struct {
	Currency, Amount, Percent string
}

func (f ThresholdForm) parse(inUse []money.Currency) (Threshold, error) {
	currency, err := money.ParseCurrency("currency", f.Currency, inUse...)
	if err != nil {
		return Threshold{}, err
	}
	amount, err := money.Parse("amount", f.Amount)
	if err != nil {
		return Threshold{}, err
	}
	if amount.Sign() <= 0 {
		return Threshold{}, fault.Invalid("amount", "must be above zero")
	}
	percent, err := strconv.Atoi(cmp.Or(strings.Trim(f.Percent, " %"), strconv.Itoa(DefaultPercent)))
	if err != nil || percent < 1 || percent > 100 {
		return Threshold{}, fault.Invalid("percent", "must be a whole number from 1 to 100")
	}
	return Threshold{Currency: currency, Amount: &amount, Percent: percent}, nil
}

// SetThreshold sets a currency's threshold, and opens this month's reviews that it makes due.
func SetThreshold(ctx context.Context, db *sqlx.DB, actor audit.Actor, form ThresholdForm) (Threshold, error) {
	inUse, err := account.Currencies(ctx, db)
	if err != nil {
		return Threshold{}, err
	}
	set, err := form.parse(inUse)
	if err != nil {
		return Threshold{}, err
	}
	return set, postgres.InTx(ctx, db, "setting a review threshold", func(tx *postgres.Tx) error {
		// What was posted so far is checked against the old threshold too.
		if err := catchUp(ctx, tx); err != nil {
			return err
		}
		current, err := postgres.Select[accountMonth](ctx, tx, `
			WITH stored AS (
				INSERT INTO review_thresholds (currency, amount, percent) VALUES ($1, $2, $3)
				ON CONFLICT (currency) DO UPDATE SET amount = excluded.amount, percent = excluded.percent
			) SELECT account, month FROM monthly_usage WHERE month = date_trunc('month', now(), 'UTC')`, set.Currency, set.Amount, set.Percent)
		if err != nil {
			return err
		}
		if err := openDue(ctx, tx, current); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "review.threshold", string(set.Currency), fmt.Sprintf("%d%% of %s", set.Percent, set.Amount))
	})
}
