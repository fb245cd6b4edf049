package postgres

import (
	"reflect"
	"slices"
	"strings"
)

// A query names its columns, so that a later release can add one under a running
// server. These take the names from the db tags of the struct that holds the row.

// Columns lists Row's columns.
func Columns[Row any]() string { return columnList[Row]("") }

// ColumnsOf is Columns, each under a table's name or alias.
func ColumnsOf[Row any](table string) string { return columnList[Row](table + ".") }

// SelectFrom begins a query for Rows. It ends in a space.
func SelectFrom[Row any](table string) string {
	return "SELECT " + Columns[Row]() + " FROM " + table + " "
}

// InsertRows begins a statement that adds the Rows in a parameter, whose JSON names must be those of their columns.
func InsertRows[Row any](table, parameter string) string {
	return "INSERT INTO " + table + " (" + Columns[Row]() + ") " + SelectFrom[Row]("json_populate_recordset(NULL::"+table+", "+parameter+")")
}

func columnList[Row any](prefix string) string {
	var names []string
	for _, field := range columnFields[Row]() {
		names = append(names, prefix+field.Tag.Get("db"))
	}
	return strings.Join(names, ", ")
}

func columnFields[Row any]() []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[Row]()), func(field reflect.StructField) bool {
		return field.Tag.Get("db") == "" || field.Tag.Get("db") == "-"
	})
}
