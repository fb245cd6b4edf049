package sheet

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

// scan keeps visit's errors apart from the workbook's own.
func (w *workbook) scan(name string, visit func(record) error) error {
	var stopped error
	err := w.stream(name, func(input *tokens) error {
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

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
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
		read.text, err = w.strings.at(text)
	case kind == "b":
		read.text = strings.ToUpper(strconv.FormatBool(text == "1"))
	case kind == "" || kind == "n":
		read = w.numberCell(text, format)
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

// A spreadsheet's number is good for this many digits. The rest are the noise of its binary form.
const spreadsheetDigits = 15

var storedNumber = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?([eE][+-]?\d{1,2})?$`)

func (w *workbook) numberCell(text string, format format) cell {
	if !storedNumber.MatchString(text) {
		return cell{text: text}
	}
	stored := decimal.RequireFromString(text)
	if format == dateFormat {
		return cell{text: serialTime(stored, w.date1904).Format(time.RFC3339Nano), kind: dated}
	}
	if stored.NumDigits() <= spreadsheetDigits {
		return cell{text: stored.String(), kind: number}
	}
	shown := stored.Round(spreadsheetDigits - stored.Exponent() - int32(stored.NumDigits())) //nolint:gosec // At most 80 digits.
	// A program, such as our own export, may have written more digits and meant them.
	if stored.Exponent() >= -money.MaxPlaces && shown.InexactFloat64() != stored.InexactFloat64() {
		shown = stored
	}
	return cell{text: shown.String(), kind: number}
}

// A workbook counts days from one of two dates, and is exact to the millisecond.
var (
	epoch1900       = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	epoch1904       = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	dayMilliseconds = decimal.NewFromInt(24 * 60 * 60 * 1000)
)

// serialTime keeps the milliseconds that excelize.ExcelDateToTime drops.
func serialTime(days decimal.Decimal, date1904 bool) time.Time {
	epoch := epoch1900
	if date1904 {
		epoch = epoch1904
	}
	return time.UnixMilli(epoch.UnixMilli() + days.Mul(dayMilliseconds).Round(0).IntPart()).UTC()
}

// Each costs four bytes of memory. This is five columns of distinct texts on a full sheet.
const maxSharedStrings = 5 << 20

// sharedStrings keeps a workbook's texts, which its cells name by index, on disk.
type sharedStrings struct {
	file *os.File
	ends []uint32
}

func (s *sharedStrings) load(input *tokens) (err error) {
	if s.file, err = os.CreateTemp("", "hookledger-strings-"); err != nil {
		return err
	}
	// A file with no name is gone once it is closed, also after a crash.
	if err := os.Remove(s.file.Name()); err != nil {
		return err
	}
	output := bufio.NewWriter(s.file)
	var end uint32
	for {
		token, err := input.Token()
		if errors.Is(err, io.EOF) {
			return output.Flush()
		}
		if err != nil {
			return err
		}
		if element, starts := token.(xml.StartElement); !starts || element.Name.Local != "si" {
			continue
		}
		if len(s.ends) == maxSharedStrings {
			return fault.TooLarge("the workbook has more than the limit of %d different texts; save its data as CSV", maxSharedStrings)
		}
		text, _, err := readText(input)
		if err != nil {
			return err
		}
		if _, err := output.WriteString(text); err != nil {
			return err
		}
		end += uint32(len(text)) //nolint:gosec // The whole workbook is within maxUnpackedBytes.
		s.ends = append(s.ends, end)
	}
}

func (s *sharedStrings) at(reference string) (string, error) {
	index, err := strconv.Atoi(reference)
	if err != nil || index < 0 || index >= len(s.ends) {
		return "", zip.ErrFormat
	}
	var start uint32
	if index > 0 {
		start = s.ends[index-1]
	}
	text := make([]byte, s.ends[index]-start)
	_, err = s.file.ReadAt(text, int64(start))
	return string(text), err
}

func (s *sharedStrings) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
