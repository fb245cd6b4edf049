// Package payload reads the fields of a webhook's body into our types, so that
// every provider applies the same rules and names a bad field the same way.
//
// A read never fails. It gives the zero value and remembers the first fault,
// which Item reports in the end. JSON null counts as absent.
package payload

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Fields is one JSON object, or one form.
type Fields struct {
	object gjson.Result
	form   url.Values
	// alone is set where object is one value, which every name reads.
	alone bool
	// path leads to this object, and ends with a dot below the root.
	path string
	// first is shared with the objects inside this one.
	first *error
}

// JSON reads a body that must be one object. Members are found in place when
// asked for, so a large or oddly shaped one that nobody reads costs no memory.
func JSON(body []byte) Fields {
	fields := Fields{first: new(error)}
	// Unlike gjson's own check, this one bounds the depth of nesting.
	if !json.Valid(body) {
		fields.Refuse("body", "is not valid JSON")
	} else if root := gjson.ParseBytes(body); root.IsObject() {
		fields.object = root
	} else {
		fields.Refuse("body", "must be a JSON object")
	}
	return fields
}

// List yields each object of a body that is an array of them. Each keeps its own faults.
func List(body []byte) iter.Seq[Fields] {
	if !json.Valid(body) {
		return slices.Values([]Fields{JSON(body)})
	}
	return Fields{first: new(error)}.members("body", gjson.ParseBytes(body), true)
}

// Form reads decoded form or query parameters.
func Form(values url.Values) Fields { return Fields{form: values, first: new(error)} }

// Value wraps a value that the caller found itself. Any name reads it, and is used only in a fault's message.
func (f Fields) Value(value gjson.Result) Fields {
	return Fields{object: value, alone: true, first: f.first}
}

// Apart returns the same fields with no fault, and keeps later ones from its neighbours.
func (f Fields) Apart() Fields {
	f.first = new(error)
	return f
}

// Err is the first fault, or nil.
func (f Fields) Err() error { return *f.first }

// Fail records err, unless it is nil or there is a fault already.
func (f Fields) Fail(err error) {
	if *f.first == nil {
		*f.first = err
	}
}

// Refuse records a fault in the named field.
func (f Fields) Refuse(name, format string, args ...any) {
	f.Fail(fault.Invalid(f.path+name, format, args...))
}

// Has reports whether the field is there and is neither null nor empty text.
func (f Fields) Has(name string) bool {
	value := f.get(name)
	return value.Type != gjson.Null && (value.Type != gjson.String || value.Str != "")
}

// Require records a fault for the first of the named fields that is absent or blank.
func (f Fields) Require(names ...string) {
	for _, name := range names {
		if value := f.get(name); value.Type == gjson.Null || (value.Type == gjson.String && strings.TrimSpace(value.Str) == "") {
			f.Refuse(name, "is required")
		}
	}
}

// Object returns an inner object, which has no fields if it is absent.
func (f Fields) Object(name string) Fields { return f.inner(name, f.get(name)) }

// Objects yields each member of an array. One that is not an object is a fault.
func (f Fields) Objects(name string) iter.Seq[Fields] { return f.members(name, f.get(name), false) }

// ObjectsApart is Objects for independent members: each keeps its own faults.
func (f Fields) ObjectsApart(name string) iter.Seq[Fields] { return f.members(name, f.get(name), true) }

// First returns the first of Objects, which has no fields if there is none.
func (f Fields) First(name string) Fields {
	for member := range f.Objects(name) {
		return member
	}
	return f.inner(name+"[0]", gjson.Result{})
}

func (f Fields) members(name string, array gjson.Result, apart bool) iter.Seq[Fields] {
	return func(yield func(Fields) bool) {
		if !array.IsArray() {
			if array.Type != gjson.Null {
				f.Refuse(name, "must be an array")
			}
			return
		}
		index := -1
		array.ForEach(func(_, member gjson.Result) bool {
			index++
			parent := f
			if apart {
				parent = f.Apart()
			}
			return yield(parent.inner(name+"["+strconv.Itoa(index)+"]", member))
		})
	}
}

func (f Fields) inner(name string, value gjson.Result) Fields {
	inner := Fields{path: f.path + name + ".", first: f.first}
	if value.IsObject() {
		inner.object = value
	} else if value.Type != gjson.Null {
		f.Refuse(name, "must be an object")
	}
	return inner
}

func (f Fields) get(name string) gjson.Result {
	if f.alone {
		return f.object
	}
	if f.form.Has(name) {
		return gjson.Result{Type: gjson.String, Str: f.form.Get(name)}
	}
	return f.object.Get(gjson.Escape(name))
}

// str returns a string field exactly as it was sent.
func (f Fields) str(name string) string {
	value := f.get(name)
	if value.Type != gjson.String && value.Type != gjson.Null {
		f.Refuse(name, "must be a string")
		return ""
	}
	// gjson swallows the escape that follows a lone surrogate.
	if strings.Contains(value.Raw, `\u`) {
		var text string
		f.Fail(json.Unmarshal([]byte(value.Raw), &text))
		return text
	}
	// A copy, so that a short ID does not keep a whole body in memory.
	return strings.Clone(value.Str)
}

// scalar returns a string, or a number in the JSON's own digits.
func (f Fields) scalar(name string) string {
	switch value := f.get(name); value.Type {
	case gjson.Number:
		return strings.Clone(value.Raw)
	case gjson.String, gjson.Null:
		return strings.TrimSpace(f.str(name))
	default:
		f.Refuse(name, "must be a number or a string")
		return ""
	}
}

// Item is the result of reading: the facts, or else the first fault.
func (f Fields) Item(id string, facts *event.Facts) event.Item {
	if err := f.Err(); err != nil {
		return event.Item{ID: id, Malformed: err}
	}
	return event.Item{ID: id, Facts: facts}
}

// Drop is the result for an event outside the contract, unless what showed that could not be read.
func (f Fields) Drop(id, format string, args ...any) event.Item {
	if err := f.Err(); err != nil {
		return event.Item{ID: id, Malformed: err}
	}
	return event.Item{ID: id, Dropped: text.Text(fmt.Sprintf(format, args...))}
}
