package sheet

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Titles, notes and a cover's lines fit in this many rows above a header.
const maxHeaderRows = 50

// errEnough ends a scan that has seen what it needs.
var errEnough = errors.New("enough rows")

// findHeader takes the first row that has every column needed, else the one
// that comes nearest. A grid with no row gives a table with no header.
func findHeader(g grid, columns []Column) (*table, error) {
	best, rows := &table{grid: g}, 0
	err := g.scan(func(row record) error {
		if best.complete(columns) {
			return best.takeLowerTier(row, columns)
		}
		candidate := matchHeader(g, row, columns)
		complete := candidate.complete(columns)
		if complete || best.header == nil || candidate.found > best.found {
			best = candidate
		}
		if rows++; (complete && !row.merged) || (!complete && rows == maxHeaderRows) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return best, err
}

func (t *table) complete(columns []Column) bool { return t.found > 0 && t.missing(columns) == "" }

// takeLowerTier extends a header with merged cells to the next row, or returns errEnough where that row is data.
func (t *table) takeLowerTier(row record, columns []Column) error {
	var reachesDown bool
	for index, column := range columns {
		reachesDown = reachesDown || (column.Need != Optional && row.at(t.place(index)).mergedFrom != 0)
	}
	if !reachesDown && !matchHeader(t.grid, row, columns).complete(columns) {
		return errEnough
	}
	// A column that has no name in the lower row keeps the one above.
	row.cells = append(slices.Clone(row.cells), make([]cell, max(0, len(t.header)-len(row.cells)))...)
	for index, name := range t.header {
		if !row.cells[index].filled() {
			row.cells[index] = cell{text: name, kind: literal}
		}
	}
	if lower := matchHeader(t.grid, row, columns); lower.complete(columns) && lower.found >= t.found {
		*t = *lower
	}
	t.headerRow = row.number
	return nil
}

func matchHeader(g grid, row record, columns []Column) *table {
	t := &table{grid: g, headerRow: row.number, places: make([][]int, len(columns)), styles: map[survey]style{}}
	byName := map[string][]int{}
	for index, c := range row.cells {
		t.header = append(t.header, c.heading())
		if row.merged {
			t.underMerged = append(t.underMerged, c.beside)
		}
		if name := fold(t.header[index]); name != "" {
			byName[name] = append(byName[name], index)
		}
	}
	for index, column := range columns {
		places := byName[fold(cmp.Or(column.Header, column.Name))]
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
		// A sheet with nearly all of the best header was meant too, and must not be skipped for a typo.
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
