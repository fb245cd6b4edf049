package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Room for a page of IDs many times over.
const maxBodyBytes = 256 << 10

// readBody fills a struct from a JSON object, whatever the Content-Type. An empty body is an
// empty object. It goes member by member so that every fault can name its field.
func readBody[Body any](from io.Reader) (Body, error) {
	var body Body
	raw, err := io.ReadAll(io.LimitReader(from, maxBodyBytes+1))
	switch {
	case err != nil:
		return body, unreadable("the body was cut short")
	case len(raw) > maxBodyBytes:
		return body, fault.TooLarge("the body is over the limit of %d KiB", maxBodyBytes>>10)
	case len(bytes.TrimSpace(raw)) == 0:
		return body, nil
	case !utf8.Valid(raw):
		return body, unreadable("the body is not valid UTF-8")
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(raw, &members); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return body, unreadable(fmt.Sprintf("the body is not JSON: %v, at byte %d", syntax, syntax.Offset))
		}
		return body, unreadable("the body must be a JSON object")
	}
	return body, fill(reflect.ValueOf(&body).Elem(), members)
}

func fill(body reflect.Value, members map[string]json.RawMessage) error {
	fields := fieldsOf(body)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		field, known := fields[name]
		var inner map[string]json.RawMessage
		switch {
		case len(fields) == 0:
			return fault.Invalid(text.Clip(name, 40), "is not a field here; this request takes no body")
		case !known:
			return fault.Invalid(text.Clip(name, 40), "is not a field here; use %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		case holdsNUL(members[name]):
			return fault.Invalid(name, "contains a NUL character")
		case field.Kind() == reflect.Pointer && field.Type().Elem().Kind() == reflect.Struct && json.Unmarshal(members[name], &inner) == nil && inner != nil:
			field.Set(reflect.New(field.Type().Elem()))
			if err := fill(field.Elem(), inner); err != nil {
				return err
			}
		case json.Unmarshal(members[name], field.Addr().Interface()) != nil:
			return fault.Invalid(name, "must be %s", describe(field.Type()))
		}
	}
	return nil
}

func fieldsOf(body reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(body.Type()) {
		if name := field.Tag.Get("json"); name != "" {
			fields[name] = body.FieldByIndex(field.Index)
		}
	}
	return fields
}

// holdsNUL drops escaped backslashes first, so that the six characters \u0000 can still be sent as text.
func holdsNUL(raw json.RawMessage) bool {
	return strings.Contains(strings.ReplaceAll(string(raw), `\\`, ""), `\u0000`)
}

func describe(wanted reflect.Type) string {
	if wanted == reflect.TypeFor[numeral]() {
		return "a string or a number"
	}
	switch wanted.Kind() {
	case reflect.Pointer:
		return describe(wanted.Elem())
	case reflect.Slice:
		return "a list in which each item is " + describe(wanted.Elem())
	case reflect.Struct:
		return "an object"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int32:
		return "a whole number, within range"
	default:
		return "a string"
	}
}

// numeral is a JSON string, or a JSON number digit for digit, so that no float touches an amount.
type numeral string

func (n *numeral) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, (*string)(n))
	}
	return json.Unmarshal(raw, (*json.Number)(n))
}

type reasonBody struct {
	Reason string `json:"reason"`
}
