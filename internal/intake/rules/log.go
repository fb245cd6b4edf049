package rules

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Note says why a row of a provider's log is lost, differs or matches, where that is not obvious.
type Note string

// The notes. The state of an event that was held or dismissed is one too.
const (
	SettledEarlier   Note = "settled"
	NeverBilled      Note = "never_billed"
	OtherAccount     Note = "account"
	OtherChannel     Note = "channel"
	OtherTerms       Note = "terms"
	OtherTime        Note = "time"
	OtherSegments    Note = "segments"
	OtherCost        Note = "cost"
	OtherOfBoth      Note = "segments_and_cost"
	NotBillableInLog Note = "not_billable_in_log"
	// Untold is a known payment's refund, dispute, tax or account that no webhook reported.
	Untold Note = "untold"
	// OtherPayment is a payment that the export contradicts, so that posting the row would not fix it.
	OtherPayment Note = "payment"
)

// Finding is the result of comparing a row of a provider's log with the books.
type Finding struct {
	// Lost means that no webhook has filed the message, made it billable as the log does, or reported what picks its rate.
	Lost bool
	// Differs needs a look for any other reason, which Note gives.
	Differs bool
	// Known is set where the books have the message or payment, or hold it. Namespace is then the one that it is filed under, if it is.
	Known     bool
	Namespace event.Namespace
	Account   ident.Account
	// News is set where the row adds a count, a text, a status or a cost to a filed message.
	News bool
	// OtherTry is set where the row is of another channel than the books are, so that its count is not theirs.
	OtherTry bool
	Note     Note
	// Detail says more of a payment's note, in a sentence.
	Detail string
	// Filed is the zero row where the books lack the message.
	Filed inbox.Message
	// Segments, Amount and Currency are ours, to set beside the log's.
	Segments int
	Amount   *money.Amount
	Currency money.Currency
}

// Compare checks a log's row against the books, and changes nothing. Debits and Card must cover the priced messages.
func (b *Books) Compare(row *Arrival) Finding {
	if row.Facts.Payment != nil {
		return b.comparePayment(row)
	}
	stated, try := row.Facts.Message, b.attempt(row, row.Facts, nil)
	var found Finding
	var debit Debit
	var missed Note
	filed := b.findMessage(try)
	found.Known = filed != nil || len(b.heldBeside(try)) > 0 || try.dismissal != ""
	if filed != nil {
		debit = b.Debits[filed.ID]
		found.Namespace, found.Account, found.News = filed.Namespace, filed.Account, learn(new(*filed), row.Facts) || (filed.Cost == nil && row.Facts.Cost != nil)
		if b.adopted[Adoption{try.Namespace, filed.ID.String()}] {
			found.Namespace = try.Namespace
		}
		found.setOurs(*filed, debit.Standing, row.Facts)
		found.OtherTry = !stated.ChannelAssumed && stated.Channel != filed.Channel
		missed = b.missedPriceChange(try, filed, debit)
	}

	billing, billable := found.Filed.Billing, b.chargeOf(try, found.Filed.Channel) != event.ChargeNone
	open := filed == nil || !billing.Priced()
	otherSegments := billing == inbox.Debited && filed.Channel.BySegment() && !found.OtherTry && takesAnyCount(filed) && !debit.Refunded() &&
		stated.Segments > 0 && found.Segments > 0 && stated.Segments != found.Segments
	otherAmount := found.otherAmount(row.Facts)
	switch {
	case open && b.settledEarlier(stated.ID, row.Namespace, found.Filed.Namespace), open && b.settledEarlier(stated.Alias, row.Namespace, found.Filed.Namespace),
		billing == inbox.Settled && !otherAmount:
		found.Known, found.Note = true, SettledEarlier
	case (open || missed != "") && try.dismissal != "":
		found.Note = Note(event.StateDismissed)
	case (open || missed != "") && b.staysHeld(try, filed):
		found.Differs, found.Note = true, Note(event.StateHeld)
	case filed == nil:
		found.Lost = true
	case open && billable:
		found.Lost, found.Note = true, NeverBilled
	case !debit.Refunded() && b.belongsToAnother(try, filed):
		found.Differs, found.Note = true, OtherAccount
	case missed != "":
		found.Lost, found.Note = true, missed
	case billing == inbox.Debited && !billable && !debit.Refunded() && debit.Paid().Sign() > 0 && !found.OtherTry && failure(stated.Status):
		found.Differs, found.Note = true, NotBillableInLog
	case otherSegments && otherAmount:
		found.Differs, found.Note = true, OtherOfBoth
	case otherSegments:
		found.Differs, found.Note = true, OtherSegments
	case otherAmount:
		found.Differs, found.Note = true, OtherCost
	}
	return found
}

