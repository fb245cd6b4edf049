package postgres

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/lib/pq"
)

// Array passes IDs or words as an array of their column's type.
func Array[T ~string](values []T) pq.StringArray {
	array := make(pq.StringArray, len(values))
	compact := isCompactID(reflect.TypeFor[T]())
	for i, value := range values {
		if array[i] = string(value); compact {
			array[i] = any(value).(storedID).Stored()
		}
	}
	return array
}

// storedID is any ident.ID.
type storedID interface {
	IsCompact() bool
	Bits() ([16]byte, bool)
	Stored() string
}

// JSON is a value in a json column or parameter.
type JSON[T any] struct{ V T }

// Value writes the parameter.
func (j JSON[T]) Value() (driver.Value, error) {
	raw, err := json.Marshal(j.V)
	return string(raw), err
}

// Scan reads the column; NULL is the zero value.
func (j *JSON[T]) Scan(value any) error {
	*j = JSON[T]{}
	switch raw := value.(type) {
	case nil:
		return nil
	case []byte:
		return json.Unmarshal(raw, &j.V)
	default:
		return fmt.Errorf("cannot read %T as JSON", value)
	}
}

// MarshalJSON nests the value in a row passed with Rows.
func (j JSON[T]) MarshalJSON() ([]byte, error) { return json.Marshal(j.V) }

// UnmarshalJSON reads the value from a row that was turned into JSON.
func (j *JSON[T]) UnmarshalJSON(raw []byte) error { return json.Unmarshal(raw, &j.V) }

// Where collects a filter's conditions. Only those in use reach the planner, which can then pick their index.
type Where struct {
	conditions []string
	Args       []any
}

// Arg adds a parameter and returns its placeholder.
func (w *Where) Arg(value any) string {
	w.Args = append(w.Args, value)
	return "$" + strconv.Itoa(len(w.Args))
}

// And adds a condition, in which each ? stands for the next value.
func (w *Where) And(condition string, values ...any) {
	for _, value := range values {
		condition = strings.Replace(condition, "?", w.Arg(value), 1)
	}
	w.conditions = append(w.conditions, "("+condition+")")
}

// AndIf adds the condition only when the filter uses it.
func (w *Where) AndIf(used bool, condition string, values ...any) {
	if used {
		w.And(condition, values...)
	}
}

// SQL is the WHERE clause, with a space on each side.
func (w *Where) SQL() string {
	if len(w.conditions) == 0 {
		return " WHERE true "
	}
	return " WHERE " + strings.Join(w.conditions, " AND ") + " "
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Containing is a LIKE pattern that finds text literally.
func Containing(text string) string { return "%" + likeEscaper.Replace(text) + "%" }
