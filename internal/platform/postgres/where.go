package postgres

import (
	"strconv"
	"strings"
)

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
