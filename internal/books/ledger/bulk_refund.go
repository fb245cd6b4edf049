package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// MaxBulkRefund is the most debits in one bulk refund, which runs within its request.
	MaxBulkRefund = 100_000
	// Intake waits for an account's lock while this many refunds are posted.
	refundsPerCommit = 250
	// An older preview says too little about the books as they are now.
	previewedLately = `previewed_at > now() - interval '1 day'`
)

// BulkRefundID names a bulk refund.
type BulkRefundID = ident.ID[bulkRefundKind]

type bulkRefundKind struct{}

func (bulkRefundKind) Prefix() string { return "rfd_" }

// BulkRefund is the refund of the debits that a filter matched at its preview. It is kept for a day.
type BulkRefund struct {
	ID     BulkRefundID          `db:"id"`
	Filter postgres.JSON[Filter] `db:"filter"`
	// Matched counts the filter's debits, and Debits those of them that had something to refund.
	Matched int `db:"matched"`
	Debits  int `db:"debits"`
	// Done is how many of Debits have been dealt with.
	Done int `db:"done"`
	// Reason is empty until the refund is confirmed.
	Reason      string    `db:"reason"`
	PreviewedAt time.Time `db:"previewed_at"`
	Totals      []BulkRefundTotal
}

// BulkRefundTotal is a bulk refund's money in one currency.
type BulkRefundTotal struct {
	Currency  money.Currency `db:"currency"`
	Accounts  int            `db:"accounts"`
	Debits    int            `db:"debits"`
	Previewed money.Amount   `db:"previewed"`
	// Refunds and Refunded are what was posted. They leave out debits that were refunded some other way meanwhile.
	Refunds  int          `db:"refunds"`
	Refunded money.Amount `db:"refunded"`
}

// Confirmed reports whether refunding has begun.
func (b BulkRefund) Confirmed() bool { return b.Reason != "" }

// Finished reports whether no debit is left to deal with.
func (b BulkRefund) Finished() bool { return b.Done == b.Debits }

// PreviewBulkRefund notes which debits a filter matches, and what refunding them would return. It moves no money.
func PreviewBulkRefund(ctx context.Context, db *sqlx.DB, filter Filter) (BulkRefund, error) {
	if _, err := db.ExecContext(ctx, `
		WITH expired AS (DELETE FROM bulk_refunds WHERE NOT `+previewedLately+` RETURNING id)
		DELETE FROM bulk_refund_debits WHERE bulk_refund IN (SELECT id FROM expired)`); err != nil {
		return BulkRefund{}, err
	}
	id := ident.New[BulkRefundID]()
	err := postgres.InTx(ctx, db, func(tx *postgres.Tx) error {
		where := filter.Where()
		where.And("e.kind = 'debit' AND " + account.OutsideSandboxes("e.account"))
		idArg, limit := where.Arg(id), where.Arg(MaxBulkRefund+1)
		// In account order, each commit locks few accounts.
		statement := `
			WITH matched AS MATERIALIZED (
				SELECT e.id, e.account, e.currency, e.posted_at, -e.amount - corrected AS owed, refunded_by
				FROM (` + selectEntries + where.SQL() + `LIMIT ` + limit + `) e, standing(e.id)
			), listed AS (
				INSERT INTO bulk_refund_debits (bulk_refund, position, debit, account, currency, previewed)
				SELECT ` + idArg + `::text, row_number() OVER (ORDER BY account, posted_at), id, account, currency, owed
				FROM matched WHERE refunded_by IS NULL AND owed > 0 AND (SELECT count(*) FROM matched) < ` + limit + `
				RETURNING position
			)
			INSERT INTO bulk_refunds (id, filter, matched, debits)
			VALUES (` + idArg + `::text, ` + where.Arg(postgres.JSON[Filter]{V: filter}) + `, (SELECT count(*) FROM matched), (SELECT count(*) FROM listed))
			RETURNING matched`
		matched, err := postgres.Get[int](ctx, tx, statement, where.Args...)
		if matched > MaxBulkRefund {
			return fault.Invalid("", "the filter matches more than %d debits, which is the limit for one refund; narrow its window", MaxBulkRefund)
		}
		return err
	})
	if err != nil {
		return BulkRefund{}, err
	}
	return GetBulkRefund(ctx, db, id)
}

