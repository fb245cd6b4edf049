package intake

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/journal"
)

// groupRows is what is stored of all the participants of some WhatsApp group messages.
type groupRows struct {
	Participants       []*inbox.Message `json:"participants"`
	ErasedParticipants []journal.Ruling `json:"erased_participants"`
	ContactsOfNumbers  []inbox.Contact  `json:"contacts_of_numbers"`
	ContactsOfRows     []inbox.Contact  `json:"contacts_of_rows"`
}

// messagesInGroups is the condition that a message's key adds a participant to one of the bare IDs. An index is spelled the same.
const messagesInGroups = `split_part(message_id, ':', 1) = ANY (?) AND strpos(message_id, ':') > 0`

// rulingsInGroups is a FROM item for the rulings with such keys. The order keeps PostgreSQL
// to the index, and the limit is the size of WhatsApp's largest group, under both keys.
const rulingsInGroups = `unnest(?::text[]) bare, LATERAL (SELECT message_id, account, erased_as FROM rulings
	WHERE message_id > bare || ':' AND message_id < bare || ';' ORDER BY message_id LIMIT 2048) participant`

var (
	readParticipants       = asJSON(inbox.SelectToChange + `WHERE ` + messagesInGroups)
	readErasedParticipants = rowsAsJSON[journal.Ruling]("rulings", `message_id = ANY (ARRAY(SELECT message_id FROM `+rulingsInGroups+` WHERE erased_as <> ''))`)
	readContactsOfNumbers  = rowsAsJSON[inbox.Contact]("contacts", `number = ANY (?)`)
	readContactsOfRows     = rowsAsJSON[inbox.Contact]("contacts", `number = ANY (ARRAY(SELECT outside_address FROM messages WHERE `+messagesInGroups+`))
		OR user_id = ANY (ARRAY(SELECT split_part(message_id, ':', 2) FROM messages WHERE `+messagesInGroups+`))`)
)

// addParticipants puts them among the rest. A message must be there once, as deciding changes it.
func (s *storedKeys) addParticipants() {
	if len(s.Participants) > 0 {
		all := slices.Concat(s.Messages, s.Participants)
		slices.SortFunc(all, func(a, b *inbox.Message) int { return cmp.Compare(a.ID, b.ID) })
		s.Messages = slices.CompactFunc(all, func(a, b *inbox.Message) bool { return a.ID == b.ID })
	}
	s.Rulings, s.Contacts = append(s.Rulings, s.ErasedParticipants...), slices.Concat(s.Contacts, s.ContactsOfNumbers, s.ContactsOfRows)
}
