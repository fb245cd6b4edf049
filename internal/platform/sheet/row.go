package sheet

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Row reads cells by their declared names. An empty cell, or one of an absent
// column, gives the zero value. So does a bad one: the row keeps its first
// fault, so that it is read in straight-line code and checked once, with Err.
type Row struct {
	Position Position
	reader   *Reader
	table    *table
	record   record
	err      error
}

// Err is the row's first fault.
func (r *Row) Err() error { return r.err }

// ClearFault clears and returns the row's fault, so that reading goes on. An error in reading the file is not cleared.
func (r *Row) ClearFault() error {
	forgiven := r.err
	if !fault.Is(forgiven, fault.KindInvalid) {
		return nil
	}
	r.err = nil
	return forgiven
}

// Fail notes a fault that the caller found in a column, or in the whole row if column is empty.
func (r *Row) Fail(column, format string, args ...any) {
	if r.err == nil {
		r.err = r.reader.Invalid(r.Position, column, format, args...)
	}
}

// Check notes the error of a domain's own parser as a fault in the column. A nil error is ignored.
func (r *Row) Check(column string, err error) {
	if found := fault.As(err); found != nil {
		r.Fail(column, "%s", found.Message)
	} else if r.err == nil {
		r.err = err
	}
}

func (r *Row) checkShape() {
	if width := len(r.table.header); r.table.separator != 0 && len(r.record.cells) > width && filled(r.record.cells[width:]) {
		r.Fail("", `has %d cells but the header has %d; put quotation marks around a value that holds %q, as in "0%c0079"`,
			len(r.record.cells), width, r.table.separator, r.table.separator)
	}
	if r.record.merged || r.table.underMerged != nil {
		r.checkMerges()
	}
	var choices []string
	var chosen bool
	for _, column := range r.reader.columns {
		switch {
		case column.Need == Required && r.Empty(column.Name):
			r.Fail(column.Name, "is empty; fill it in, or remove the row")
		case column.Need == OneOf:
			choices, chosen = append(choices, column.label()), chosen || !r.Empty(column.Name)
		}
	}
	if len(choices) > 0 && !chosen {
		r.Fail("", "has no %s; fill one in, or remove the row", strings.Join(choices, " or "))
	}
}

func (r *Row) place(column string) int { return r.table.place(r.reader.column(column)) }

func (r *Row) cell(column string) cell { return r.record.at(r.place(column)) }

// Empty reports a cell with nothing in it, so that a missing amount is not taken for zero.
func (r *Row) Empty(column string) bool { return r.cell(column).value() == "" }

// Text reads a cell without the spaces around it.
func (r *Row) Text(column string) string {
	read := r.cell(column)
	written := read.value()
	switch {
	case read.kind == failed:
		r.Fail(column, "holds %s in place of a value; fix it in the spreadsheet and save again", text.Clip(written, 40))
	case strings.ContainsRune(written, 0):
		r.Fail(column, "%.40q has a NUL character in it; remove that, or save the file as CSV UTF-8 or .xlsx", written)
	case !utf8.ValidString(written):
		r.Fail(column, "%.40q is not valid UTF-8 text; save the file as CSV UTF-8 or .xlsx", written)
	default:
		return written
	}
	return ""
}

var (
	scientific = regexp.MustCompile(`^\+?\d([.,]\d+)?[eE]\+\d+$`)
	errorValue = regexp.MustCompile(`^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)$`)
)

// ID reads an ID or a phone number, and refuses one that a spreadsheet has damaged.
func (r *Row) ID(column string) string {
	written, read := r.Text(column), r.cell(column)
	if written == "" {
		return ""
	}
	if read.kind == number && strings.Contains(written, ".") {
		written = keptDigits(decimal.RequireFromString(written)).String()
	}
	unmarked := read.kind == typed && written == trim(read.text)
	if (unmarked && (scientific.MatchString(written) || errorValue.MatchString(written))) ||
		(read.kind == number && len(written) > spreadsheetDigits) || read.kind == dated {
		r.Fail(column, "%.40q is what a spreadsheet has left of the real value; format the column as text and copy the values in again from their source", written)
		return ""
	}
	if strings.ContainsAny(written, "\n\r\v\u0085\u2028\u2029") {
		r.Fail(column, "%.60q has a line break in it; join the lines if they are one value, or give each its own row", written)
	}
	if at := strings.IndexFunc(written, unicode.IsControl); at >= 0 {
		control, _ := utf8.DecodeRuneInString(written[at:])
		r.Fail(column, "%.60q has a tab or other control character (%q) in it; remove that", written, control)
	}
	if err := text.CheckID(column, written); err != nil {
		r.Check(column, err)
		return ""
	}
	return written
}

// Currency reads a code as money.ParseCurrency does, or a symbol that has one meaning.
func (r *Row) Currency(column string, inUse ...money.Currency) money.Currency {
	text := r.Text(column)
	if currency, known := money.CurrencyOfSymbol(text); known || text == "" {
		return currency
	}
	currency, err := money.ParseCurrency(column, text, inUse...)
	r.Check(column, err)
	return currency
}

// style is a set of the ways to spell a number or a date.
type style uint8

const (
	decimalPoint style = 1 << iota
	decimalComma
	dayFirst
	monthFirst
)

type survey struct {
	place int
	dates bool
}

// styles returns the spellings that a column's cells show beyond doubt. It costs
// a pass over the file, so it is only asked once a cell is ambiguous.
func (r *Row) styles(of survey, shown func(text string) style) style {
	seen, known := r.table.styles[of]
	if known {
		return seen
	}
	err := r.table.scan(func(row record) error {
		if read := row.at(of.place); row.number > r.table.headerRow && read.kind != number {
			seen |= shown(read.value())
		}
		return nil
	})
	if r.err == nil {
		r.err = err
	}
	r.table.styles[of] = seen
	return seen
}
