package postgres

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/money"
)

// Insert writes many rows of a table in one statement, as one array for each
// field with a db tag. It is for intake's hot tables: both sides spend less on arrays than on Rows' JSON.
type Insert[Row any] struct {
	table   string
	columns []column
}

type column struct {
	name, sqlType string
	index         []int
	write         func(array []byte, field reflect.Value) ([]byte, error)
}

// NewInsert panics on a field of a type that it cannot write, so call it at start-up.
func NewInsert[Row any](table string) Insert[Row] {
	insert := Insert[Row]{table: table}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Row]()) {
		if name := field.Tag.Get("db"); name != "" {
			sqlType, write := writerOf(field.Type)
			insert.columns = append(insert.columns, column{name, sqlType, field.Index, write})
		}
	}
	return insert
}

// SQL is the INSERT, with its parameters numbered after the given count of others.
func (in Insert[Row]) SQL(after int) string {
	names, arrays := make([]string, len(in.columns)), make([]string, len(in.columns))
	for i, column := range in.columns {
		names[i], arrays[i] = column.name, fmt.Sprintf("unnest($%d::%s[])", after+i+1, column.sqlType)
	}
	return "INSERT INTO " + in.table + " (" + strings.Join(names, ", ") + ") SELECT " + strings.Join(arrays, ", ")
}

// Width is how many parameters the INSERT takes.
func (in Insert[Row]) Width() int { return len(in.columns) }

// Args appends the rows' parameters to args.
func (in Insert[Row]) Args(args []any, rows []*Row) ([]any, error) {
	var array []byte
	for _, column := range in.columns {
		array = append(array[:0], '{')
		for i, row := range rows {
			if i > 0 {
				array = append(array, ',')
			}
			var err error
			if array, err = column.write(array, reflect.ValueOf(row).Elem().FieldByIndex(column.index)); err != nil {
				return nil, err
			}
		}
		args = append(args, string(append(array, '}')))
	}
	return args, nil
}

const null = "NULL"

func writerOf(field reflect.Type) (sqlType string, write func([]byte, reflect.Value) ([]byte, error)) {
	isValuer := field.Implements(reflect.TypeFor[driver.Valuer]())
	switch kind := field.Kind(); {
	case kind == reflect.Pointer:
		sqlType, write := writerOf(field.Elem())
		return sqlType, func(array []byte, v reflect.Value) ([]byte, error) {
			if v.IsNil() {
				return append(array, null...), nil
			}
			return write(array, v.Elem())
		}
	case kind == reflect.String:
		return "text", func(array []byte, v reflect.Value) ([]byte, error) {
			// The only strings that are Valuers are IDs, of which the empty one is NULL.
			if isValuer && v.Len() == 0 {
				return append(array, null...), nil
			}
			return appendQuoted(array, v.String()), nil
		}
	case kind == reflect.Bool:
		return "boolean", func(array []byte, v reflect.Value) ([]byte, error) { return strconv.AppendBool(array, v.Bool()), nil }
	case kind == reflect.Int:
		return "integer", func(array []byte, v reflect.Value) ([]byte, error) { return strconv.AppendInt(array, v.Int(), 10), nil }
	case field == reflect.TypeFor[[]byte]():
		return "bytea", func(array []byte, v reflect.Value) ([]byte, error) {
			return hex.AppendEncode(append(array, `\\x`...), v.Bytes()), nil
		}
	case field == reflect.TypeFor[time.Time]():
		return "timestamptz", func(array []byte, v reflect.Value) ([]byte, error) {
			return v.Addr().Interface().(*time.Time).AppendFormat(array, time.RFC3339Nano), nil
		}
	case field == reflect.TypeFor[money.Amount]():
		return "numeric", func(array []byte, v reflect.Value) ([]byte, error) {
			return append(array, v.Addr().Interface().(*money.Amount).String()...), nil
		}
	case strings.HasPrefix(field.Name(), "JSON["):
		return "json", func(array []byte, v reflect.Value) ([]byte, error) {
			if v.IsZero() {
				return append(array, null...), nil
			}
			text, err := v.Addr().Interface().(driver.Valuer).Value()
			return appendQuoted(array, text.(string)), err
		}
	}
	panic("postgres: no array type for " + field.String())
}

func appendQuoted(array []byte, text string) []byte {
	array = append(array, '"')
	for _, b := range []byte(text) {
		if b == '"' || b == '\\' {
			array = append(array, '\\')
		}
		array = append(array, b)
	}
	return append(array, '"')
}
