// Package query reads filters and paging from a URL, the same way for the API and
// the console. It also runs the queries: a page at a time, or streamed for an export.
package query

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Reader reads parameters and keeps the first fault, so that a filter is parsed
// in straight-line code and checked once, with Done.
type Reader struct {
	values url.Values
	known  []string
	err    error
}

// NewReader starts reading.
func NewReader(values url.Values) *Reader { return &Reader{values: values} }

// Text returns a parameter, trimmed and fit for SQL, or "".
func (r *Reader) Text(name string) string {
	r.known = append(r.known, name)
	if len(r.values[name]) > 1 {
		r.Fail(fault.Invalid(name, "is given %d times; give it once", len(r.values[name])))
	}
	written := strings.TrimSpace(text.Text(r.values.Get(name)))
	if len(written) > text.MaxNoteBytes {
		r.Fail(fault.Invalid(name, "is %d bytes long; the limit is %d", len(written), text.MaxNoteBytes))
		return ""
	}
	return written
}

// OneOf returns a parameter that must be empty or one of the choices.
func OneOf[T ~string](r *Reader, name string, choices []T) T {
	choice, err := Choose(name, r.Text(name), choices)
	r.Fail(err)
	return choice
}

// Choose checks that text is empty or one of the choices.
func Choose[T ~string](field, written string, choices []T) (T, error) {
	if written == "" || slices.Contains(choices, T(written)) {
		return T(written), nil
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return "", fault.Invalid(field, "%q is not one of %s", text.Clip(written, 40), strings.Join(words, ", "))
}

// Fail notes a fault that the caller found. A nil error is ignored.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Done returns the first fault. A parameter that nothing read is one too:
// ignoring a mistyped filter would show, export or refund the wrong rows.
func (r *Reader) Done() error {
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		if !slices.Contains(r.known, name) {
			r.Fail(fault.Invalid(text.Clip(name, 40), "is not a parameter here; use %s", strings.Join(r.known, ", ")))
		}
	}
	return r.err
}
