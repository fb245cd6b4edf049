package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A participant of a WhatsApp group has one key by number and another by user ID. The two must share one debit.

// GroupOf is the bare ID of the group message whose participant the event is about. For any other event it is empty.
func GroupOf(stated *event.Message) string {
	if stated.Channel == event.WhatsApp && strings.HasPrefix(stated.ID, stated.Alias+":") {
		return stated.Alias
	}
	return ""
}

// index makes a filed message known by its key, and by its group.
func (b *Books) index(filed *inbox.Message) {
	b.messages[filed.MessageID] = append(b.messages[filed.MessageID], filed)
	if group, _, keyed := strings.Cut(filed.MessageID, ":"); keyed && filed.Channel == event.WhatsApp {
		b.participants[group] = append(b.participants[group], filed)
	}
}

func (b *Books) noteContact(contact inbox.Contact) {
	if key := (contactKey{contact.Account, contact.UserID}); b.contacts[key] == "" {
		byNumber := contactKey{contact.Account, contact.Number}
		b.contacts[key], b.userIDs[byNumber] = contact.Number, b.userIDs[byNumber]+1
	}
}

// likeness is whether two keys are one person's.
type likeness int

const (
	anotherPerson likeness = iota
	maybeSamePerson
	samePerson
)

// otherKeys returns the rows of the event's group, under other keys than its own, that are that alike.
func (b *Books) otherKeys(try attempt, alike likeness) []*inbox.Message {
	stated := try.facts.Message
	if !b.known.Sources[try.Delivery.Source].Messaging.HidesNumbers {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.participants[GroupOf(stated)]), func(filed *inbox.Message) bool {
		return filed.Namespace != try.Namespace || filed.MessageID == stated.ID || b.likenessOf(stated, filed) != alike
	})
}

// likenessOf never takes two numbers, or two user IDs, for one person.
func (b *Books) likenessOf(stated *event.Message, filed *inbox.Message) likeness {
	_, key, _ := strings.Cut(filed.MessageID, ":")
	filedByNumber, hasNumber, userID := strings.HasPrefix(key, "+"), stated.To.Digits() != "", stated.UserID
	if !hasNumber {
		userID = stated.To
	}
	switch {
	case filed.Outside.Erased() || stated.To.Erased():
		if filed.Outside == stated.To {
			return samePerson
		}
	case filedByNumber && !hasNumber:
		return b.likenessByContacts(filed.Account, filed.Outside, userID)
	case !filedByNumber && userID == "":
		return b.likenessByContacts(filed.Account, stated.To, address.Address(key))
	case !filedByNumber && userID == address.Address(key):
		return samePerson
	}
	return anotherPerson
}

func (b *Books) likenessByContacts(owner ident.Account, number, userID address.Address) likeness {
	theirs, users := b.contacts[contactKey{owner, userID}], b.userIDs[contactKey{owner, number}]
	switch {
	case theirs == number && users == 1:
		return samePerson
	case theirs == number:
		// The number has changed hands.
		return maybeSamePerson
	case theirs != "", users > 0, cmp.Or(userID.CallingCode(), number.CallingCode()) != cmp.Or(number.CallingCode(), userID.CallingCode()):
		return anotherPerson
	}
	return maybeSamePerson
}

// participantsRow is own, unless the participant's other key has their only row, or their priced one.
func (b *Books) participantsRow(try attempt, own *inbox.Message) *inbox.Message {
	for _, filed := range b.otherKeys(try, samePerson) {
		if own == nil || (!own.Billing.Priced() && filed.Billing.Priced()) {
			own = filed
		}
	}
	return own
}

// mayBePaidFor reports that the event would bill a participant who may have been paid for under their other key.
// Staff say that it is another person by assigning the event.
func (b *Books) mayBePaidFor(try attempt, message *inbox.Message) bool {
	bills := try.facts.Message.Charge != event.ChargeNone || message.Billing == inbox.AwaitingTerms
	return bills && !message.Billing.Priced() && !message.Free() && !try.assigned &&
		slices.ContainsFunc(b.otherKeys(try, maybeSamePerson), func(filed *inbox.Message) bool { return filed.Entry != "" || filed.Billing == inbox.Settled })
}
