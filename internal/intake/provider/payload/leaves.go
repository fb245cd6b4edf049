package payload

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/value/text"
)

// Each level is scanned again, so depth multiplies the time. A card in a carousel, the deepest known content, takes nine.
const maxLeafDepth = 12

// IsObject reports whether the field is an object.
func (f Fields) IsObject(name string) bool { return f.get(name).IsObject() }

// IsText reports whether the field is a string.
func (f Fields) IsText(name string) bool { return f.get(name).Type == gjson.String }

// Nests reports whether the field holds further fields, be it as JSON inside a string.
func (f Fields) Nests(name string) bool { return unwrapped(f.get(name)).Type == gjson.JSON }

// Leaves yields each string, number and boolean in the field, with the nearest name above it. It is for content of unknown shape.
func (f Fields) Leaves(name string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) { walk(name, f.get(name), maxLeafDepth, yield) }
}

// LeavesExcept is Leaves for every field that is not skipped.
func (f Fields) LeavesExcept(skipped func(name string) bool) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range slices.Sorted(maps.Keys(f.form)) {
			if !skipped(name) && !walk(name, f.get(name), maxLeafDepth, yield) {
				return
			}
		}
		f.object.ForEach(func(name, value gjson.Result) bool {
			return skipped(name.Str) || walk(name.Str, value, maxLeafDepth, yield)
		})
	}
}

func walk(name string, value gjson.Result, depth int, yield func(string, string) bool) (more bool) {
	value, more = unwrapped(value), true
	if value.Type != gjson.JSON {
		leaf := strings.TrimSpace(value.String())
		return leaf == "" || yield(text.Clip(name, maxLabelBytes), text.Text(leaf))
	}
	if depth > 0 {
		value.ForEach(func(key, member gjson.Result) bool {
			if key.Type == gjson.String {
				name = key.Str
			}
			more = walk(name, member, depth-1, yield)
			return more
		})
	}
	return more
}

// unwrapped opens an object that was sent as a string, as a form's answers are.
func unwrapped(value gjson.Result) gjson.Result {
	if strings.HasPrefix(value.Str, "{") && json.Valid([]byte(value.Str)) {
		return gjson.Parse(value.Str)
	}
	return value
}
