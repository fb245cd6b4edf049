package rules

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// applyMessage works on a copy of the inbox row, so that an event that ends up held leaves no trace on it.
func (b *Books) applyMessage(try attempt) verdict {
	stated := try.facts.Message
	filed := b.findMessage(try)
	if try.reservation != nil && try.named != try.reservation.Account {
		return againstReservation(try, filed)
	}
	whose := b.claimOfMessage(try, filed)
	next := inbox.Message{
		ID: try.NewMessage, Namespace: try.Namespace, MessageID: b.keyToFile(try), Source: try.record.Source, Direction: stated.Status.Direction(),
		Channel: stated.Channel, ChannelAssumed: true, Billing: inbox.Unpriced, Event: try.record.ID, FiledAt: try.Delivery.ReceivedAt,
	}
	if filed != nil {
		// A conflict is final. While nobody has paid, an unknown account is only a hold, which staff can resolve.
		_, exists := b.accountFor(try, whose.account)
		claimed := cmp.Or(whose.account, nobody)
		if differences := contradictions(filed, stated, claimed, try.assigned || !exists); len(differences) > 0 {
			return conflict(event.MessageDiffers, "message", filed.Event, differences)
		}
		next = *filed
	}
	news := next.Account != whose.account
	next.Account, next.AccountInferred, next.OccurredAt = whose.account, whose.inferred, whose.began
	news = learn(&next, try.facts) || news
	news = attachReservation(&next, try.reservation) || news
	next.Failure = cmp.Or(next.Failure, b.known.Sources[try.Delivery.Source].Messaging.FailureOf(next.ErrorCode))
	if next.Outside == "" && (stated.Charge != event.ChargeNone || (next.Own == "" && whose.account == "")) {
		return hold(event.UnknownMessage, "The event names no recipient, and no other event of its message has.")
	}
	owner, held := b.payerOf(try, whose)
	if held != nil {
		held.ownedBy = journal.OfNumber(whose.own)
		return *held
	}
	if b.mayBePaidFor(try, &next) {
		return hold(event.InDoubt, "This participant may be billed already: one recipient is known by number, and another by user ID. Assign the event if they are two people, or else dismiss it.")
	}
	next.Outside = cmp.Or(b.contacts[contactKey{owner.ID, next.Outside}], next.Outside)
	next.Thread = inbox.ThreadOf(next.Account, next.Own, next.Outside)

	v := verdict{outcome: event.Accepted}
	if !next.Billing.Priced() {
		v = b.bill(try, &next, owner)
	} else if b.changesPrice(try.Arrival, filed, &next) {
		v = b.billAgain(try, filed, &next, owner)
	}
	if v.outcome != event.Accepted {
		v.ownedBy = journal.OfNumber(whose.own)
		return v
	}
	b.updateReservation(try, &next)
	news = b.noteAmounts(try, &next, owner) || news || v.posted != nil
	b.planMessage(try, filed, next)
	switch {
	case news:
		v.debited = next.Entry != ""
		return v
	case next.Entry != "":
		return verdict{outcome: event.Duplicate, signal: event.SignalMessageID, debited: true}
	default:
		return verdict{outcome: event.Duplicate, signal: event.SignalInboxKey}
	}
}

// nobody is what a conflict shows as the owner of an address that had none. No account can have this ID.
const nobody ident.Account = "(no owner)"

// findMessage returns the event's inbox row, or nil.
func (b *Books) findMessage(try attempt) *inbox.Message {
	return b.participantsRow(try, b.findByKey(try))
}

// findByKey looks the message key up. Failing that, the same ID, direction,
// account and addresses or reservation are the same message, sent to two namespaces by mistake.
func (b *Books) findByKey(try attempt) *inbox.Message {
	stated := try.facts.Message
	own, outside := stated.Addresses()
	var twin *inbox.Message
	for _, filed := range b.messages[b.keyToFile(try)] {
		if filed.Namespace == try.Namespace || b.adopted[Adoption{try.Namespace, filed.ID.String()}] {
			return filed
		}
		samePeople := (filed.Outside == outside || b.contacts[contactKey{filed.Account, outside}] == filed.Outside && filed.Outside != "") &&
			(filed.Own == own || filed.Own == "" || own == "")
		if filed.Namespace.Sandbox() == try.Namespace.Sandbox() && len(contradictions(filed, stated, try.named, false)) == 0 &&
			(samePeople || (filed.Reservation != "" && filed.Reservation == stated.Reservation)) {
			twin = filed
		}
	}
	for _, filed := range b.messages[stated.Alias] {
		if filed.Namespace == try.Namespace && filed.Outside == outside && filed.Direction == stated.Status.Direction() {
			return filed
		}
	}
	return twin
}

// filedUnder returns every message that has either of an event's keys or is of its group, in any namespace.
func (b *Books) filedUnder(stated *event.Message) []*inbox.Message {
	if stated.Alias == "" {
		return b.messages[stated.ID]
	}
	return slices.Concat(b.messages[stated.ID], b.messages[stated.Alias], b.participants[GroupOf(stated)])
}

// contradictions leaves out the account of a message that is not priced yet, if it was only inferred or is overruled.
func contradictions(filed *inbox.Message, stated *event.Message, claimed ident.Account, overruled bool) event.Differences {
	var differences event.Differences
	differences.Compare("direction", string(filed.Direction), string(stated.Status.Direction()))
	if claimed != "" && (filed.Billing.Priced() || !(filed.AccountInferred || overruled)) {
		differences.Compare("account", filed.Account.String(), claimed.String())
	}
	return differences
}

// planMessage makes next the inbox row.
func (b *Books) planMessage(try attempt, filed *inbox.Message, next inbox.Message) {
	try.record.Message, b.adopted[Adoption{try.Namespace, next.ID.String()}] = next.ID, true
	b.planContact(try.facts.Message, next.Account)
	if (filed == nil || filed.Status != next.Status || filed.StandIn && !next.StandIn) && !try.quiet {
		b.changes.Inbox.News = append(b.changes.Inbox.News, inbox.News{Event: try.record.ID, Message: next})
	}
	if filed == nil {
		b.firstChange(next.ID.String())
		b.index(&next)
		b.changes.Inbox.Filed = append(b.changes.Inbox.Filed, &next)
		b.changes.Journal.Subjects = append(b.changes.Journal.Subjects, next.MessageID)
		return
	}
	if filed.Outside != next.Outside {
		b.changes.Journal.Subjects = append(b.changes.Journal.Subjects, next.MessageID)
	}
	if filed.Thread != next.Thread {
		b.changes.Inbox.LeftThreads = append(b.changes.Inbox.LeftThreads, filed.Thread)
	}
	*filed = next
	if b.firstChange(filed.ID.String()) {
		b.changes.Inbox.Updated = append(b.changes.Inbox.Updated, filed)
	}
}

type contactKey struct {
	account ident.Account
	person  address.Address
}

// planContact remembers the number behind a user ID, for when the person hides it.
func (b *Books) planContact(stated *event.Message, owner ident.Account) {
	_, number := stated.Addresses()
	key := contactKey{owner, stated.UserID}
	if stated.UserID != "" && number.Digits() != "" && b.contacts[key] == "" {
		contact := inbox.Contact{UserID: stated.UserID, Account: owner, Number: number}
		b.noteContact(contact)
		b.changes.Inbox.Contacts = append(b.changes.Inbox.Contacts, contact)
	}
}
