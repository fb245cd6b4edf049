package reconcile

import (
	"context"
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/bulk"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// CorrectionStep is the step of Corrections. It prices each debit again under its account's lock, and posts only what the
// preview showed. So a debit that was corrected or refunded meanwhile, or whose rate has changed again, is left alone.
func CorrectionStep(ctx context.Context, tx *postgres.Tx, a *correctionAction, items []*Change) (_ int, err error) {
	if items, err = limitByTextBytes(ctx, tx, items, byDebit, func(item *Change) string { return item.Subject.V.Debit.Stored() }); err != nil {
		return 0, err
	}
	var locked ledger.Locked
	if a.Confirmed() {
		if locked, err = ledger.LockWhenFree(ctx, tx, bulk.Accounts(items)...); err != nil {
			return 0, err
		}
	}
	debits, messages, card, err := loadDebits(ctx, tx, items)
	if err != nil {
		return 0, err
	}
	var adjustments []*ledger.Entry
	for _, item := range items {
		change := &item.Subject.V
		message, first := messages[change.Debit]
		debit := debits[message.ID]
		// A message's second debit is skipped: its incident refunds it.
		adjustment, skip := (*ledger.Entry)(nil), rules.PricedByEvent
		if first && a.Data.V.countsOnly() {
			adjustment, skip = rules.CorrectCount(debit, message)
		} else if first {
			adjustment, skip = rules.Correct(debit, message, card)
		}
		switch {
		case !a.Confirmed() && adjustment == nil:
			item.Result = bulk.Dropped
			a.Data.V.Skipped[skip]++
		case !a.Confirmed():
			item.Result, item.Amount = bulk.Due, &adjustment.Amount
			change.Paid, change.Due = debit.Paid(), debit.Paid().Sub(adjustment.Amount)
			// An amount that an event stated shows as one segment at that rate.
			if change.Segments, change.Rate = 1, change.Due; adjustment.Rate != nil {
				change.Segments, change.Rate = adjustment.Segments, *adjustment.Rate
			}
		case adjustment != nil && debit.Paid().Equal(change.Paid) && adjustment.Amount.Equal(*item.Amount):
			adjustment.ID, adjustment.Actor, adjustment.Reason = ident.New[ident.Entry](), a.Actor, a.Reason
			item.Result, change.Adjustment, adjustments = bulk.Posted, adjustment.ID, append(adjustments, adjustment)
		default:
			item.Result = bulk.Changed
		}
	}
	return len(items), ledger.Post(ctx, tx, locked, adjustments...)
}

// loadDebits returns the debits by message, and the messages by debit.
func loadDebits(ctx context.Context, q postgres.Querier, items []*Change) (
	debits map[ident.Message]rules.Debit, messages map[ident.Entry]inbox.Message, card rates.Card, err error,
) {
	entries := make([]ident.Entry, len(items))
	for i, item := range items {
		entries[i] = item.Subject.V.Debit
	}
	messages, err = postgres.SelectBy(ctx, q, func(m inbox.Message) ident.Entry { return m.Entry },
		postgres.SelectFrom[inbox.Message]("messages")+`WHERE id = ANY (ARRAY(SELECT message FROM entries WHERE id = ANY ($1)))`, postgres.Array(entries))
	if err == nil {
		debits, card, err = intake.LoadPricing(ctx, q, slices.Collect(maps.Values(messages)))
	}
	return debits, messages, card, err
}
