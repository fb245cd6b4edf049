// Package sheet reads the CSV and xlsx files that people import, and writes the
// ones they export. Both directions stream, so memory does not grow with a file.
package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	// MaxBytes is the largest file that is read.
	MaxBytes = 100 << 20
	// A real row is a few hundred bytes. One this long is a quote that never closes, or no table.
	maxRowBytes = 1 << 20
	// A worksheet has no more columns than this.
	maxCells = 16384
	// fileField is the field of every fault about a file's content.
	fileField = "file"
)

// ErrTooLarge refuses a file past MaxBytes.
var ErrTooLarge = fault.TooLarge("the file is larger than the limit of %d MiB; split it and import each part", MaxBytes>>20)

// File is what is read: an *upload.File, or a *bytes.Reader or *strings.Reader.
type File interface {
	io.ReaderAt
	Size() int64
}

type cellKind uint8

const (
	// typed is text as a person or program spelled it, perhaps marked with ' or ="…".
	typed cellKind = iota
	// literal is a workbook cell that is formatted as text, and so needs no mark.
	literal
	// number is a workbook's number, spelled as a plain decimal.
	number
	// dated is a workbook's date, spelled as in RFC 3339.
	dated
	// failed is a workbook's error, such as #N/A, or a formula with no result.
	failed
)

type cell struct {
	text string
	kind cellKind
	// mergedFrom is the earlier row in which the cell's merged cell starts, or zero.
	mergedFrom int32
	// beside marks the columns of a merged cell after its first.
	beside bool
	// sums marks a formula that only adds up the cell's own column.
	sums bool
}

func (c cell) filled() bool { return c.kind == failed || c.value() != "" }

// own reports a value that is not the repeat of a merged cell.
func (c cell) own() bool { return c.mergedFrom == 0 && !c.beside && c.filled() }

// heading is the cell as a column's name: on one line, and only in the first column of a merged cell.
func (c cell) heading() string {
	if c.beside {
		return ""
	}
	return strings.Join(strings.Fields(c.value()), " ")
}

// value is the text without the spaces around it, or the marks that keep it text in a spreadsheet.
func (c cell) value() string {
	text := trim(c.text)
	if c.kind != typed {
		return text
	}
	if len(text) >= len(`=""`) && strings.HasPrefix(text, `="`) && strings.HasSuffix(text, `"`) {
		return trim(strings.ReplaceAll(text[2:len(text)-1], `""`, `"`))
	}
	return trim(strings.TrimPrefix(text, "'"))
}

// trim also drops the invisible marks that come with text pasted from a web page.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\u200b\u200e\u200f\u202a\u202c\u202d\ufeff", r)
	})
}

// record is a row that is not empty, with the number that a spreadsheet shows beside it.
type record struct {
	number int
	cells  []cell
	// merged is set where a merged cell touches the row.
	merged bool
}

func (r record) at(index int) cell {
	if index < 0 || index >= len(r.cells) {
		return cell{}
	}
	return r.cells[index]
}

func filled(cells []cell) bool { return slices.ContainsFunc(cells, cell.own) }

// grid is a worksheet, or a text file as one separator would split it.
type grid struct {
	sheet    string
	date1904 bool
	// separator is zero for a worksheet.
	separator byte
	// scan goes through the records from the top, until visit returns an error.
	// A record's cells are only valid during its visit.
	scan func(visit func(record) error) error
}

// source is a file, opened as far as its grids.
type source struct {
	grids []grid
	// hidden are the worksheets that are searched but never imported.
	hidden []grid
	// strings is nil unless the file is a workbook.
	strings *sharedStrings
}

func (s source) close() {
	if s.strings != nil {
		s.strings.close()
	}
}

func openSource(ctx context.Context, file File) (source, error) {
	if file.Size() > MaxBytes {
		return source{}, ErrTooLarge
	}
	file = cancellable{File: file, stopped: ctx.Err}
	head, err := decode(file).Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return source{}, err
	}
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return openWorkbook(file)
	}
	if err := refuseOtherFormat(file, string(head)); err != nil {
		return source{}, err
	}
	return openText(file, head), nil
}

// cancellable ends every pass over a file once its caller has gone.
type cancellable struct {
	File
	stopped func() error
}

func (c cancellable) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := c.stopped(); err != nil {
		return 0, err
	}
	return c.File.ReadAt(buffer, offset)
}

func invalid(format string, args ...any) error { return fault.Invalid(fileField, format, args...) }

func rowName(sheet string, number int) string {
	if sheet == "" {
		return fmt.Sprintf("row %d", number)
	}
	return fmt.Sprintf("sheet %.40q, row %d", sheet, number)
}
