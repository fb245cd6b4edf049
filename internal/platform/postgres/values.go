package postgres

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"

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
