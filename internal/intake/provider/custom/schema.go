package custom

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// checkSchema checks a document against the type that it will fill. It names the whole path of a wrong part, which encoding/json does not.
func checkSchema(part string, value gjson.Result, wanted reflect.Type) error {
	if wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	if value.Type == gjson.Null && part != "mapping" {
		return nil
	}
	if wanted == reflect.TypeFor[List]() && !value.IsArray() {
		wanted = wanted.Elem()
	}
	if fits, what := isA(value, wanted); !fits {
		return fault.Invalid(part, "must be %s", what)
	}
	if value.Type != gjson.JSON {
		return nil
	}
	seen := map[string]bool{}
	for key, member := range value.ForEach {
		inner := part + "." + text.Clip(key.Str, 40)
		var innerType reflect.Type
		switch wanted.Kind() {
		case reflect.Slice:
			inner, innerType = part+"["+key.String()+"]", wanted.Elem()
		case reflect.Map:
			innerType = wanted.Elem()
		default:
			parts := partsOf(wanted)
			if innerType = parts[key.Str]; innerType == nil {
				return fault.Invalid(inner, "is not a known field; use %s", strings.Join(slices.Sorted(maps.Keys(parts)), ", "))
			}
		}
		if seen[key.String()] {
			return fault.Invalid(inner, "is given twice")
		}
		seen[key.String()] = true
		if err := checkSchema(inner, member, innerType); err != nil {
			return err
		}
	}
	return nil
}

func isA(value gjson.Result, wanted reflect.Type) (fits bool, what string) {
	switch kind := wanted.Kind(); {
	case kind == reflect.Struct, kind == reflect.Map:
		return value.IsObject(), "an object"
	case kind == reflect.Slice:
		return value.IsArray(), "a list"
	case kind == reflect.Bool:
		return value.IsBool(), "true or false"
	case kind == reflect.Int:
		_, err := strconv.Atoi(value.Raw)
		return err == nil, "a whole number"
	case text.Text(value.Str) != value.Str:
		return false, "text with no NUL character"
	case wanted == reflect.TypeFor[Literal]():
		return value.Type != gjson.JSON, "a string or a number"
	default:
		return value.Type == gjson.String, "a string"
	}
}

func partsOf(object reflect.Type) map[string]reflect.Type {
	parts := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(object) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			parts[name] = field.Type
		}
	}
	return parts
}
