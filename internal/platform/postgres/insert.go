package postgres

import (
	"database/sql/driver"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq/oid"

	"github.com/hookledger/hookledger/internal/value/money"
)

// Insert writes many rows of a table in one statement, as one binary array for each
// field with a db tag. It is for intake's hot tables, where InsertRows' JSON is slower.
type Insert[Row any] struct {
	into    string
	columns []column
}

type column struct {
	name  string
	index []int
	element
}

// element is how a field travels in an array.
type element struct {
	sentAs oid.Oid
	// cast is for a type whose binary form is not worth writing.
	cast string
	// write appends the value, with its length before it.
	write func(array []byte, field reflect.Value) ([]byte, error)
}

// NewInsert panics on a field of a type that it cannot write, so call it at start-up.
func NewInsert[Row any](table string) Insert[Row] {
	insert := Insert[Row]{into: "INSERT INTO " + table + " (" + Columns[Row]() + ") "}
	for _, field := range columnFields[Row]() {
		insert.columns = append(insert.columns, column{field.Tag.Get("db"), field.Index, elementOf(field.Type)})
	}
	return insert
}

// SQL is the INSERT, with its parameters numbered after the given count of others.
func (in Insert[Row]) SQL(after int) string {
	return in.into + in.Select(after)
}

// Select is the query that gives the rows back.
func (in Insert[Row]) Select(after int) string {
	arrays := make([]string, len(in.columns))
	for i, column := range in.columns {
		arrays[i] = "unnest($" + strconv.Itoa(after+i+1) + "::" + oid.TypeName[column.sentAs] + "[])" + column.cast + " AS " + column.name
	}
	return "SELECT " + strings.Join(arrays, ", ") + " "
}

// Args appends the rows' parameters to args.
func (in Insert[Row]) Args(args []any, rows []*Row) ([]any, error) {
	var array []byte
	for _, column := range in.columns {
		array = array[:0]
		// Dimensions, "may hold NULL", the elements' type, their count and the first index.
		for _, word := range []int{1, 1, int(column.sentAs), len(rows), 1} {
			array = appendInt32(array, word)
		}
		for _, row := range rows {
			var err error
			if array, err = column.write(array, reflect.ValueOf(row).Elem().FieldByIndex(column.index)); err != nil {
				return nil, err
			}
		}
		args = append(args, slices.Clone(array))
	}
	return args, nil
}

// null is the length that stands for NULL.
const null = -1

// epoch is what PostgreSQL counts its microseconds from.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

func elementOf(field reflect.Type) element {
	isValuer := field.Implements(reflect.TypeFor[driver.Valuer]())
	switch kind := field.Kind(); {
	case kind == reflect.Pointer:
		inner := elementOf(field.Elem())
		return element{inner.sentAs, inner.cast, func(array []byte, v reflect.Value) ([]byte, error) {
			if v.IsNil() {
				return appendInt32(array, null), nil
			}
			return inner.write(array, v.Elem())
		}}
	case isCompactID(field):
		return element{oid.T_uuid, "", func(array []byte, v reflect.Value) ([]byte, error) {
			if v.Len() == 0 {
				return appendInt32(array, null), nil
			}
			bits, minted := v.Addr().Interface().(storedID).Bits()
			if !minted {
				return nil, fmt.Errorf("%q is not an ID that Hookledger made", v.String())
			}
			return append(appendInt32(array, len(bits)), bits[:]...), nil
		}}
	case kind == reflect.String:
		return element{oid.T_text, "", func(array []byte, v reflect.Value) ([]byte, error) {
			// The only strings that are Valuers are IDs, of which the empty one is NULL.
			if isValuer && v.Len() == 0 {
				return appendInt32(array, null), nil
			}
			return appendSized(array, v.String()), nil
		}}
	case kind == reflect.Bool:
		return element{oid.T_bool, "", func(array []byte, v reflect.Value) ([]byte, error) {
			if array = appendInt32(array, 1); v.Bool() {
				return append(array, 1), nil
			}
			return append(array, 0), nil
		}}
	case kind == reflect.Int:
		// Sent whole, so that PostgreSQL refuses a number that its column cannot hold.
		return element{oid.T_int8, "", func(array []byte, v reflect.Value) ([]byte, error) { return appendInt64(array, v.Int()), nil }}
	case field == reflect.TypeFor[[]byte]():
		return element{oid.T_bytea, "", func(array []byte, v reflect.Value) ([]byte, error) { return appendSized(array, v.Bytes()), nil }}
	case field == reflect.TypeFor[time.Time]():
		return element{oid.T_timestamptz, "", func(array []byte, v reflect.Value) ([]byte, error) {
			return appendInt64(array, v.Addr().Interface().(*time.Time).Round(time.Microsecond).UnixMicro()-epoch), nil
		}}
	case field == reflect.TypeFor[money.Amount]():
		return element{oid.T_text, "::numeric", func(array []byte, v reflect.Value) ([]byte, error) {
			return appendSized(array, v.Addr().Interface().(*money.Amount).String()), nil
		}}
	case strings.HasPrefix(field.Name(), "JSON["):
		return element{oid.T_json, "", func(array []byte, v reflect.Value) ([]byte, error) {
			if v.IsZero() {
				return appendInt32(array, null), nil
			}
			text, err := v.Addr().Interface().(json.Marshaler).MarshalJSON()
			return appendSized(array, text), err
		}}
	}
	panic("postgres: no array type for " + field.String())
}

func appendInt32(array []byte, n int) []byte { return binary.BigEndian.AppendUint32(array, uint32(n)) }

func appendInt64(array []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(appendInt32(array, 8), uint64(n))
}

func appendSized[T string | []byte](array []byte, value T) []byte {
	return append(appendInt32(array, len(value)), value...)
}
