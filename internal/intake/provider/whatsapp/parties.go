package whatsapp

import (
	"cmp"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
)

// parties is what a change says of the people in all its updates.
type parties struct {
	own address.Address
	// userIDs holds each contact's user ID by number, or by itself if the person hides theirs.
	userIDs map[address.Address]address.Address
}

func readContacts(value payload.Fields) map[address.Address]address.Address {
	userIDs := map[address.Address]address.Address{}
	for contact := range value.Objects("contacts") {
		id := address.Address(contact.OptionalID("user_id"))
		if userIDs[cmp.Or(contact.OptionalNumber("wa_id"), id)] = id; len(userIDs) > maxUpdates {
			break
		}
	}
	return userIDs
}

// userID is the one in the named field, or else that of the contact with this number.
func (p parties) userID(update payload.Fields, name string, number address.Address) address.Address {
	if number != "" {
		// Beside a number the ID is an extra, and a bad one refuses nothing.
		update = update.Apart()
	}
	return cmp.Or(address.Address(update.OptionalID(name)), p.userIDs[number])
}

// soleUserID is empty where there are several contacts to choose from.
func (p parties) soleUserID() address.Address {
	for _, id := range p.userIDs {
		if len(p.userIDs) == 1 {
			return id
		}
	}
	return ""
}

// recipientFields names the fields of a status that hold its recipient's number and user ID.
func recipientFields(update payload.Fields) (number, userID string, participant bool) {
	// Meta's pages spell a group's participant in both ways.
	for _, prefix := range []string{"recipient_participant", "participant_recipient"} {
		if number, userID = prefix+"_id", prefix+"_user_id"; update.Has(number) || update.Has(userID) {
			return number, userID, true
		}
	}
	return "recipient_id", "recipient_user_id", false
}

// participantKey is part of a money key. It must never change, so it does not follow how addresses are spelled.
func participantKey(update payload.Fields, number, userID string) string {
	if !update.Has(number) {
		return update.ID(userID)
	}
	switch digits := strings.TrimPrefix(update.Label(number), "+"); {
	case !payload.FitsE164(digits):
		return string(update.Address(number))
	case len(digits) == len("5215512345678") && strings.HasPrefix(digits, "521"):
		return "+52" + digits[3:]
	case len(digits) == len("551187654321") && strings.HasPrefix(digits, "55") && digits[4] >= '6':
		return "+" + digits[:4] + "9" + digits[4:]
	default:
		return "+" + digits
	}
}
