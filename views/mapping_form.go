package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Each control has the name that a validation error gives its part of the mapping. A part with no control, or an unchanged one, keeps its value.

// control is one value of the form, and its place in a mapping.
type control struct {
	name  string
	shown []string
	set   func(values []string)
}

// EditMapping applies a posted form to the mapping that it showed.
func EditMapping(m *custom.Mapping, posted url.Values) {
	for _, c := range controlsOf(m) {
		typed := slices.Clone(posted[c.name])
		// A browser takes the line breaks out of what an input shows.
		if slices.EqualFunc(typed, c.shown, func(got, shown string) bool { return got == lineBreaks.Replace(shown) }) {
			continue
		}
		for i := range typed {
			// A prefix may end in a space.
			if !strings.HasSuffix(c.name, ".prefix") {
				typed[i] = strings.TrimSpace(typed[i])
			}
		}
		c.set(append(typed, ""))
	}
	if m.Auth = m.Auth.Used(); posted.Get("mapping.auth.kind") == tokenInHeader {
		m.Auth.Query = ""
	} else if m.Auth.Kind == custom.Token {
		m.Auth.Header, m.Auth.Prefix = "", ""
	}
	if m.Auth.TimestampHeader == "" {
		m.Auth.WindowSeconds = 0
	}
	if m.Format == custom.Form {
		m.Events = ""
	}
}

var lineBreaks = strings.NewReplacer("\n", "", "\r", "")

// shownValues is what the form's controls hold.
func shownValues(m custom.Mapping) url.Values {
	values := url.Values{}
	for _, c := range controlsOf(&m) {
		values[c.name] = c.shown
	}
	return values
}

func word[T ~string](name string, part *T, usual T) control {
	return control{name, []string{string(cmp.Or(*part, usual))}, func(values []string) { *part = T(values[0]) }}
}

const tokenInHeader = "token_in_header"

var usualBills = []event.Status{event.Sent, event.Undelivered, event.Delivered, event.Read, event.Received}

func controlsOf(m *custom.Mapping) []control {
	auth := &m.Auth
	kind, reply, bills := string(auth.Kind), "", []string{}
	if auth.Kind == custom.Token && auth.Header != "" {
		kind = tokenInHeader
	}
	if m.Reply != nil {
		reply = cmp.Or(*m.Reply, emptyReply)
	}
	for _, status := range event.Statuses {
		if slices.Contains(m.Bills, status) || (m.Bills == nil && slices.Contains(usualBills, status)) {
			bills = append(bills, string(status))
		}
	}
	controls := []control{
		{"mapping.auth.kind", []string{kind}, func(v []string) { auth.Kind = custom.AuthKind(strings.TrimSuffix(v[0], "_in_header")) }},
		word("mapping.auth.query", &auth.Query, ""), word("mapping.auth.header", &auth.Header, ""), word("mapping.auth.prefix", &auth.Prefix, ""),
		word("mapping.auth.hash", &auth.Hash, custom.SHA256), word("mapping.auth.encoding", &auth.Encoding, custom.Hex),
		word("mapping.auth.signed", &auth.Signed, "{body}"), word("mapping.auth.timestamp_header", &auth.TimestampHeader, ""),
		word("mapping.format", &m.Format, custom.JSON), word("mapping.events", &m.Events, ""), word("mapping.numbers", &m.Numbers, ""),
		word("mapping.title", &m.Title, ""),
		{"mapping.reply", []string{reply}, func(v []string) {
			if m.Reply = nil; v[0] != "" {
				m.Reply = new(strings.TrimPrefix(v[0], emptyReply))
			}
		}},
		{"mapping.bills", bills, func(v []string) {
			m.Bills = []event.Status{}
			for _, status := range v[:len(v)-1] {
				m.Bills = append(m.Bills, event.Status(status))
			}
		}},
	}
	controls = slices.Concat(controls, fieldControls("mapping", &m.Reading), statusControls(&m.Reading))
	for i := range m.Shapes {
		part, when := shapePart(i), &m.Shapes[i].When
		controls = append(controls, word(part+".when.has", &when.Has, ""), word(part+".when.field", &when.Field, ""),
			control{part + ".when.equals", []string{commaList(when.Equals)}, func(v []string) { when.Equals = fromCommas(v[0], when.Equals) }})
		controls = append(controls, fieldControls(part, &m.Shapes[i].Reading)...)
	}
	return controls
}

