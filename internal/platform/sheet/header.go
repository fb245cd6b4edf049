package sheet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hookledger/hookledger/internal/value/fault"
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

// Titles, notes and a cover's lines fit in this many rows above a header.
const maxHeaderRows = 50

// errEnough ends a scan that has seen what it needs.
var errEnough = errors.New("enough rows")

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

// findHeader takes the first row that has every column needed, else the one
// that comes nearest. A grid with no row gives a table with no header.
func findHeader(g grid, columns []Column) (*table, error) {
	best, rows := &table{grid: g}, 0
	err := g.scan(func(row record) error {
		candidate := matchHeader(g, row, columns)
		complete := candidate.found > 0 && candidate.missing(columns) == ""
		if complete || best.header == nil || candidate.found > best.found {
			best = candidate
		}
		if rows++; complete || rows == maxHeaderRows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return best, err
}

func matchHeader(g grid, row record, columns []Column) *table {
	t := &table{grid: g, headerRow: row.number, places: make([][]int, len(columns)), styles: map[survey]style{}}
	byName := map[string][]int{}
	for index, c := range row.cells {
		t.header = append(t.header, c.value())
		if name := fold(c.value()); name != "" {
			byName[name] = append(byName[name], index)
		}
	}
	for index, column := range columns {
		places := byName[fold(column.label())]
		if len(places) == 0 && column.Header == "" {
			for _, alias := range column.Aliases {
				places = append(places, byName[fold(alias)]...)
			}
			slices.Sort(places)
			places = slices.Compact(places)
		}
		if t.places[index] = places; len(places) > 0 {
			t.found++
		}
	}
	return t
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

// repeats reports a row that is the header again, as where files were joined.
func (t *table) repeats(row record) bool {
	for index, name := range t.header {
		if !strings.EqualFold(row.at(index).value(), name) {
			return false
		}
	}
	return true
}

// resembles reports a name that is one slip of the keyboard from the wanted one, or is it with a remark.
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

// findTables returns each worksheet that has the header, or a text file under the separator that fits it best.
func findTables(from source, columns []Column) ([]*table, error) {
	var tables []*table
	var failure error
	best := &table{}
	for _, g := range from.grids {
		t, err := findHeader(g, columns)
		// Under the wrong separator, good quotes can look like bad ones.
		if err != nil && (g.separator == 0 || !fault.Is(err, fault.KindInvalid)) {
			return nil, err
		}
		if failure == nil {
			failure = err
		}
		if best.header == nil || t.found > best.found {
			best = t
		}
		// A sheet with nearly all of the best header was meant too, and must not be skipped for a slip.
		if g.separator == 0 && t.found > 0 && (t.missing(columns) == "" || (t.found > 2 && t.found >= best.found-1)) {
			tables = append(tables, t)
		}
	}
	if best.found == 0 && failure != nil {
		return nil, failure
	}
	if len(tables) == 0 {
		tables = []*table{best}
	}
	for _, t := range tables {
		if err := t.check(columns); err != nil {
			return nil, err
		}
	}
	return tables, nil
}
