package sheet

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Format is a kind of exported file.
type Format int

// The formats.
const (
	// CSV is for programs.
	CSV Format = iota
	// MarkedCSV starts with a byte-order mark, without which Excel garbles all but ASCII.
	MarkedCSV
	XLSX
)

// ContentType is the format's media type.
func (f Format) ContentType() string {
	if f == XLSX {
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	}
	return "text/csv; charset=utf-8"
}

// Extension ends a file name, and includes the point.
func (f Format) Extension() string {
	if f == XLSX {
		return ".xlsx"
	}
	return ".csv"
}

// value is a cell to write. At most one of its fields is set.
type value struct {
	text, number string
	time         time.Time
}

// Field is a column of an export: its name, its type and how a record fills it.
type Field[Record any] struct {
	name string
	// width is in characters. In too narrow a column, a spreadsheet shows a number as ####.
	width int
	value func(Record) value
}

// TextField is a column of text or IDs, which a spreadsheet will not take for a formula, number or date.
func TextField[Record any, Text ~string](name string, get func(Record) Text) Field[Record] {
	return Field[Record]{name, 32, func(r Record) value { return value{text: text.Text(string(get(r)))} }}
}

// AmountField is a column of exact numbers.
func AmountField[Record any](name string, get func(Record) money.Amount) Field[Record] {
	return OptionalAmountField(name, func(r Record) *money.Amount { return new(get(r)) })
}

// OptionalAmountField is AmountField with an empty cell for nil.
func OptionalAmountField[Record any](name string, get func(Record) *money.Amount) Field[Record] {
	return Field[Record]{name, 20, func(r Record) value {
		if amount := get(r); amount != nil {
			return value{number: amount.String()}
		}
		return value{}
	}}
}

// WholeField is a column of counts.
func WholeField[Record any](name string, get func(Record) int) Field[Record] {
	return Field[Record]{name, 12, func(r Record) value { return value{number: strconv.Itoa(get(r))} }}
}

// OptionalWholeField is WholeField with an empty cell for 0, which stands for "not known".
func OptionalWholeField[Record any](name string, get func(Record) int) Field[Record] {
	return Field[Record]{name, 12, func(r Record) value { return value{number: strings.TrimPrefix(strconv.Itoa(get(r)), "0")} }}
}

// TimeField is a column of UTC times, with an empty cell for the zero time.
func TimeField[Record any](name string, get func(Record) time.Time) Field[Record] {
	return Field[Record]{name, 21, func(r Record) value { return value{time: get(r).UTC()} }}
}

type encoder interface {
	row(values []value) error
	finish() error
	// abandon leaves what was written so that nothing takes it for a whole file.
	abandon()
}

// Export writes a header and then every record that produce adds.
//
// If it fails within the first 64 KiB it has written nothing, and the caller can
// still send an error in place of the file. After that, a workbook is left
// without its directory and CSV ends in an open quotation that says so.
func Export[Record any](out io.Writer, format Format, fields []Field[Record], produce func(add func(Record) error) error) error {
	return export(out, format, maxSheetRows, fields, produce)
}

func export[Record any](out io.Writer, format Format, sheetRows int, fields []Field[Record], produce func(add func(Record) error) error) error {
	header, widths := make([]value, len(fields)), make([]int, len(fields))
	for index, field := range fields {
		header[index], widths[index] = value{text: field.name}, max(field.width, len(field.name)+2)
	}
	sink := &trackingWriter{Writer: out}
	buffer := bufio.NewWriterSize(sink, 64<<10)
	var file encoder
	if format == XLSX {
		file = newWorkbookEncoder(buffer, header, widths, sheetRows)
	} else {
		file = newCSVEncoder(buffer, format == MarkedCSV)
	}

	values := make([]value, len(fields))
	err := file.row(header)
	if err == nil {
		err = produce(func(record Record) error {
			for index, field := range fields {
				values[index] = field.value(record)
			}
			return file.row(values)
		})
	}
	if err == nil {
		err = file.finish()
	}
	if err == nil {
		return buffer.Flush()
	}
	if sink.written {
		file.abandon()
		_ = buffer.Flush()
	}
	return err
}

type trackingWriter struct {
	io.Writer
	written bool
}

func (w *trackingWriter) Write(chunk []byte) (int, error) {
	w.written = true
	return w.Writer.Write(chunk)
}