// emptyReply stands in the form for a body of no bytes, as an empty control means our own reply.
const emptyReply = "(empty)"

func shapePart(i int) string { return fmt.Sprintf("mapping.shapes[%d]", i) }

func fieldPart(part string, field custom.Field) string { return part + ".fields." + string(field) }

// A field's choice is its list of paths as JSON, or this mark and a constant.
const constantMark = "="

func pathChoice(paths ...custom.Literal) string {
	// It holds only text.
	written, _ := json.Marshal(paths)
	return string(written)
}

// pathsOf is empty for any other choice.
func pathsOf(choice string) (paths custom.List) {
	_ = json.Unmarshal([]byte(choice), &paths)
	return paths
}

const joinedSuffix = ".joined"

var joinedPair = regexp.MustCompile(`^\{([^{}]+)\}:\{([^{}]+)\}$`)

func fieldControls(part string, reading *custom.Reading) (controls []control) {
	for _, field := range custom.Fields {
		paths, shown := reading.Fields[field], []string{""}
		if constant := reading.Constants[field]; len(paths) > 0 {
			shown[0] = pathChoice(paths...)
		} else if constant != "" {
			shown[0] = constantMark + string(constant)
		}
		name := fieldPart(part, field)
		if field != custom.MessageID {
			controls = append(controls, control{name, shown, func(v []string) { chooseField(reading, field, v[0]) }})
			continue
		}
		// The two controls of a message's ID make one template.
		first, second := shown[0], ""
		if pair := joinedPair.FindStringSubmatch(commaList(paths)); pair != nil {
			first, second = pathChoice(custom.Literal(pair[1])), pair[2]
		}
		setting := func(half *string) func([]string) {
			return func(v []string) {
				*half = v[0]
				chooseField(reading, field, first)
				for i, chosen := range reading.Fields[field] {
					if !strings.Contains(string(chosen), "{") {
						chosen = "{" + chosen + "}"
					}
					if second != "" {
						reading.Fields[field][i] = chosen + ":{" + custom.Literal(second) + "}"
					}
				}
			}
		}
		controls = append(controls, control{name, []string{first}, setting(&first)}, control{name + joinedSuffix, []string{second}, setting(&second)})
	}
	return controls
}

func chooseField(reading *custom.Reading, field custom.Field, chosen string) {
	constant, isConstant := strings.CutPrefix(chosen, constantMark)
	paths := pathsOf(chosen)
	// A constant that was a path's fallback stays as the fallback for the new path.
	if len(paths) == 0 || reading.Fields[field] == nil {
		delete(reading.Constants, field)
	}
	if delete(reading.Fields, field); len(paths) > 0 {
		put(&reading.Fields, field, paths)
	} else if isConstant {
		put(&reading.Constants, field, custom.Literal(constant))
	}
}

func put[K comparable, V any](into *map[K]V, key K, value V) {
	if *into == nil {
		*into = map[K]V{}
	}
	(*into)[key] = value
}

func statusControls(reading *custom.Reading) (controls []control) {
	for _, status := range event.Statuses {
		words := slices.DeleteFunc(slices.Sorted(maps.Keys(reading.Statuses)), func(w string) bool { return reading.Statuses[w] != status })
		controls = append(controls, control{"means." + string(status), []string{commaList(words)}, func(v []string) {
			maps.DeleteFunc(reading.Statuses, func(_ string, meaning event.Status) bool { return meaning == status })
			for _, typed := range fromCommas(v[0], words) {
				put(&reading.Statuses, typed, status)
			}
		}})
	}
	return controls
}

func commaList[T ~string](items []T) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = string(item)
	}
	return strings.Join(written, ", ")
}

// fromCommas keeps whole an earlier item that holds a comma itself.
func fromCommas[T ~string](written string, earlier []T) (items []T) {
	for _, item := range earlier {
		if before, after, found := strings.Cut(written, string(item)); found && strings.Contains(string(item), ",") {
			items, written = append(items, item), before+","+after
		}
	}
	for item := range strings.SplitSeq(written, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, T(item))
		}
	}
	return items
}
