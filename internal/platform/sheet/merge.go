package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Each costs 16 bytes of memory. This is one for every row of a full sheet.
const maxMerges = 1 << 20

// merge is a merged cell: its rows as a spreadsheet numbers them, and its columns from zero.
type merge struct{ top, bottom, left, right int32 }

var mergeTag = regexp.MustCompile(`^(?:[\w.-]+:)?mergeCell\s[^>]*?\bref\s*=\s*["']\$?([A-Za-z]{1,3})\$?(\d{1,7}):\$?([A-Za-z]{1,3})\$?(\d{1,7})["']`)

// readMerges returns a worksheet's merged cells from the top down. They are listed after its rows,
// and looking only at where tags start gets there many times faster than parsing the rows would.
func readMerges(part io.Reader, most int) ([]merge, error) {
	var merges []merge
	for input := bufio.NewReaderSize(part, 64<<10); ; {
		tag, err := input.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			slices.SortStableFunc(merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
			return merges, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		corners := mergeTag.FindStringSubmatch(string(tag))
		if corners == nil {
			continue
		}
		if len(merges) == most {
			return nil, fault.TooLarge("the workbook has more than the limit of %d merged cells; unmerge them, or split it", maxMerges)
		}
		left, leftErr := excelize.ColumnNameToNumber(corners[1])
		right, rightErr := excelize.ColumnNameToNumber(corners[3])
		if err := errors.Join(leftErr, rightErr); err != nil {
			return nil, err
		}
		top, bottom := atoi(corners[2]), atoi(corners[4])
		merges = append(merges, merge{
			top: int32(min(top, bottom)), bottom: int32(max(top, bottom)), left: int32(min(left, right) - 1), right: int32(max(left, right) - 1),
		})
	}
}

// spreader gives each merged cell's value to the cells that it covers, during one scan.
type spreader struct {
	below []merge
	open  []openMerge
}

type openMerge struct {
	merge
	value cell
}

// spread fills a row in, also over values that a merged cell hides, and returns the size of what it wrote.
// It gives up once that is more than most.
func (s *spreader) spread(row *record, most int) (size int) {
	number := int32(row.number)
	for ; len(s.below) > 0 && s.below[0].top <= number; s.below = s.below[1:] {
		opened := openMerge{merge: s.below[0]}
		if opened.top == number {
			opened.value = row.at(int(opened.left))
		}
		s.open = append(s.open, opened)
	}
	s.open = slices.DeleteFunc(s.open, func(open openMerge) bool { return open.bottom < number })
	for _, open := range s.open {
		row.cells = append(row.cells, make([]cell, max(0, int(open.right)+1-len(row.cells)))...)
		for column := open.left; column <= open.right; column++ {
			covered := open.value
			if covered.beside = column > open.left; open.top < number {
				covered.mergedFrom = open.top
			}
			row.cells[column] = covered
		}
		if size += int(open.right-open.left+1) * (len(open.value.text) + 1); size > most {
			break
		}
	}
	row.merged = len(s.open) > 0
	return size
}

// CountOnce refuses an amount that is merged over several rows, where each row would count it again.
func (r *Row) CountOnce(column string) {
	if r.cell(column).mergedFrom != 0 && r.Amount(column).Sign() != 0 {
		r.Fail(column, "%.40q is merged with row %d, so it could be the amount of each row or of all of them together; "+
			"unmerge the cells, and give each row its own amount", r.Text(column), r.cell(column).mergedFrom)
	}
}

// checkMerges refuses a row in which merging leaves unclear which value is a column's.
func (r *Row) checkMerges() {
	for index, column := range r.reader.columns {
		place := r.table.place(index)
		if place < 0 {
			continue
		}
		for next := place + 1; next < len(r.table.underMerged) && r.table.underMerged[next]; next++ {
			if other := r.record.at(next); other.filled() && !other.beside {
				r.Fail(column.Name, "its heading is merged over several columns, so it could be %.40q or %.40q; unmerge the heading, and name each column",
					r.record.at(place).value(), other.value())
			}
		}
	}
	if names := r.neededUnderOneCell(); names != nil {
		r.Fail(names[0], "%.40q is merged over the columns %s, and could be any of them; unmerge it, and fill in each",
			r.cell(names[0]).value(), strings.Join(names, ", "))
	}
}

// neededUnderOneCell names the columns that need a value each, yet share a merged cell.
func (r *Row) neededUnderOneCell() []string {
	if !r.record.merged {
		return nil
	}
	names := map[int][]string{}
	crowded := -1
	for index, column := range r.reader.columns {
		start := r.table.place(index)
		if (column.Need != Required && column.Need != Present) || !r.record.at(start).filled() {
			continue
		}
		for r.record.at(start).beside {
			start--
		}
		if names[start] = append(names[start], column.Name); len(names[start]) > 1 {
			crowded = start
		}
	}
	return names[crowded]
}

// banner reports a heading or a note: a row that is one merged cell, across columns that need a value each.
func (r *Row) banner() bool {
	if r.neededUnderOneCell() == nil {
		return false
	}
	var values int
	for _, c := range r.record.cells {
		if c.filled() && !c.beside {
			values++
		}
	}
	return values == 1
}
