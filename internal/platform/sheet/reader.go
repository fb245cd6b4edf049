package sheet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/value/text"
)

// Reader reads the rows of one file.
type Reader struct {
	source  source
	columns []Column
	tables  []*table
	// skipped describes the first rows that Each skipped, and skippedCount counts them all.
	skipped      []string
	skippedCount int
}

// Open detects the file's format by its content and finds its header. Reading
// stops when ctx ends. Close the reader after use.
func Open(ctx context.Context, file File, columns []Column) (*Reader, error) {
	from, err := openSource(ctx, file)
	if err != nil {
		return nil, err
	}
	tables, err := findTables(from, columns)
	if err != nil {
		from.close()
		return nil, err
	}
	return &Reader{source: from, columns: columns, tables: tables}, nil
}

// Close releases what the reader holds, but not its file.
func (r *Reader) Close() { r.source.close() }

// Has reports whether the file has a declared column.
func (r *Reader) Has(name string) bool {
	column := r.column(name)
	return slices.ContainsFunc(r.tables, func(t *table) bool { return t.place(column) >= 0 })
}

// Ignored lists the file's columns that nothing reads, for a preview to show.
func (r *Reader) Ignored() []string {
	names := []string{}
	for _, t := range r.tables {
		names = append(names, t.ignored()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// How many rows PassedOver lists, and how much of each.
const maxSkippedRows, maxSkippedBytes = 20, 100

// PassedOver lists the totals and merged headings that the last Each left out, for a preview to show: `row 4: Total, USD, 11`.
func (r *Reader) PassedOver() []string {
	rows := append([]string{}, r.skipped...)
	if more := r.skippedCount - len(rows); more > 0 {
		rows = append(rows, fmt.Sprintf("and %d more", more))
	}
	return rows
}

func (r *Reader) skip(row *Row) {
	if r.skippedCount++; r.skippedCount > maxSkippedRows {
		return
	}
	var values []string
	for _, c := range row.record.cells {
		if c.own() {
			values = append(values, c.heading())
		}
	}
	r.skipped = append(r.skipped, r.Where(row.Position)+": "+text.Clip(strings.Join(values, ", "), maxSkippedBytes))
}

func (r *Reader) column(name string) int {
	for index := range r.columns {
		if r.columns[index].Name == name {
			return index
		}
	}
	panic("sheet: the column " + name + " was not declared")
}

// Each visits every row below the header, but for those that PassedOver then lists. It stops at the
// first fault: the row's own, or else the one that visit returns. A file with no row is a fault.
// The Row is only valid during its visit. Each may be called again.
func (r *Reader) Each(visit func(*Row) error) error {
	return r.EachWithFaults(func(row *Row) error {
		if row.err != nil {
			return row.err
		}
		return visit(row)
	})
}

// EachWithFaults is Each for a visit that also wants the rows that come with a fault, so that it can clear them.
func (r *Reader) EachWithFaults(visit func(*Row) error) error {
	var row Row
	var visited bool
	r.skipped, r.skippedCount = nil, 0
	for index, t := range r.tables {
		sums := totals{table: t, columns: r.columns}
		err := t.scanBody(func(cells record) error {
			row = Row{Position: Position(index<<rowBits | cells.number), reader: r, table: t, record: cells}
			if row.checkShape(); row.banner() || sums.isTotal(&row) {
				r.skip(&row)
				return nil
			}
			visited = true
			if err := visit(&row); row.err == nil {
				return err
			}
			return row.err
		})
		if err != nil {
			return err
		}
	}
	if !visited {
		return invalid("there are no rows below the header in %s", rowName(r.tables[0].sheet, r.tables[0].headerRow))
	}
	return nil
}

// Position is a row's place in its file, and sorts in the file's order. It fits
// a bigint, so that a check made later in SQL can still name the row.
type Position int64

// The bits of a Position below its sheet.
const rowBits = 32

// Where describes a position as the user sees it: `row 7`, or `sheet "Rates", row 7`.
func (r *Reader) Where(position Position) string {
	return rowName(r.tables[position>>rowBits].sheet, int(position&(1<<rowBits-1)))
}

// Invalid is a fault about a row, and about one of its declared columns unless column is empty.
func (r *Reader) Invalid(position Position, column, format string, args ...any) error {
	where := r.Where(position)
	if column != "" {
		index, t := r.column(column), r.tables[position>>rowBits]
		if column = r.columns[index].label(); t.place(index) >= 0 {
			column = t.header[t.place(index)]
		}
		where += fmt.Sprintf(", column %.40q", column)
	}
	return invalid("%s: %s", where, fmt.Sprintf(format, args...))
}
