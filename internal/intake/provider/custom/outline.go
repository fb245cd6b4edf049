package custom

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/text"
)

// More would not help a person choose.
const (
	maxOutlined     = 200
	maxOutlineDepth = 6
	// Only a list's first members have paths of their own.
	maxListed = 2
)

// Place is a path in a sample, with the first value that is there.
type Place struct{ Path, Example string }

// Outline is what a sample holds, for a person to choose from.
type Outline struct {
	// Lists may hold the events, and Places are those within an event.
	Lists, Places []Place
}

// Sample makes a request of what a person pasted, where an address may stand in the body's place. It leaves out the token.
func (m Mapping) Sample(address, body string) provider.Request {
	if address == "" && pastedAddress.MatchString(body) {
		address, body = body, ""
	}
	_, query, marked := strings.Cut(address, "?")
	if !marked && strings.Contains(address, "=") {
		query = address
	}
	if query = m.withoutToken(query); query != "" {
		query = "?" + query
	}
	if m.Format == Form {
		body = m.withoutToken(body)
	}
	return provider.Request{URL: query, Body: []byte(body)}
}

var pastedAddress = regexp.MustCompile(`^(https?://\S*|/\S*)?\?\S*$`)

func (m Mapping) withoutToken(query string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, value := parameter(pair)
		return (name == m.Auth.Query && name != "") || value.HoldsDigest()
	}), "&")
}

// Outline needs only the mapping's format and events, so it serves while the rest is wrong.
func (m Mapping) Outline(sample provider.Request) (outline Outline) {
	partial := &Provider{mapping: m}
	if m.Format != Form && gjson.ValidBytes(sample.Body) {
		var all places
		all.walk("", gjson.ParseBytes(sample.Body), maxOutlineDepth)
		outline.Lists = all.lists
		partial.events, _ = optionalPath("", m.Events)
	}
	scopes, _ := partial.scopes(sample)
	var found places
	for _, in := range scopes {
		found.walk("", in.event, maxOutlineDepth)
	}
	if len(scopes) > 0 {
		found.parameters("", scopes[0].form)
		if m.Format != Form {
			found.parameters("?", scopes[0].query)
		}
	}
	outline.Places = found.values
	return outline
}

type places struct{ values, lists []Place }

func add(to *[]Place, at, example string) {
	if len(*to) < maxOutlined && text.CheckID("", at) == nil && !slices.ContainsFunc(*to, func(known Place) bool { return known.Path == at }) {
		*to = append(*to, Place{at, text.Clip(example, 40)})
	}
}

func (p *places) parameters(mark string, values url.Values) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		add(&p.values, mark+step(name), values.Get(name))
	}
}

func (p *places) walk(at string, value gjson.Result, depth int) {
	switch {
	case value.IsArray() && value.Get("0").IsObject():
		add(&p.lists, at, "")
		fallthrough
	case value.IsArray():
		add(&p.values, at, strings.Join(strings.Fields(value.Raw), ""))
	case !value.IsObject():
		add(&p.values, at, scalar(value))
		return
	}
	for key, member := range value.ForEach {
		if depth == 0 || (value.IsArray() && key.Num >= maxListed) {
			break
		}
		p.walk(strings.TrimPrefix(at+"."+step(key.String()), "."), member, depth-1)
	}
}
