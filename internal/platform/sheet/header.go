package sheet

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hookledger/hookledger/internal/value/text"
)

// Need says how much of a column a file must have.
type Need int

// The needs.
const (
	// Optional may be left out, or left empty.
	Optional Need = iota
	// Present must be in the header, and its cells may be empty.
	Present
	// Required must be in the header and filled in every row.
	Required
	// OneOf marks a set of columns, of which the header and each row need at least one.
	OneOf
)

// Column declares what an import reads. Names match whatever their letter case, spaces and punctuation.
type Column struct {
	Name string
	// Aliases are other names for it. Where a file has both, Name wins.
	Aliases []string
	// Header is the name that a user picked from Peek. It replaces Name and Aliases for matching.
	Header string
	Need   Need
}

func (c Column) label() string {
	if c.Header != "" {
		return text.Clip(c.Header, 60)
	}
	return c.Name
}

var headerRemarks = strings.NewReplacer("(optional)", "", "(required)", "", "(utc)", "")

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, headerRemarks.Replace(strings.ToLower(name)))
}

// table is a grid whose header has been found.
type table struct {
	grid
	headerRow int
	header    []string
	// underMerged marks the columns over which the heading to their left is merged. It is nil where no cell is.
	underMerged []bool
	// places has, for each declared column, every header cell that could be it.
	places [][]int
	found  int
	// styles remembers what a survey of a column showed.
	styles map[survey]style
}

// place is the index of a declared column's cells, or -1.
func (t *table) place(column int) int {
	if len(t.places[column]) == 0 {
		return -1
	}
	return t.places[column][0]
}

// missing names the needed columns that the header lacks.
func (t *table) missing(columns []Column) string {
	var lacking, choices []string
	var chosen bool
	for index, column := range columns {
		absent := t.header == nil || t.place(index) < 0
		switch {
		case column.Need == OneOf:
			choices, chosen = append(choices, column.label()), chosen || !absent
		case absent && (column.Need != Optional || column.Header != ""):
			lacking = append(lacking, column.label())
		}
	}
	if len(choices) > 0 && !chosen {
		lacking = append(lacking, strings.Join(choices, " or "))
	}
	return strings.Join(lacking, ", ")
}

// check refuses a header that would read the wrong cells, or leave out some that were meant.
func (t *table) check(columns []Column) error {
	if t.header == nil {
		return invalid("the file is empty; it needs a header row with %s", t.missing(columns))
	}
	where := rowName(t.sheet, t.headerRow)
	if t.found == 0 {
		return invalid("there is no header row with %s; %s has %s", t.missing(columns), where, listed(t.header))
	}
	ignored := t.ignored()
	for index, column := range columns {
		if places := t.places[index]; len(places) > 1 {
			return invalid("%s: the header has %s twice, as column %d (%.40q) and column %d (%.40q); remove or rename one",
				where, column.label(), places[0]+1, t.header[places[0]], places[1]+1, t.header[places[1]])
		}
		// An optional column under a mistyped name would be dropped without a word.
		near := slices.IndexFunc(ignored, func(name string) bool { return resembles(name, column.label()) })
		if t.place(index) < 0 && near >= 0 {
			return invalid("%s: the header has %.40q but no %s; rename it to %[3]s if that is meant, or else remove it",
				where, ignored[near], column.label())
		}
	}
	if missing := t.missing(columns); missing != "" {
		return invalid("%s: the header lacks %s; it has %s", where, missing, listed(t.header))
	}
	return nil
}

// ignored lists the header's names that no declared column reads.
func (t *table) ignored() []string {
	used := slices.Concat(t.places...)
	var names []string
	for index, name := range t.header {
		if name != "" && !slices.Contains(used, index) {
			names = append(names, text.Clip(name, 60))
		}
	}
	return names
}

// scanBody is scan without the header, the rows above it, and its repeats.
func (t *table) scanBody(visit func(record) error) error {
	return t.scan(func(row record) error {
		if row.number <= t.headerRow || t.repeats(row) {
			return nil
		}
		return visit(row)
	})
}

// repeats reports a row that is the header again, as where files were joined.
func (t *table) repeats(row record) bool {
	for index, name := range t.header {
		if !strings.EqualFold(row.at(index).heading(), name) {
			return false
		}
	}
	return true
}

// resembles reports a name that is one typo from the wanted one, or is it with a remark.
func resembles(name, wanted string) bool {
	name, _, _ = strings.Cut(name, "(")
	a, b := fold(name), fold(wanted)
	if len(b) < 5 {
		// Short names are one letter from too many other words.
		return a == b
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= 1 || (len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0])
}

func listed(names []string) string {
	var quoted []string
	for _, name := range names {
		if len(quoted) == 20 {
			return strings.Join(quoted, ", ") + " and more"
		}
		if name != "" {
			quoted = append(quoted, fmt.Sprintf("%.40q", name))
		}
	}
	return strings.Join(quoted, ", ")
}
