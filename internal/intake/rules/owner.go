package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A receipt can come this long after its message: WhatsApp keeps trying for 30 days.
const longestDelivery = 30 * day

func (try attempt) messageKey() event.Key {
	return event.Key{Namespace: try.Namespace, ID: try.facts.Message.ID}
}

// followRuling applies what staff decided for the message. An assignment is void once another account has paid.
func (b *Books) followRuling(try *attempt) {
	ruling, ruled := b.rulings[try.messageKey()]
	if stated := try.facts.Message; !ruled && mayBeOfGroup(stated) {
		ruling = b.rulings[event.Key{Namespace: try.Namespace, ID: stated.Alias}]
	}
	try.dismissal = ruling.Dismissal
	if ruling.Account == "" {
		return
	}
	if filed := b.findMessage(*try); filed == nil || !filed.Billing.Priced() || filed.Account == ruling.Account {
		try.named, try.assigned = ruling.Account, true
	}
}

// claim is the account that a message belongs to, by all that is known of it.
type claim struct {
	// account is empty where it is unknown, and doubt then says why.
	account ident.Account
	doubt   string
	// inferred is set where nobody has named the account.
	inferred bool
	// own is the number that it is inferred from.
	own   address.Address
	began time.Time
}

// claimOfMessage picks the account that the event names. Failing that, it picks one that the message's
// row or a held event names, and then the owner of our address when the message began.
func (b *Books) claimOfMessage(try attempt, filed *inbox.Message) claim {
	known := b.gatherEvidence(try, filed)
	switch {
	case try.named != "":
		return claim{account: try.named, began: known.began}
	case filed != nil && !filed.AccountInferred:
		return claim{account: filed.Account, began: known.began}
	case known.named != "" && (filed == nil || !filed.Billing.Priced()):
		return claim{account: known.named, began: known.began}
	}

	found, own := claim{inferred: true, own: known.own, began: known.began}, known.own
	switch tenure := b.tenureAt(own, known.began); {
	// Only an earlier start can change a row's owner. A number that is given away later, even with its past, cannot.
	case filed != nil && tenure.Account == b.tenureAt(own, filed.OccurredAt).Account:
		found.account = filed.Account
	case own == "":
		found.doubt = "The event names neither an account nor a sender."
	case len(b.tenures[own]) == 0:
		found.doubt = NeverOwned(own)
	case tenure.Account == "":
		found.doubt = fmt.Sprintf("The event names no account, and no account owned %s at its time.", own)
	case slices.ContainsFunc(known.guests, func(guest ident.Account) bool { return guest != tenure.Account }):
		found.doubt = fmt.Sprintf("The log names no account, and several accounts send from %s.", own)
	case known.dayOnly && !tenure.Covers(known.began.Add(day-time.Microsecond)):
		found.doubt = fmt.Sprintf("%s changed hands that day, and the log gives no time of day.", own)
	case known.onlyReceipts && b.changedHands(tenure, known.began):
		found.doubt = fmt.Sprintf("%s has changed hands, and no event says when this message was sent.", own)
	default:
		found.account = tenure.Account
	}
	return found
}

// NeverOwned is the detail of a hold that adding the number releases.
func NeverOwned(own address.Address) string {
	return fmt.Sprintf("The event names no account, and no account owns %s.", own)
}

// tenureAt is the zero tenure where nobody owned the address.
func (b *Books) tenureAt(own address.Address, at time.Time) account.Tenure {
	for _, tenure := range b.tenures[own] {
		if tenure.Covers(at) {
			return tenure
		}
	}
	return account.Tenure{}
}

// changedHands reports whether a receipt of that time could be for another owner's message.
func (b *Books) changedHands(present account.Tenure, at time.Time) bool {
	return slices.ContainsFunc(b.tenures[present.Address], func(past account.Tenure) bool {
		return past.Account != present.Account && past.Until != nil && !past.Until.After(at) && at.Sub(*past.Until) < longestDelivery
	})
}

// payerOf returns the account of a claim, or else the hold.
func (b *Books) payerOf(try attempt, whose claim) (account.Account, *verdict) {
	payer, exists := b.accountFor(try, whose.account)
	switch {
	case exists:
		return payer, nil
	case whose.account != "":
		return payer, new(hold(event.UnknownAccount, "There is no account %q.", whose.account).lacking(journal.OfAccount(whose.account)))
	default:
		return payer, new(hold(event.UnknownAccount, "%s", whose.doubt))
	}
}
