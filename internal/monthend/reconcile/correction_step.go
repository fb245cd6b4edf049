package reconcile

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// CorrectionStep is the step of Corrections. It prices each debit again under its account's lock, and posts only what the
// preview showed. So a debit that was corrected or refunded meanwhile, or whose rate has changed again, is left alone.
func CorrectionStep(ctx context.Context, tx *postgres.Tx, a *correctionAction, items []*Change) (_ int, err error) {
	var locked ledger.Locked
	if a.Confirmed() {
		if locked, err = ledger.Lock(ctx, tx, bulk.Accounts(items)...); err != nil {
			return 0, err
		}
	}
	debits, card, err := loadDebits(ctx, tx, items)
	if err != nil {
		return 0, err
	}
	var adjustments []*ledger.Entry
	for _, item := range items {
		change := &item.Subject.V
		debit := debits[change.Debit]
		switch adjustment, skip := rules.Correct(debit, card); {
		case !a.Confirmed() && adjustment == nil:
			item.Result = bulk.Dropped
			a.Data.V.Skipped[skip]++
		case !a.Confirmed():
			item.Result, item.Amount = bulk.Due, &adjustment.Amount
			change.Paid, change.Due = debit.Paid(), debit.Paid().Sub(adjustment.Amount)
			change.Segments, change.Rate = adjustment.Segments, *adjustment.Rate
		case adjustment != nil && debit.Paid().Equal(change.Paid) && adjustment.Amount.Equal(*item.Amount):
			adjustment.ID, adjustment.Actor, adjustment.Reason = ident.New[ident.Entry](), a.Actor, a.Reason
			item.Result, change.Adjustment, adjustments = bulk.Posted, adjustment.ID, append(adjustments, adjustment)
		default:
			item.Result = bulk.Changed
		}
	}
	return len(items), ledger.Post(ctx, tx, locked, adjustments...)
}

func loadDebits(ctx context.Context, q postgres.Querier, items []*Change) (map[ident.Entry]rules.Debit, rates.Card, error) {
	ids := make([]ident.Entry, len(items))
	for i, item := range items {
		ids[i] = item.Subject.V.Debit
	}
	standings, err := ledger.Standings(ctx, q, ids)
	if err != nil {
		return nil, nil, err
	}
	rows, err := postgres.Select[struct {
		inbox.Message
		Debit          ident.Entry
		BilledAt       time.Time `db:"billed_at"`
		LoggedSegments int       `db:"logged_segments"`
	}](ctx, q, `
		SELECT `+postgres.ColumnsOf[inbox.Message]("m")+`, e.id AS debit,
			coalesce((SELECT (facts->>'occurred_at')::timestamptz FROM events WHERE id = e.event), m.occurred_at) AS billed_at,
			coalesce((SELECT segments FROM logged_messages WHERE message_id = m.message_id AND namespace = m.namespace), 0) AS logged_segments
		FROM entries e JOIN messages m ON m.id = e.message WHERE e.id = ANY ($1)`, postgres.Array(ids))
	if err != nil {
		return nil, nil, err
	}
	debits, outside := map[ident.Entry]rules.Debit{}, make([]address.Address, len(rows))
	for i, row := range rows {
		// A message's second debit is an incident's to refund. It has no rate here, and so is left alone.
		if outside[i] = row.Outside; row.Entry == row.Debit {
			debits[row.Debit] = rules.Debit{Standing: standings[row.Debit], Filed: row.Message, BilledAt: row.BilledAt, LoggedSegments: row.LoggedSegments}
		}
	}
	card, err := rates.LoadCard(ctx, q, bulk.Accounts(items), outside)
	return debits, card, err
}
