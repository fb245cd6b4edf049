package sheet

import (
	"bufio"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

type csvEncoder struct {
	out    *bufio.Writer
	writer *csv.Writer
	cells  []string
}

func newCSVEncoder(out *bufio.Writer, marked bool) *csvEncoder {
	if marked {
		// A bufio.Writer keeps its first error for the next write.
		_, _ = out.WriteString("\ufeff")
	}
	return &csvEncoder{out: out, writer: csv.NewWriter(out)}
}

func (e *csvEncoder) row(values []value) error {
	e.cells = e.cells[:0]
	for _, v := range values {
		switch {
		case !v.time.IsZero():
			e.cells = append(e.cells, v.time.Format(time.RFC3339Nano))
		case v.number != "":
			e.cells = append(e.cells, v.number)
		case converts(v.text):
			e.cells = append(e.cells, "'"+v.text)
		default:
			e.cells = append(e.cells, v.text)
		}
	}
	return e.writer.Write(e.cells)
}

func (e *csvEncoder) finish() error {
	e.writer.Flush()
	return e.writer.Error()
}

func (e *csvEncoder) abandon() {
	e.writer.Flush()
	_, _ = e.out.WriteString(`"THE EXPORT FAILED HERE AND THIS FILE IS INCOMPLETE`)
}

const (
	months    = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
	monthName = `(` + months + `)[a-z]{0,6}`
)

// What a spreadsheet takes for a number, an amount, a date, a time or a truth value.
var convertible = regexp.MustCompile(`(?i)^(true|false|` +
	`[(\p{Sc} .,]*\d[\d\p{Sc} .,:/%()-]*(e[+-]?\d+|[ap]m?)?|` +
	`\d{1,4}[ ./-]*` + monthName + `[\d ,./-]*|` + monthName + `[ ./-]*\d[\d ,./-]*)$`)

// convertibleWords are the first three letters of every word that convertible can start with.
var convertibleWords = strings.Split(months+"|tru|fal", "|")

// startsWithOtherWord rules out IDs and most other cells, at a fraction of the regular expression's cost.
func startsWithOtherWord(text string) bool {
	first, start := text[0], text[:min(len(text), 3)]
	return ('a' <= first && first <= 'z' || 'A' <= first && first <= 'Z') &&
		!slices.ContainsFunc(convertibleWords, func(word string) bool { return strings.EqualFold(word, start) })
}

// converts reports text that a spreadsheet would run or change on opening a CSV file.
func converts(text string) bool {
	// From twelve digits on, a number is shown as 1.23457E+11 and saved that way.
	const intactDigits = 11
	trimmed := trim(text)
	first, _ := utf8.DecodeRuneInString(trimmed)
	switch {
	case trimmed == "":
		return false
	case text[0] == '\t' || text[0] == '\r' || strings.ContainsRune("=+-@'＝＋－＠", first):
		return true
	case startsWithOtherWord(trimmed):
		return false
	case isDigits(trimmed):
		return len(trimmed) > intactDigits || (first == '0' && len(trimmed) > 1)
	}
	return convertible.MatchString(trimmed) || errorValue.MatchString(trimmed)
}
