package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// scan keeps visit's errors apart from the workbook's own.
func (w *workbook) scan(name string, visit func(record) error) error {
	var stopped error
	err := w.archive.stream(name, func(input *tokens) error {
		var row record
		var rowBytes int
		for {
			token, err := input.Token()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			switch element := token.(type) {
			case xml.StartElement:
				switch element.Name.Local {
				case "row":
					stated, _ := strconv.ParseInt(attribute(element, "r"), 10, 31)
					row, rowBytes = record{number: max(int(stated), row.number+1), cells: row.cells[:0]}, 0
					if row.number > maxSheetRows {
						return zip.ErrFormat
					}
				case "c":
					size, err := w.addCell(&row, element, input)
					if err != nil {
						return err
					}
					if rowBytes += size; rowBytes > maxRowBytes {
						return fault.TooLarge("row %d is longer than the limit of 1 MiB", row.number)
					}
				}
			case xml.EndElement:
				if element.Name.Local == "row" && filled(row.cells) {
					if stopped = visit(row); stopped != nil {
						return nil
					}
				}
			}
		}
	})
	if stopped != nil {
		return stopped
	}
	return damaged(err)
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
	format := generalFormat
	if style, err := strconv.Atoi(attribute(element, "s")); err == nil && style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	read := cell{text: text}
	switch kind := attribute(element, "t"); {
	case kind == "e":
		read.kind = failed
	case text == "" && formula && kind != "str":
		read = cell{text: "a formula with no saved result", kind: failed}
	case text == "":
	case kind == "s":
		read.text, err = w.strings.at(strings.TrimSpace(text))
	case kind == "d":
		read.kind = dated
	case kind == "b":
		read.text = strings.ToUpper(strconv.FormatBool(text == "1"))
	case kind == "" || kind == "n":
		read = w.numberCell(strings.TrimSpace(text), format, formula)
	}
	if read.kind == typed && format == textFormat {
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

// readText reads to the end of a cell or shared string, joining its runs of text.
// Decoding each into a struct takes twice as long.
func readText(input *tokens) (text string, formula bool, err error) {
	var joined strings.Builder
	var inText, inPhonetics bool
	for depth := input.depth; input.depth >= depth; {
		token, err := input.Token()
		if err != nil {
			return "", false, err
		}
		switch element := token.(type) {
		case xml.StartElement:
			name := element.Name.Local
			inText, inPhonetics, formula = name == "v" || name == "t", inPhonetics || name == "rPh", formula || name == "f"
		case xml.EndElement:
			inText, inPhonetics = false, inPhonetics && element.Name.Local != "rPh"
		case xml.CharData:
			if inText && !inPhonetics {
				joined.Write(element)
			}
		}
		if joined.Len() > maxRowBytes {
			return "", false, fault.TooLarge("the workbook has a cell larger than the limit of 1 MiB")
		}
	}
	if text = joined.String(); strings.Contains(text, "_x") {
		text = escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(code))
		})
	}
	return text, formula, nil
}
