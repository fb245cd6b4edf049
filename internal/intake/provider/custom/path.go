package custom

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/value/text"
)

// No key needs more, and each part is a search of the event.
const maxTemplateParts = 5

// path leads to one value. Every key is escaped for gjson, so none of its queries or modifiers can be written.
type path struct {
	written string
	inURL   bool
	// name is the whole of it as a parameter's name, and keys are its steps in JSON.
	name    string
	keys    []string
	escaped string
}

// A backslash takes the meaning from the next character, as from a dot that is part of a key.
var (
	keyPattern = regexp.MustCompile(`(?s)(\\.|[^.\\])+`)
	escapeMark = regexp.MustCompile(`(?s)\\(.)`)
)

func parsePath(written string) (path, error) {
	if written == "" || strings.TrimSpace(written) != written || text.CheckID("", written) != nil {
		return path{}, fmt.Errorf("%.40q is not a path such as message.id", written)
	}
	rest, inURL := strings.CutPrefix(written, "?")
	steps := keyPattern.FindAllString(rest, -1)
	if strings.Join(steps, ".") != rest || rest == "" {
		return path{}, fmt.Errorf("%.40q has an empty step; write a path such as message.id", written)
	}
	p := path{written: written, inURL: inURL}
	for i, step := range steps {
		if step == "*" || step == "#" {
			return path{}, fmt.Errorf("%.40q has a wildcard, and a path leads to one value; give a list of events as events, or a member's number", written)
		}
		key := escapeMark.ReplaceAllString(step, "$1")
		p.keys, steps[i] = append(p.keys, key), gjson.Escape(key)
	}
	p.name, p.escaped = strings.Join(p.keys, "."), strings.Join(steps, ".")
	return p, nil
}

// step spells a key or a parameter's name for use in a path.
var step = strings.NewReplacer(`\`, `\\`, ".", `\.`, "?", `\?`, "{", `\{`, "}", `\}`, "*", `\*`, "#", `\#`).Replace

var placeholder = regexp.MustCompile(`\{((?:\\.|[^{}\\])*)\}`)

// split cuts a template at its placeholders. There is one more text than there are names.
func split(written string) (texts, names []string, err error) {
	for _, found := range placeholder.FindAllStringSubmatch(written, -1) {
		names = append(names, found[1])
	}
	texts = placeholder.Split(written, -1)
	if strings.ContainsAny(escapeMark.ReplaceAllString(strings.Join(texts, ""), ""), "{}") {
		return nil, nil, fmt.Errorf("%.40q has a brace that is not one of a pair", written)
	}
	return texts, names, nil
}

// template is a path, or several with text around them.
type template struct {
	written string
	paths   []path
	// texts is nil for a bare path.
	texts []string
}

func parseTemplate(written string) (template, error) {
	texts, names, err := split(written)
	switch {
	case err != nil:
		return template{}, err
	case len(names) == 0:
		texts, names = nil, []string{written}
	case len(names) > maxTemplateParts:
		return template{}, fmt.Errorf("has %d paths in one template; the limit is %d", len(names), maxTemplateParts)
	}
	t := template{written: written, texts: texts}
	for i, name := range names {
		if i > 0 && texts[i] == "" {
			return template{}, errors.New("needs a mark such as : between its paths, or two different pairs could read the same")
		}
		p, err := parsePath(name)
		if err != nil {
			return template{}, err
		}
		t.paths = append(t.paths, p)
	}
	return t, nil
}

// scope is what one event's paths can reach.
type scope struct {
	// place leads to the event in its request, and ends with a dot unless it is empty.
	place       string
	event       gjson.Result
	form, query url.Values
}

func (s scope) get(p path) gjson.Result {
	switch {
	case p.inURL:
		return textValue(s.query.Get(p.name))
	case s.form != nil:
		return textValue(s.form.Get(p.name))
	}
	return s.event.Get(p.escaped)
}

// fill is absent if one of the template's paths is, and then returns that path.
func (s scope) fill(t template) (gjson.Result, path) {
	if t.texts == nil {
		return s.get(t.paths[0]), t.paths[0]
	}
	filled := t.texts[0]
	for i, p := range t.paths {
		part := strings.TrimSpace(scalar(s.get(p)))
		if part == "" {
			return gjson.Result{}, p
		}
		filled += part + t.texts[i+1]
	}
	return textValue(filled), t.paths[0]
}

func textValue(written string) gjson.Result { return gjson.Result{Type: gjson.String, Str: written} }

// present is false for null, empty text and an empty list.
func present(value gjson.Result) bool {
	if value.IsArray() {
		return value.Get("0").Exists()
	}
	return value.Type != gjson.Null && (value.Type != gjson.String || value.Str != "")
}

// scalar is a value as text, with a number in its own digits. A list of one is its member; any other list, or an object, is empty.
func scalar(value gjson.Result) string {
	if value.IsArray() && !value.Get("1").Exists() {
		value = value.Get("0")
	}
	switch {
	case value.Type == gjson.JSON, value.Type == gjson.Null:
		return ""
	case value.Type != gjson.String:
		return value.Raw
	// gjson swallows the escape that follows a lone surrogate.
	case strings.Contains(value.Raw, `\u`):
		_ = json.Unmarshal([]byte(value.Raw), &value.Str)
	}
	return value.Str
}
