package custom

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// These bound the searches of one event.
const (
	maxShapes       = 20
	maxAlternatives = 5
)

// shape is a Shape with the mapping's own Reading under it, ready to use.
type shape struct {
	has, field *path
	equals     []Literal
	fields     map[Field][]template
	constants  map[Field]Literal
	// statuses has its words in lower case. It is empty where the provider's words are ours.
	statuses map[string]event.Status
}

// Compile checks a mapping, and returns the provider that it describes. A fault names the part.
func Compile(m Mapping) (*Provider, error) {
	p := &Provider{mapping: m}
	if len(m.Document()) > MaxMappingBytes {
		return nil, errTooLong
	}
	var err error
	if p.proof, err = compileAuth(m.Auth, m.Format); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkWords(m), p.compileEvents(), p.compileShapes()); err != nil {
		return nil, err
	}
	p.traits, p.reads = p.describe(), p.parametersRead()
	return p, nil
}

func choose[T ~string](part string, written T, choices []T) error {
	_, err := query.Choose(part, string(written), choices)
	return err
}

func checkWords(m Mapping) error {
	for _, status := range m.Bills {
		if err := checkStatus("mapping.bills", status); err != nil {
			return err
		}
	}
	if m.Bills != nil && len(m.Bills) == 0 {
		return fault.Invalid("mapping.bills", "is empty, so no message would be billed; leave it out for the usual statuses")
	}
	for part, written := range map[string]string{"mapping.title": m.Title, "mapping.carrier": m.Carrier} {
		if err := text.CheckID(part, written); written != "" && err != nil {
			return err
		}
	}
	return cmp.Or(choose("mapping.format", m.Format, Formats), choose("mapping.numbers", m.Numbers, Spellings))
}

func checkStatus(part string, status event.Status) error {
	return choose(part, cmp.Or(status, " "), event.Statuses)
}

func (p *Provider) compileEvents() (err error) {
	const part = "mapping.events"
	if p.events, err = optionalPath(part, p.mapping.Events); p.events != nil && (p.events.inURL || p.mapping.Format == Form) {
		return fault.Invalid(part, "is for a list in a JSON body; parameters hold one event")
	}
	return err
}

func optionalPath(part, written string) (*path, error) {
	if written == "" {
		return nil, nil
	}
	parsed, err := parsePath(written)
	if err != nil {
		return nil, fault.Invalid(part, "%v", err)
	}
	return &parsed, nil
}

func (p *Provider) compileShapes() error {
	m := p.mapping
	base, err := shape{fields: map[Field][]template{}, constants: map[Field]Literal{}, statuses: map[string]event.Status{}}.with("mapping", m.Reading)
	switch {
	case err != nil:
		return err
	case len(m.Shapes) == 0:
		p.shapes = []shape{base}
		return p.checkKeys("mapping", base)
	case len(m.Shapes) > maxShapes:
		return fault.Invalid("mapping.shapes", "has %d shapes; the limit is %d", len(m.Shapes), maxShapes)
	}
	for i, written := range m.Shapes {
		part := fmt.Sprintf("mapping.shapes[%d]", i)
		next, err := base.with(part, written.Reading)
		if err == nil {
			err = cmp.Or(next.compileWhen(part+".when", written.When), p.checkKeys(part, next))
		}
		if err != nil {
			return err
		}
		p.shapes = append(p.shapes, next)
	}
	return nil
}

// with adds a reading to a copy of the shape.
func (s shape) with(part string, added Reading) (shape, error) {
	s.fields, s.constants, s.statuses = maps.Clone(s.fields), maps.Clone(s.constants), maps.Clone(s.statuses)
	for _, field := range slices.Sorted(maps.Keys(added.Fields)) {
		alternatives, err := compileField(part+".fields", field, added.Fields[field])
		if err != nil {
			return s, err
		}
		s.fields[field] = alternatives
	}
	own := map[string]event.Status{}
	for _, word := range slices.Sorted(maps.Keys(added.Statuses)) {
		at, status, folded := part+".statuses."+text.Clip(word, 40), added.Statuses[word], strings.ToLower(strings.TrimSpace(word))
		if err := cmp.Or(text.CheckID(at, folded), checkStatus(at, status)); err != nil {
			return s, err
		}
		if other := own[folded]; other != "" && other != status {
			return s, fault.Invalid(at, "means both %s and %s; letter case does not tell words apart", other, status)
		}
		own[folded] = status
	}
	maps.Copy(s.statuses, own)
	for _, field := range slices.Sorted(maps.Keys(added.Constants)) {
		if err := s.checkConstant(part+".constants", field, added.Constants[field]); err != nil {
			return s, err
		}
		s.constants[field] = added.Constants[field]
	}
	return s, nil
}

