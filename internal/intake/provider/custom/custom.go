// Package custom reads any provider's webhooks by a mapping. A mapping is JSON that says how a request
// is authenticated, where its fields are, and what its status words mean. The folder presets has examples.
//
// Read compiles a mapping into a Provider.
package custom

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Name is this provider's name in the API.
const Name provider.Name = "custom"

// Provider is one mapping, compiled. It never changes.
type Provider struct {
	provider.UsualReplies
	proof
	mapping Mapping
	events  *path
	shapes  []shape
	traits  provider.Traits
	// reads has the parameters that fields come from.
	reads map[string]bool
}

// Read decodes and compiles a document.
func Read(document Document) (*Provider, error) {
	mapping, err := Decode(document)
	if err != nil {
		return nil, err
	}
	return Compile(mapping)
}

// compiled grows only when an admin saves a mapping.
var compiled sync.Map

// Saved is Read for a source's document, which every group of events asks for. It is nil for one that this version cannot read.
func Saved(document Document) *Provider {
	found, known := compiled.Load(document)
	if !known {
		read, _ := Read(document)
		found, _ = compiled.LoadOrStore(document, read)
	}
	return found.(*Provider)
}

// Document is the mapping in its one spelling.
func (p *Provider) Document() Document { return p.mapping.Document() }

// Traits describes the mapping.
func (p *Provider) Traits() provider.Traits { return p.traits }

func (p *Provider) describe() provider.Traits {
	m := p.mapping
	traits := provider.Traits{
		Name: Name, Title: cmp.Or(m.Title, "Custom provider"), Pricing: event.PricingRates, Messages: true, Messaging: p.messaging(),
		TakesGET: true, Reply: m.Reply,
		URLHelp:  cmp.Or(m.Help, "Give this URL to the provider, for delivery receipts and inbound messages alike."),
		Contract: provider.Contract{Types: p.words(), MoneyKey: p.spelled(MessageID), EventKey: p.spelled(EventID)},
	}
	if traits.Contract.EventKey == "" {
		traits.Contract.EventKey = "The money key and the status"
	}
	for _, s := range p.shapes {
		if carrying := s.fields[Reservation]; carrying != nil {
			traits.Carrier.Field = cmp.Or(traits.Carrier.Field, m.Carrier, carrying[0].written)
		}
	}
	p.describeProof(&traits)
	return traits
}

// spelled lists the places that a field is read from.
func (p *Provider) spelled(field Field) string {
	var places []string
	for _, s := range p.shapes {
		for _, t := range s.fields[field] {
			if !slices.Contains(places, t.written) {
				places = append(places, t.written)
			}
		}
	}
	return strings.Join(places, " or ")
}

// words are the statuses that the mapping takes, as the provider spells them.
func (p *Provider) words() (words []string) {
	for _, reading := range p.mapping.readings() {
		words = slices.AppendSeq(words, maps.Keys(reading.Statuses))
	}
	for _, s := range p.shapes {
		if constant := s.constants[Status]; constant != "" {
			words = append(words, string(constant))
		}
		if len(s.statuses) == 0 && s.fields[Status] != nil {
			for _, status := range event.Statuses {
				words = append(words, string(status))
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func (m Mapping) readings() []Reading {
	readings := []Reading{m.Reading}
	for _, s := range m.Shapes {
		readings = append(readings, s.Reading)
	}
	return readings
}

func (p *Provider) messaging() provider.Messaging {
	m := p.mapping
	messaging := provider.Messaging{Statuses: map[string]event.Status{}, OmitsPlus: m.Numbers == Digits, ByPart: m.ByPart}
	// A log has no shapes, so the mapping's own meaning of a word wins.
	for _, reading := range slices.Backward(m.readings()) {
		for word, status := range reading.Statuses {
			messaging.Statuses[strings.ToLower(word)] = status
		}
	}
	if m.Bills != nil {
		messaging.Charge = func(_ event.Channel, status event.Status) event.Charge {
			if slices.Contains(m.Bills, status) {
				return event.ChargeDue
			}
			return event.ChargeNone
		}
	}
	messaging.KeyLogged = p.keyLogged
	for _, s := range p.shapes {
		messaging.Groups = messaging.Groups || (m.Numbers != "" && slices.ContainsFunc(s.fields[MessageID], s.byRecipient))
	}
	return messaging
}
