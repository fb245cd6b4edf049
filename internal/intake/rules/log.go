package rules

import (
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Note says why a row of a provider's log is lost, differs or matches, where that is not plain.
type Note string

// The notes. The state of an event that was held or dismissed is one too.
const (
	SettledEarlier   Note = "settled"
	NeverBilled      Note = "never_billed"
	OtherSegments    Note = "segments"
	OtherCost        Note = "cost"
	OtherOfBoth      Note = "segments_and_cost"
	NotBillableInLog Note = "not_billable_in_log"
)

// Finding is a row of a provider's log beside the books.
type Finding struct {
	// Lost means that no webhook has filed the message, or none has made it billable as the log does.
	Lost bool
	// Differs means other segments or another amount.
	Differs bool
	Note    Note
	// Filed is the zero row where the books lack the message.
	Filed inbox.Message
	// Segments, Amount and Currency are ours, to set beside the log's.
	Segments int
	Amount   *money.Amount
	Currency money.Currency
	// StatesCost is set where the log's amount is our cost, and not the customer's price.
	StatesCost bool
}

// Compare judges a log's row, and changes nothing. debits holds those of the known messages,
// and unapplied is the state of a held or dismissed event of the row's message, if it has one.
func (b *Books) Compare(row *Arrival, debits map[ident.Entry]ledger.Standing, unapplied event.State) Finding {
	stated, from := row.Facts.Message, b.known.Sources[row.Delivery.Source]
	found := Finding{StatesCost: from.Pricing == event.PricingRates}
	filed := b.findMessage(attempt{Arrival: row, facts: row.Facts, named: NamedAccount(row.Namespace, nil, row.Facts)})
	if filed != nil {
		found.StatesCost = found.StatesCost || (row.Facts.Amount != nil && !statesPrice(from, row.Facts, b.accounts[filed.Account]))
		found.setOurs(*filed, debits[filed.Entry])
	}

	billing, billable := found.Filed.Billing, stated.Charge != event.ChargeNone
	open := filed == nil || !billing.Priced()
	otherSegments := billing == inbox.Debited && stated.Segments > 0 && found.Segments > 0 && stated.Segments != found.Segments
	otherAmount := found.otherAmount(row.Facts)
	switch {
	case open && b.settledEarlier(stated.ID, row.Namespace, found.Filed.Namespace), billing == inbox.Settled && !otherAmount:
		found.Note = SettledEarlier
	case open && unapplied != "":
		found.Note = Note(unapplied)
	case filed == nil:
		found.Lost = true
	case open && billable:
		found.Lost, found.Note = true, NeverBilled
	case otherSegments && otherAmount:
		found.Differs, found.Note = true, OtherOfBoth
	case otherSegments:
		found.Differs, found.Note = true, OtherSegments
	case otherAmount:
		found.Differs, found.Note = true, OtherCost
	case billing == inbox.Debited && !billable:
		found.Note = NotBillableInLog
	}
	return found
}

func (f *Finding) setOurs(filed inbox.Message, debit ledger.Standing) {
	f.Filed, f.Segments, f.Amount, f.Currency = filed, filed.Segments, filed.Price, debit.Currency
	if debit.Rate != nil {
		f.Segments = debit.PaidSegments()
	}
	if f.StatesCost {
		f.Amount, f.Currency = filed.Cost, filed.CostCurrency
	}
}

// otherAmount takes zero to be the same in every currency.
func (f *Finding) otherAmount(logged *event.Facts) bool {
	if f.Amount == nil || logged.Amount == nil {
		return false
	}
	return !f.Amount.Equal(*logged.Amount) || (f.Amount.Sign() > 0 && f.Currency != "" && f.Currency != logged.Currency)
}