func checkField(part string, field Field) error { return choose(part, cmp.Or(field, " "), Fields) }

func compileField(part string, field Field, written List) (alternatives []template, err error) {
	if err := checkField(part, field); err != nil {
		return nil, err
	}
	part += "." + string(field)
	if len(written) == 0 || len(written) > maxAlternatives {
		return nil, fault.Invalid(part, "must be a path, or a list of 1 to %d", maxAlternatives)
	}
	for _, one := range written {
		parsed, err := parseTemplate(string(one))
		if err != nil {
			return nil, fault.Invalid(part, "%v", err)
		}
		alternatives = append(alternatives, parsed)
	}
	return alternatives, nil
}

// checkConstant reads the value as an event's would be read, so that no request is refused for it later.
func (s shape) checkConstant(part string, field Field, value Literal) error {
	if err := checkField(part, field); err != nil {
		return err
	}
	part += "." + string(field)
	switch {
	case value == "":
		return fault.Invalid(part, "is empty")
	case field == MessageID, field == EventID, field == Reservation, field == Time:
		return fault.Invalid(part, "cannot be the same for every event; give its path under fields")
	case field == Coding && decoderOf(string(value), "") == nil:
		return fault.Invalid(part, "%.40q is neither a character set, such as ISO-8859-1, nor one of SMPP's numbers for one", value)
	case field == Status && s.statuses[strings.ToLower(string(value))] == "":
		return checkStatus(part, event.Status(value))
	}
	r := reader{shape: &shape{constants: map[Field]Literal{field: value}}, faults: payload.Form(nil)}
	if r.facts("", event.Failed); r.faults.Err() != nil {
		return fault.Invalid(part, "%s", fault.As(r.faults.Err()).Message)
	}
	return nil
}

func (s *shape) compileWhen(part string, when When) (err error) {
	if s.has, err = optionalPath(part+".has", when.Has); err != nil {
		return err
	}
	if s.field, err = optionalPath(part+".field", when.Field); err != nil {
		return err
	}
	switch s.equals = when.Equals; {
	case s.field != nil && (len(s.equals) == 0 || slices.Contains(s.equals, "")):
		return fault.Invalid(part+".equals", "is required with field, and cannot be empty")
	case s.field == nil && s.equals != nil:
		return fault.Invalid(part+".field", "is required with equals")
	case s.field == nil && s.has == nil:
		return fault.Invalid(part, "needs has, or field and equals")
	}
	return nil
}

// checkKeys requires what every event needs.
func (p *Provider) checkKeys(part string, s shape) error {
	part += ".fields."
	if s.fields[MessageID] == nil {
		return fault.Invalid(part+string(MessageID), "is required: a message is billed once under it")
	}
	if !s.states(Status) {
		return fault.Invalid(part+string(Status), "is required, unless a constant gives it")
	}
	for _, field := range Fields {
		for _, t := range s.fields[field] {
			if problem := p.misplaced(s, field, t); problem != "" {
				return fault.Invalid(part+string(field), "%s", problem)
			}
		}
	}
	return nil
}

func (p *Provider) misplaced(s shape, field Field, t template) (problem string) {
	for _, at := range t.paths {
		if at.name == p.auth.Query && (at.inURL || p.mapping.Format == Form) {
			return "is the token's parameter"
		}
		if field == MessageID && at.inURL && !p.coversURL() {
			return "is in the URL, which is not signed, so one request could be billed again under another ID"
		}
	}
	for _, other := range []Field{Status, From, To} {
		if field == MessageID && slices.ContainsFunc(s.fields[other], func(shared template) bool { return shared.written == t.written }) {
			return fmt.Sprintf("is the same as %s, which many messages share", other)
		}
	}
	return ""
}

func (s shape) states(field Field) bool { return s.fields[field] != nil || s.constants[field] != "" }
