package sheet

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// worksheet is one sheet of a workbook.
type worksheet struct {
	book   *workbook
	part   string
	merges []merge
	// counted is how much of the sheet's text the workbook has counted, in any scan so far.
	counted int
}

// scan keeps visit's errors apart from the workbook's own.
func (s *worksheet) scan(visit func(record) error) error {
	var stopped error
	err := s.book.archive.stream(s.part, func(input *tokens) error {
		var row record
		var expanded int
		for merged := (spreader{below: s.merges}); stopped == nil; {
			size, err := s.book.readRow(&row, input)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if filled(row.cells) {
				size += merged.spread(&row, s.book.maxExpanded)
			}
			// A separator for each cell, as in CSV.
			expanded += size + len(row.cells)
			if err := s.count(expanded, row.number); err != nil {
				return err
			}
			if filled(row.cells) {
				stopped = visit(row)
			}
		}
		return nil
	})
	return cmp.Or(stopped, damaged(err))
}

// count bounds the text as it is read. A shared or merged text is stored once, however many cells repeat it.
func (s *worksheet) count(expanded, row int) error {
	s.book.expanded += max(0, expanded-s.counted)
	s.counted = max(s.counted, expanded)
	if s.book.expanded > s.book.maxExpanded {
		return fault.TooLarge("by row %d, the workbook's cells hold more text than the limit of %d MiB, counting a repeated text each time; "+
			"remove the columns that are not needed, or split it", row, s.book.maxExpanded>>20)
	}
	return nil
}

// readRow reads the row after the one given, and returns the size of its text. After the last, it returns io.EOF.
func (w *workbook) readRow(row *record, input *tokens) (size int, err error) {
	*row = record{number: row.number + 1, cells: row.cells[:0]}
	for {
		token, err := input.Token()
		if err != nil {
			return 0, err
		}
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "row":
				stated, _ := strconv.ParseInt(attribute(element, "r"), 10, 31)
				if row.number = max(int(stated), row.number); row.number > maxSheetRows {
					return 0, zip.ErrFormat
				}
			case "c":
				added, err := w.addCell(row, element, input)
				if err != nil {
					return 0, err
				}
				if size += added; size > maxRowBytes {
					return 0, fault.TooLarge("row %d is longer than the limit of 1 MiB", row.number)
				}
			}
		case xml.EndElement:
			if element.Name.Local == "row" {
				return size, nil
			}
		}
	}
}

// addCell reads a cell into its column, and returns its size.
func (w *workbook) addCell(row *record, element xml.StartElement, input *tokens) (int, error) {
	column := len(row.cells) + 1
	if letters := strings.TrimRight(attribute(element, "r"), "0123456789"); letters != "" {
		var err error
		if column, err = excelize.ColumnNameToNumber(letters); err != nil {
			return 0, err
		}
	}
	if column <= len(row.cells) || column > maxCells {
		return 0, zip.ErrFormat
	}
	text, formula, err := readText(input)
	if err != nil {
		return 0, err
	}
	var format format
	if style, err := strconv.Atoi(attribute(element, "s")); err == nil && style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	read := cell{text: text}
	switch kind := attribute(element, "t"); {
	case kind == "e":
		read.kind = failed
	case text == "" && formula.present && kind != "str":
		read = cell{text: "a formula with no saved result", kind: failed}
	case text == "":
	case kind == "s":
		read.text, err = w.strings.at(strings.TrimSpace(text))
	case kind == "d":
		read.kind = dated
	case kind == "b":
		read.text = strings.ToUpper(strconv.FormatBool(text == "1"))
	case kind == "" || kind == "n":
		read = w.numberCell(strings.TrimSpace(text), format, formula.present)
	}
	read.sums = formula.present && sumsColumn(formula.text, column)
	if read.kind == typed && format.text {
		read.kind = literal
	}
	if read.text == "" && column > len(row.cells)+1 {
		// Formatting alone can reach the last column.
		return 0, err
	}
	row.cells = append(append(row.cells, make([]cell, column-1-len(row.cells))...), read)
	return len(read.text), err
}

// XML cannot hold most control characters, so a workbook spells them _x000D_.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// formula has no text where it repeats another cell's.
type formula struct {
	present bool
	text    string
}

// readText reads to the end of a cell or shared string, joining its runs of text.
// Decoding each into a struct takes twice as long.
func readText(input *tokens) (text string, computed formula, err error) {
	var joined strings.Builder
	var inText, inFormula, inPhonetics bool
	for depth := input.depth; input.depth >= depth; {
		token, err := input.Token()
		if err != nil {
			return "", formula{}, err
		}
		switch element := token.(type) {
		case xml.StartElement:
			name := element.Name.Local
			inText, inFormula, inPhonetics = name == "v" || name == "t", name == "f", inPhonetics || name == "rPh"
			computed.present = computed.present || inFormula
		case xml.EndElement:
			inText, inFormula, inPhonetics = false, false, inPhonetics && element.Name.Local != "rPh"
		case xml.CharData:
			if inText && !inPhonetics {
				joined.Write(element)
			} else if inFormula {
				computed.text = string(element)
			}
		}
		if joined.Len() > maxRowBytes {
			return "", formula{}, errCellTooLarge
		}
	}
	if text = joined.String(); strings.Contains(text, "_x") {
		text = escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(code))
		})
	}
	return text, computed, nil
}
