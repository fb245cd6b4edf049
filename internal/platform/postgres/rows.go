package postgres

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"reflect"
	"strings"
)

// RowSet is a set of rows in one parameter, for json_to_recordset or json_populate_recordset.
type RowSet[Row any] []Row

// Rows makes a RowSet.
func Rows[Row any](rows []Row) RowSet[Row] { return rows }

// Value writes the rows as JSON, with each compact ID as its column has it.
func (rows RowSet[Row]) Value() (driver.Value, error) {
	ids := compactFields(reflect.TypeFor[Row]())
	set := []byte{'['}
	for i, row := range rows {
		object, err := json.Marshal(row)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			set = append(set, ',')
		}
		set = append(set, object...)
		for _, field := range ids {
			// Of a repeated key, PostgreSQL takes the last.
			if id := reflect.Indirect(reflect.ValueOf(row)).FieldByIndex(field.Index); !id.IsZero() {
				set = append(set[:len(set)-1], `,"`+field.Name+`":"`+id.Interface().(storedID).Stored()+`"}`...)
			}
		}
	}
	return string(append(set, ']')), nil
}

// compactFields returns them under their JSON names.
func compactFields(row reflect.Type) (found []reflect.StructField) {
	if row.Kind() == reflect.Pointer {
		row = row.Elem()
	}
	if row.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(row) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && name != "-" && isCompactID(field.Type) {
			field.Name = cmp.Or(name, field.Name)
			found = append(found, field)
		}
	}
	return found
}

func isCompactID(field reflect.Type) bool {
	id, isID := reflect.Zero(field).Interface().(storedID)
	return isID && field.Kind() == reflect.String && id.IsCompact()
}