// ReadBack says whether a row from the provider's own API is applied at once, and whether it is listed for finance.
// It corrects what a debit had to assume. A first debit, a refund, another account or a count against a stated one waits for a person.
func ReadBack(found Finding) (apply, list bool) {
	switch {
	case found.Lost && !found.Filed.Billing.Priced(), found.Lost && found.Filed.ID == "", found.Note == OtherAccount:
		return false, true
	case found.Note == Note(event.StateHeld):
		// It waits beside the message's other events, and corrects their debit when they are released.
		return true, false
	case found.Note == Note(event.StateDismissed):
		return false, false
	}
	contradicts := (found.Note == OtherSegments || found.Note == OtherOfBoth) && found.Filed.Segments > 0
	return found.News || found.Lost, contradicts || found.Note == NotBillableInLog
}

// belongsToAnother reports whether the row names another of our accounts, or dates the message before its number changed hands.
func (b *Books) belongsToAnother(try attempt, filed *inbox.Message) bool {
	claimed := b.claimOfMessage(try, filed)
	_, exists := b.accountFor(try, claimed.account)
	return claimed.account != filed.Account && (exists || claimed.inferred)
}

// missedPriceChange names the fact that is in the row, was in no webhook, and gives a priced message another rate.
func (b *Books) missedPriceChange(try attempt, filed *inbox.Message, debit Debit) Note {
	debit.Currency = b.accounts[filed.Account].Currency
	byCard := (filed.Billing == inbox.Debited || filed.Billing == inbox.Free) && !statesPrice(debit.Source.Pricing, &debit.Billed, debit.Currency)
	if !byCard || filed.Reservation != "" || debit.Refunded() || cmp.Or(try.named, filed.Account) != filed.Account {
		return ""
	}
	learned := *filed
	learn(&learned, try.facts)
	switch _, _, otherRate := debit.reprice(b.Card, filed, &learned); {
	case learned.Channel != filed.Channel && (otherRate || filed.Billing == inbox.Debited):
		return OtherChannel
	// A log's cost of nothing may be rounded or still to come, so it takes back no debit.
	case !otherRate, learned.Free():
		return ""
	case learned.Category() != filed.Category() || learned.Free() != filed.Free():
		return OtherTerms
	}
	return OtherTime
}

// staysHeld reports whether the row's message is held for something that the row does not supply.
func (b *Books) staysHeld(try attempt, filed *inbox.Message) bool {
	return slices.ContainsFunc(b.heldBeside(try), func(held *journal.Event) bool {
		switch b.holds[held.ID].Reason {
		case event.UnknownMessage:
			return false
		case event.UnknownAccount:
			_, unknown := b.payerOf(try, b.claimOfMessage(try, filed))
			return unknown != nil || held.Facts.V.Account != ""
		default:
			return true
		}
	})
}

// Logged is the amount of a log's row that is set beside ours: its charge, else its cost.
func Logged(row *event.Facts) (*money.Amount, money.Currency) {
	if row.Amount != nil {
		return row.Amount, row.Currency
	}
	return row.Cost, row.CostCurrency
}

func (f *Finding) setOurs(filed inbox.Message, debit ledger.Standing, row *event.Facts) {
	f.Filed, f.Segments, f.Amount, f.Currency = filed, filed.Segments, filed.Cost, filed.CostCurrency
	if debit.PaidFor.Rate != nil {
		f.Segments = debit.PaidFor.Segments
	}
	if row.Amount != nil {
		f.Amount, f.Currency = filed.Price, debit.Currency
		if filed.Entry != "" {
			f.Amount = new(debit.Paid())
		}
	}
}

// otherAmount takes zero to be the same in every currency.
func (f *Finding) otherAmount(row *event.Facts) bool {
	logged, currency := Logged(row)
	if f.Amount == nil || logged == nil {
		return false
	}
	return !f.Amount.Equal(*logged) || (f.Amount.Sign() > 0 && f.Currency != "" && f.Currency != currency)
}
