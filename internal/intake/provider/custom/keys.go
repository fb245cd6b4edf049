package custom

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Keys are what an event is known by. Group is the bare ID, where Message adds the recipient to it.
type Keys struct{ Event, Message, Group string }

// KeysOf gives each event's, whatever else is wrong with it. One that cannot be read is empty.
func (p *Provider) KeysOf(request provider.Request) []Keys {
	scopes, _ := p.scopes(request)
	keys := make([]Keys, len(scopes))
	for i, in := range scopes {
		if r := p.readerOf(in); r.shape != nil {
			keys[i], _ = p.keys(r)
		}
	}
	return keys
}

// keys also returns the provider's status word.
func (p *Provider) keys(r reader) (keys Keys, word string) {
	r.require(MessageID, Status)
	id, status := r.find(MessageID), r.find(Status)
	if t := id.from; t != nil && r.shape.byRecipient(*t) {
		keys.Group = strings.Clone(strings.TrimSpace(scalar(r.in.get(t.paths[0]))))
		if p.mapping.Numbers != "" {
			id.value = textValue(p.recipientKey(keys.Group, r.address(To)))
		}
	}
	keys.Message, word = id.as(r).ID(id.name), strings.TrimSpace(status.as(r).Label(status.name))
	// The message's own ID would make its second status a conflict.
	if keys.Event = read(r, EventID, payload.Fields.OptionalID); keys.Event == "" || keys.Event == keys.Message {
		keys.Event = r.faults.Key(id.name, keys.Message, word)
	}
	// A retry would have the value itself, and be billed beside its digest.
	if secret.Text(keys.Message + keys.Event).HoldsDigest() {
		r.faults.Refuse(id.name, "or the event's ID was hidden on arrival, as it looked like a secret")
		return Keys{}, word
	}
	return keys, word
}

// byRecipient reports a key of the form {id}:{recipient}, under which a group's message bills for each.
func (s shape) byRecipient(t template) bool {
	return slices.Equal(t.texts, []string{"", ":", ""}) &&
		slices.ContainsFunc(s.fields[To], func(to template) bool { return to.written == t.paths[1].written })
}

// recipientKey spells the number as the mapping says, as a provider or its log may write it in several ways.
func (p *Provider) recipientKey(id string, to address.Address) string {
	if p.mapping.Numbers == Digits {
		return id + ":" + strings.TrimPrefix(string(to), "+")
	}
	return id + ":" + string(to)
}

// KeysLike reports that the mapping finds a message's ID wherever an earlier one did, and spells it the same. It may look in further places after those.
func (p *Provider) KeysLike(earlier *Provider) bool {
	for _, was := range earlier.shapes {
		if !slices.ContainsFunc(p.shapes, func(now shape) bool {
			old, present := earlier.keyForms(was), p.keyForms(now)
			return len(present) >= len(old) && slices.Equal(old, present[:len(old)])
		}) {
			return false
		}
	}
	return true
}

// ListsLike reports that an event has the place in its request that an earlier mapping gave it.
func (p *Provider) ListsLike(earlier *Provider) bool {
	return p.mapping.Events == earlier.mapping.Events
}

func (p *Provider) keyForms(s shape) (forms []string) {
	for _, t := range s.fields[MessageID] {
		form := t.written
		if s.byRecipient(t) {
			form += " " + string(p.mapping.Numbers)
		}
		forms = append(forms, form)
	}
	return forms
}

// keyLogged gives a log's row the keys that its webhooks have, or says why it cannot.
func (p *Provider) keyLogged(row *event.Message) (problem string) {
	for _, s := range p.shapes {
		for _, t := range s.fields[MessageID] {
			switch {
			case t.texts == nil || !s.readsDirection(row.Status.Direction()):
			case !s.byRecipient(t):
				return fmt.Sprintf("the source keys its messages on %s, and a log may spell that otherwise", t.written)
			case p.mapping.Numbers == "":
				return fmt.Sprintf("the source keys its messages on %s, and its mapping does not say how numbers are written", t.written)
			default:
				if at := strings.LastIndex(row.ID, ":"); at > 0 {
					if whole, _ := address.ParseInternational("", row.ID[at+1:]); whole == row.To {
						row.ID = row.ID[:at]
					}
				}
				row.Alias = p.recipientKey(row.ID, row.To)
				return ""
			}
		}
	}
	return ""
}

// readsDirection reports whether the shape can read a message of that direction.
func (s shape) readsDirection(direction event.Direction) bool {
	words := []Literal{s.constants[Status]}
	switch places := s.fields[Status]; {
	case s.field != nil && len(places) == 1 && places[0].written == s.field.written:
		words = s.equals
	case places == nil:
	case len(s.statuses) == 0:
		return true
	default:
		for word := range s.statuses {
			words = append(words, Literal(word))
		}
	}
	return slices.ContainsFunc(words, func(word Literal) bool {
		status := s.status(string(word), true)
		return status != "" && status.Direction() == direction
	})
}
