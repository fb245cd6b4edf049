package sheet

import (
	"context"
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Sample is the top of a file, from which a user picks columns.
type Sample struct {
	// Header holds the names to give as Column.Header.
	Header []string `json:"header"`
	// Rows has a cell for each name. Long cells are clipped.
	Rows [][]string `json:"rows"`
}

const (
	sampleRows = 5
	// More than anyone could pick from, and few enough to hold for every row near the top.
	sampleColumns = 200
)

// Peek returns the header and first rows of a file whose columns are not known.
// The header is the first row with the most names, and rows of its shape below it.
func Peek(ctx context.Context, file File) (Sample, error) {
	from, err := openSource(ctx, file)
	if err != nil {
		return Sample{}, err
	}
	defer from.close()
	var best [][]string
	var most int
	failure := invalid("there is no header row that names the file's columns")
	for _, g := range from.grids {
		rows, err := top(g)
		if fault.Is(err, fault.KindInvalid) {
			failure = err
		} else if err != nil {
			return Sample{}, err
		}
		for index, row := range rows {
			// A message's text can split into many "names" under the wrong separator, but not row after row.
			fits := len(rows) == 1 || (index+1 < len(rows) && (g.separator == 0 || len(rows[index+1]) == len(row)))
			if names := countNames(row); fits && names > most {
				best, most = rows[index:], names
			}
		}
	}
	if best == nil {
		return Sample{}, failure
	}
	sample := Sample{Header: named(best[0], best[0]), Rows: [][]string{}}
	for _, row := range best[1:min(len(best), sampleRows+1)] {
		sample.Rows = append(sample.Rows, named(row, best[0]))
	}
	return sample, nil
}

func top(g grid) ([][]string, error) {
	var rows [][]string
	err := g.scan(func(row record) error {
		texts := make([]string, min(len(row.cells), sampleColumns))
		for index := range texts {
			texts[index] = text.Clip(row.cells[index].heading(), text.MaxIDBytes)
		}
		if rows = append(rows, texts); len(rows) == maxHeaderRows+sampleRows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return rows, err
}

func countNames(row []string) int {
	return len(slices.DeleteFunc(slices.Clone(row), func(text string) bool {
		first, _ := utf8.DecodeRuneInString(text)
		return !unicode.IsLetter(first)
	}))
}

// named keeps the cells whose column has a name.
func named(row, header []string) []string {
	row = append(slices.Clone(row), make([]string, len(header))...)
	var kept []string
	for index, name := range header {
		if fold(name) != "" {
			kept = append(kept, row[index])
		}
	}
	return kept
}

// Guess returns the first of the header's names that a column goes by, or "".
func (s Sample) Guess(column Column) string {
	for _, name := range append([]string{column.Name}, column.Aliases...) {
		if place := slices.IndexFunc(s.Header, func(given string) bool { return fold(given) == fold(name) }); place >= 0 {
			return s.Header[place]
		}
	}
	return ""
}
