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
		if r := p.readerOf(in); r.shape != nil {
			items[i] = p.read(r)
		} else {
			items[i].Dropped = "The event fits none of the mapping's shapes."
		}
	}
	return items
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

// readerOf has no shape where none fits.
func (p *Provider) readerOf(in scope) reader {
	r := reader{in: in, faults: payload.Form(nil), digits: p.mapping.Numbers == Digits}
	if at := slices.IndexFunc(p.shapes, func(s shape) bool {
		return (s.has == nil || present(in.get(*s.has))) && (s.field == nil || s.takes(scalar(in.get(*s.field))))
	}); at >= 0 {
		r.shape = &p.shapes[at]
	}
	return r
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
	keys, word := p.keys(r)
	status := r.shape.status(word, r.find(Status).from == nil)
	if status == "" {
		return r.faults.Drop(keys.Event, "The status %q is not among the mapping's statuses.", word)
	}
	if status == event.Received {
		r.require(From, To)
	}
	facts := r.facts(keys.Message, status)
	message := facts.Message
	facts.ProviderType, message.Alias, message.Charge = word, keys.Group, p.traits.Messaging.ChargeOf(message.Channel, status)
	if p.mapping.ByPart && message.Channel == event.SMS {
		message.Segments = 1
	}
	return r.faults.Item(keys.Event, facts)
}
