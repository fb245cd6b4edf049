package custom

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// MaxEvents is the most in one request. Aggregators' batches are of 100 to 1,000.
const MaxEvents = 5000

// Parse reads each event of the request by the first shape that fits it.
func (p *Provider) Parse(request provider.Request, _ provider.Settings) []event.Item {
	scopes, err := p.scopes(request)
	switch {
	case err != nil:
		return []event.Item{{Malformed: err}}
	case len(scopes) == 0:
		return []event.Item{{Dropped: "The request's list of events is empty."}}
	}
	items := make([]event.Item, len(scopes))
	for i, in := range scopes {
		if s := p.shapeOf(in); s != nil {
			items[i] = p.read(reader{shape: s, in: in, faults: payload.Form(nil), digits: p.mapping.Numbers == Digits})
		} else {
			items[i].Dropped = "The event fits none of the mapping's shapes."
		}
	}
	return items
}

// MessageIDs gives each event's, whatever else is wrong with it. One that cannot be read is empty.
func (p *Provider) MessageIDs(request provider.Request) []string {
	scopes, _ := p.scopes(request)
	ids := make([]string, len(scopes))
	for i, in := range scopes {
		if s := p.shapeOf(in); s != nil {
			ids[i], _ = p.messageID(reader{shape: s, in: in, faults: payload.Form(nil)})
		}
	}
	return ids
}

// scopes finds the request's events.
func (p *Provider) scopes(request provider.Request) ([]scope, error) {
	_, written, _ := strings.Cut(request.URL, "?")
	query, err := parameters("URL", written)
	if err != nil {
		return nil, err
	}
	if p.mapping.Format == Form {
		form, err := parameters("body", strings.TrimSpace(string(request.Body)))
		if err != nil {
			return nil, err
		}
		if p.coversURL() {
			both := maps.Clone(query)
			maps.Copy(both, form)
			form = both
		}
		return []scope{{form: form, query: query}}, nil
	}
	// Unlike gjson's own check, this one bounds the depth of nesting.
	if !json.Valid(request.Body) {
		return nil, fault.Invalid("body", "is not valid JSON")
	}
	list, name := gjson.ParseBytes(request.Body), "body"
	if p.events != nil {
		list, name = list.Get(p.events.escaped), p.events.written
	}
	switch {
	case list.IsObject() && p.events == nil:
		return []scope{{event: list, query: query}}, nil
	case list.IsObject():
		return []scope{{place: name + ".", event: list, query: query}}, nil
	case list.Type == gjson.Null:
		return nil, fault.Invalid(name, "is required, as it holds the events")
	case !list.IsArray():
		return nil, fault.Invalid(name, "must be an event or a list of events")
	}
	var scopes []scope
	for _, member := range list.ForEach {
		if len(scopes) == MaxEvents {
			return nil, fault.Invalid(name, "holds more than the limit of %d events", MaxEvents)
		}
		scopes = append(scopes, scope{place: fmt.Sprintf("%s[%d].", name, len(scopes)), event: member, query: query})
	}
	return scopes, nil
}

// parameters takes a semicolon as text, as gateways do not escape it.
func parameters(where, written string) (url.Values, error) {
	values, err := url.ParseQuery(strings.ReplaceAll(written, ";", "%3B"))
	if err != nil {
		return nil, fault.Invalid(where, "has parameters that cannot be read: %s", text.Text(err.Error()))
	}
	return values, nil
}

func (p *Provider) shapeOf(in scope) *shape {
	for i := range p.shapes {
		s := &p.shapes[i]
		if (s.has == nil || present(in.get(*s.has))) && (s.field == nil || s.takes(scalar(in.get(*s.field)))) {
			return s
		}
	}
	return nil
}

func (s shape) takes(value string) bool {
	return slices.ContainsFunc(s.equals, func(wanted Literal) bool { return strings.EqualFold(string(wanted), value) })
}

// status is empty for a word that the mapping lacks. A constant may be one of our own.
func (s shape) status(word string, constant bool) event.Status {
	word = strings.ToLower(word)
	if status, listed := s.statuses[word]; listed {
		return status
	}
	if (constant || len(s.statuses) == 0) && slices.Contains(event.Statuses, event.Status(word)) {
		return event.Status(word)
	}
	return ""
}

func (p *Provider) read(r reader) event.Item {
	r.require(MessageID, Status)
	id, group := p.messageID(r)
	stated := r.find(Status)
	word := strings.TrimSpace(stated.as(r).Label(stated.name))
	key := read(r, EventID, payload.Fields.OptionalID)
	if key == "" {
		key = r.faults.Key(r.find(MessageID).name, id, word)
	}
	status := r.shape.status(word, stated.from == nil)
	if status == "" {
		return r.faults.Drop(key, "The status %q is not among the mapping's statuses.", word)
	}
	if status == event.Received {
		r.require(From, To)
	}
	facts := r.facts(id, status)
	facts.ProviderType, facts.Message.Charge = word, p.traits.Messaging.ChargeOf(facts.Message.Channel, status)
	if status != event.Received {
		facts.Message.Alias = group
	}
	return r.faults.Item(key, facts)
}

// messageID also gives a group's own ID, where the key adds the recipient to it.
func (p *Provider) messageID(r reader) (id, group string) {
	stated := r.find(MessageID)
	if t := stated.from; t != nil && r.shape.byRecipient(*t) {
		group = strings.Clone(strings.TrimSpace(scalar(r.in.get(t.paths[0]))))
		stated.value = textValue(p.recipientKey(group, strings.TrimSpace(scalar(r.in.get(t.paths[1])))))
	}
	return stated.as(r).ID(stated.name), group
}