const (
	bulkRefundNoun   = "refund preview from the last day called"
	selectBulkRefund = `SELECT * FROM bulk_refunds WHERE id = $1 AND ` + previewedLately
)

// GetBulkRefund returns a bulk refund as it stands.
func GetBulkRefund(ctx context.Context, q postgres.Querier, id BulkRefundID) (BulkRefund, error) {
	bulk, err := postgres.Find[BulkRefund](ctx, q, bulkRefundNoun, selectBulkRefund, id)
	if err != nil {
		return BulkRefund{}, err
	}
	bulk.Totals, err = postgres.Select[BulkRefundTotal](ctx, q, `
		SELECT currency, count(DISTINCT account) AS accounts, count(*) AS debits, sum(previewed) AS previewed,
			count(refunded) AS refunds, coalesce(sum(refunded), 0) AS refunded
		FROM bulk_refund_debits WHERE bulk_refund = $1 GROUP BY currency ORDER BY currency`, id)
	return bulk, err
}

// RunBulkRefund refunds the previewed debits, a few to a commit. Run again, it
// goes on from where it was cut off, under its first reason, or does nothing.
func RunBulkRefund(ctx context.Context, db *sqlx.DB, actor audit.Actor, id BulkRefundID, reason string) (BulkRefund, error) {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return BulkRefund{}, err
	}
	bulk, err := GetBulkRefund(ctx, db, id)
	for err == nil && !bulk.Finished() {
		err = postgres.InTx(ctx, db, func(tx *postgres.Tx) error { return bulk.advance(ctx, tx, actor, reason) })
	}
	if err != nil {
		return BulkRefund{}, err
	}
	return GetBulkRefund(ctx, db, id)
}

func (b *BulkRefund) advance(ctx context.Context, tx *postgres.Tx, actor audit.Actor, reason string) error {
	// The row's lock makes simultaneous runs take turns.
	stored, err := postgres.Find[BulkRefund](ctx, tx, bulkRefundNoun, selectBulkRefund+` FOR UPDATE`, b.ID)
	if err != nil {
		return err
	}
	b.Done, b.Reason = min(stored.Done+refundsPerCommit, stored.Debits), stored.Reason
	if !b.Confirmed() {
		b.Reason = reason
		if err := audit.Record(ctx, tx, actor, "ledger.bulk_refund", b.ID.String(), b.describe()); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, `UPDATE bulk_refunds SET done = $2, reason = $3 WHERE id = $1`, b.ID, b.Done, b.Reason); err != nil {
		return err
	}
	const share = `bulk_refund = $1 AND position > $2 AND position <= $3`
	debits, err := postgres.Select[Entry](ctx, tx, `SELECT debit AS id, account FROM bulk_refund_debits WHERE `+share, b.ID, stored.Done, b.Done)
	if err != nil {
		return err
	}
	refunds, err := refundWhatIsOwed(ctx, tx, debits, actor, b.Reason)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE bulk_refund_debits SET refunded = refund.amount
		FROM json_to_recordset($4) refund (linked text, amount numeric) WHERE debit = refund.linked AND `+share,
		b.ID, stored.Done, b.Done, postgres.Rows(refunds))
	return err
}

// refundWhatIsOwed passes over the debits that have nothing left to refund.
func refundWhatIsOwed(ctx context.Context, tx *postgres.Tx, debits []Entry, actor audit.Actor, reason string) ([]*Entry, error) {
	ids, accounts := make([]ident.Entry, len(debits)), make([]ident.Account, len(debits))
	for i, debit := range debits {
		ids[i], accounts[i] = debit.ID, debit.Account
	}
	locked, err := Lock(ctx, tx, slices.Compact(accounts)...)
	if err != nil {
		return nil, err
	}
	standings, err := Standings(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	var refunds []*Entry
	for _, id := range ids {
		if debit := standings[id]; debit.checkRefund() == nil {
			refunds = append(refunds, debit.refund(actor, reason))
		}
	}
	return refunds, Post(ctx, tx, locked, refunds...)
}

func (b BulkRefund) describe() string {
	amounts := make([]string, len(b.Totals))
	for i, total := range b.Totals {
		amounts[i] = fmt.Sprintf("%s %s", total.Currency, total.Previewed)
	}
	return fmt.Sprintf("%d debits, %s: %s", b.Debits, strings.Join(amounts, " and "), b.Reason)
}
