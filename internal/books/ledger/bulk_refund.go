package ledger

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// BulkRefundID names a bulk refund.
type BulkRefundID = ident.ID[bulkRefundKind]

type bulkRefundKind struct{}

func (bulkRefundKind) Prefix() string { return "rfd_" }

type (
	refundAction = bulk.Action[BulkRefundID, Filter]
	refundItem   = bulk.Item[SelectedDebit]
)

// BulkRefunds refund the debits that a filter matched at the preview.
var BulkRefunds = bulk.Kind[BulkRefundID, Filter, SelectedDebit]{
	Name: "bulk refund", StepItems: 250,
	// The API's caller waits for all of them.
	MaxItems: 100_000,
	TooMany:  fault.Invalid("", "the filter matches more than 100000 debits, which is the limit for one refund; narrow its window"),
	// An older preview says too little about the books as they are now.
	Lifetime: 24 * time.Hour,
	Stale:    fault.NotFound("the preview is more than a day old; make a new one"),
	Kept:     24 * time.Hour,
}

// SelectedDebit is the subject of an item that SelectDebits gives.
type SelectedDebit struct {
	Debit ident.Entry `json:"debit"`
}

// SelectDebits lists a filter's debits, and may stop once it has more than limit. They are in account order, so that a step locks few accounts.
// They wait in a table of the transaction's own, as there may be a million.
func SelectDebits(ctx context.Context, tx *postgres.Tx, filter Filter, limit int) (bulk.Selection, error) {
	if _, err := tx.ExecContext(ctx, `CREATE TEMPORARY TABLE selected_debits (id uuid, account text COLLATE "C", currency text, posted_at timestamptz) ON COMMIT DROP`); err != nil {
		return bulk.Selection{}, err
	}
	filter.Kind = cmp.Or(filter.Kind, Debit)
	room := limit + 1
	err := filter.eachStep(ctx, tx, func(s step) (bool, error) {
		s.And("e.kind = 'debit' AND " + account.OutsideSandboxes("e.account"))
		statement := `INSERT INTO selected_debits ` + s.selecting(`e.id, e.account, e.currency, e.posted_at`) + `LIMIT ` + s.Arg(room)
		added, err := postgres.Affected(ctx, tx, statement, s.Args...)
		room -= added
		return room > 0, err
	})
	return bulk.Selection{SQL: `SELECT row_number() OVER (ORDER BY account, posted_at), json_build_object('debit', id), account, currency FROM selected_debits`}, err
}

// BulkRefund is a bulk refund's current state. Its Data is its filter.
type BulkRefund struct {
	refundAction
	Totals []BulkRefundTotal
}

// BulkRefundTotal is a bulk refund's money in one currency.
type BulkRefundTotal struct {
	Currency  money.Currency
	Accounts  int
	Debits    int
	Previewed money.Amount
	// Refunds and Refunded are what was posted. They leave out debits that were refunded or corrected meanwhile.
	Refunds  int
	Refunded money.Amount
}

// PreviewBulkRefund notes which debits a filter matches, and starts working out what refunding them would return.
func PreviewBulkRefund(ctx context.Context, db *sqlx.DB, actor audit.Actor, filter Filter) (BulkRefundID, error) {
	id := ident.New[BulkRefundID]()
	return id, postgres.InTx(ctx, db, "selecting debits to refund", func(tx *postgres.Tx) error {
		selection, err := SelectDebits(ctx, tx, filter, BulkRefunds.MaxItems)
		if err == nil {
			_, err = BulkRefunds.Begin(ctx, tx, id, actor, filter, selection)
		}
		return err
	})
}

// ConfirmBulkRefund starts refunding the previewed debits. Asked again, it adds nothing.
func ConfirmBulkRefund(ctx context.Context, db *sqlx.DB, actor audit.Actor, id BulkRefundID, reason string) error {
	return BulkRefunds.Confirm(ctx, db, actor, id, reason, func(a *refundAction) (audit.Action, string) {
		var amounts []string
		for _, total := range a.Preview.V {
			amounts = append(amounts, fmt.Sprintf("%s %s", total.Currency, total.Credited))
		}
		return "ledger.bulk_refund", fmt.Sprintf("%d debits, %s: %s", a.Items, strings.Join(amounts, " and "), a.Reason)
	})
}

// GetBulkRefund returns a bulk refund, after waiting up to patience for the worker.
func GetBulkRefund(ctx context.Context, q postgres.Querier, id BulkRefundID, patience time.Duration) (BulkRefund, error) {
	a, err := BulkRefunds.Await(ctx, q, id, patience)
	if err == nil && a.State == bulk.Running {
		a.Report.V, err = bulk.Sum(ctx, q, id)
	}
	refund := BulkRefund{refundAction: a}
	for _, due := range a.Preview.V {
		total := BulkRefundTotal{Currency: due.Currency, Accounts: due.Accounts, Debits: due.Items, Previewed: due.Credited}
		for _, posted := range a.Report.V.Of(bulk.Posted) {
			if posted.Currency == due.Currency {
				total.Refunds, total.Refunded = posted.Items, posted.Credited
			}
		}
		refund.Totals = append(refund.Totals, total)
	}
	return refund, err
}

// RefundStep is the step of BulkRefunds. It posts only what the preview showed, and checks each debit again under its account's lock.
func RefundStep(ctx context.Context, tx *postgres.Tx, a *refundAction, items []*refundItem) (_ int, err error) {
	var locked Locked
	if a.Confirmed() {
		if locked, err = LockWhenFree(ctx, tx, bulk.Accounts(items)...); err != nil {
			return 0, err
		}
	}
	ids := make([]ident.Entry, len(items))
	for i, item := range items {
		ids[i] = item.Subject.V.Debit
	}
	standings, err := Standings(ctx, tx, ids)
	if err != nil {
		return 0, err
	}
	var refunds []*Entry
	for _, item := range items {
		debit := standings[item.Subject.V.Debit]
		switch refundable := debit.checkRefund() == nil; {
		case !a.Confirmed() && refundable:
			item.Result, item.Amount = bulk.Due, new(debit.Paid())
		case !a.Confirmed():
			item.Result = bulk.Dropped
		case refundable && debit.Paid().Equal(*item.Amount):
			item.Result, refunds = bulk.Posted, append(refunds, debit.refund(a.Actor, a.Reason))
		default:
			item.Result = bulk.Changed
		}
	}
	return len(items), Post(ctx, tx, locked, refunds...)
}
