package review

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// usageLock is the advisory lock under which the running sums change.
const usageLock = `hashtext('hookledger monthly usage')`

// accountMonth is a sum that may have reached its threshold.
type accountMonth struct {
	Account ident.Account `db:"account" json:"account"`
	Month   time.Time     `db:"month" json:"month"`
}

// CatchUp adds what was posted since the last time to the running sums, and opens the reviews that are due.
func CatchUp(ctx context.Context, db *sqlx.DB) error {
	return postgres.InTx(ctx, db, "summing usage for reviews", func(tx *postgres.Tx) error { return catchUp(ctx, tx) })
}

// Watch is CatchUp for a schedule: it does not queue behind one that is running.
func Watch(ctx context.Context, db *sqlx.DB) error {
	return postgres.InTx(ctx, db, "summing usage for reviews", func(tx *postgres.Tx) error {
		free, err := postgres.Get[bool](ctx, tx, `SELECT pg_try_advisory_xact_lock(`+usageLock+`)`)
		if err != nil || !free {
			return err
		}
		return catchUp(ctx, tx)
	})
}

// catchUp reads each entry once, and takes no lock that intake needs. An account's entries
// commit in the order of their posting times, so none can appear later behind its mark.
func catchUp(ctx context.Context, tx *postgres.Tx) error {
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(`+usageLock+`)`); err != nil {
		return err
	}
	marks, err := postgres.Select[mark](ctx, tx, `
		WITH moved AS (
			SELECT a.id AS account, mark.counted_through AS since, a.last_posted_at AS through
			FROM accounts a LEFT JOIN usage_marks mark ON mark.account = a.id
			WHERE NOT a.sandbox AND a.last_posted_at > coalesce(mark.counted_through, '-infinity')
		), marked AS (
			INSERT INTO usage_marks (account, counted_through) SELECT account, through FROM moved
			ON CONFLICT (account) DO UPDATE SET counted_through = excluded.counted_through
		)
		SELECT account, since, through FROM moved`)
	if err != nil || len(marks) == 0 {
		return err
	}
	sums, err := sumUsage(ctx, tx, marks)
	if err != nil {
		return err
	}
	grown, err := postgres.Select[accountMonth](ctx, tx, postgres.InsertRows[usageSum]("monthly_usage", "$1")+`
		ON CONFLICT (account, month, source) DO UPDATE SET debits = monthly_usage.debits + excluded.debits, debited = monthly_usage.debited + excluded.debited
		RETURNING account, month`, postgres.Rows(sums))
	if err != nil {
		return err
	}
	return openDue(ctx, tx, grown)
}

// openDue runs under the usage lock.
func openDue(ctx context.Context, tx *postgres.Tx, candidates []accountMonth) error {
	if len(candidates) == 0 {
		return nil
	}
	due, err := postgres.Select[Review](ctx, tx, `
		SELECT c.account, c.month, t.currency, t.amount AS threshold, t.percent, used.debited
		FROM (SELECT DISTINCT account, month FROM json_populate_recordset(NULL::monthly_usage, $1)) c
		JOIN accounts a ON a.id = c.account JOIN review_thresholds t ON t.currency = a.currency,
		LATERAL (SELECT sum(debited) AS debited FROM monthly_usage WHERE account = c.account AND month = c.month) used
		WHERE used.debited * 100 >= t.amount * t.percent AND NOT EXISTS (SELECT FROM reviews WHERE account = c.account AND month = c.month)
		ORDER BY c.month, c.account`, postgres.Rows(candidates))
	for i := 0; i < len(due) && err == nil; i++ {
		err = open(ctx, tx, due[i])
	}
	return err
}

func open(ctx context.Context, tx *postgres.Tx, due Review) error {
	due.ID = ident.New[ID]()
	_, err := tx.ExecContext(ctx, `INSERT INTO reviews (id, account, month, currency, threshold, percent) VALUES ($1, $2, $3, $4, $5, $6)`,
		due.ID, due.Account, due.Month, due.Currency, due.Threshold, due.Percent)
	if err != nil {
		return err
	}
	what := fmt.Sprintf("The account %s was debited %s %s in %s, which reaches %d%% of %s.",
		due.Account, due.Currency, due.Debited, due.MonthName(), due.Percent, due.Threshold)
	alert := outbox.Alert{Type: outbox.ReviewOpened, Summary: what, Subject: due.ID.String(), Account: due.Account, Path: "/reviews/" + due.ID.String()}
	if err := outbox.Raise(ctx, tx, alert); err != nil {
		return err
	}
	return audit.Record(ctx, tx, audit.System, "review.open", due.ID.String(), what)
}
