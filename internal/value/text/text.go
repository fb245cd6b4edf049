// Package text checks and cleans untrusted text for a PostgreSQL text column, which
// accepts neither NUL nor invalid UTF-8.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	// MaxIDBytes bounds every ID and name, and so every index entry.
	MaxIDBytes = 255
	// MaxNoteBytes bounds a reason or other sentence that a person types.
	MaxNoteBytes = 1000
)

// Text replaces what cannot be stored with U+FFFD.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// Clip is Text cut to at most limit bytes, between characters.
func Clip(s string, limit int) string {
	s = Text(s)
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "")
}

// CheckID refuses an ID that could not be stored and compared exactly.
// Repairing one instead would let two different IDs share a key.
func CheckID(field, id string) error {
	switch {
	case strings.TrimSpace(id) == "":
		return fault.Invalid(field, "is required")
	case len(id) > MaxIDBytes:
		return fault.Invalid(field, "is %d bytes long; the limit is %d", len(id), MaxIDBytes)
	case !utf8.ValidString(id) || strings.ContainsRune(id, utf8.RuneError) || strings.ContainsFunc(id, unicode.IsControl):
		return fault.Invalid(field, "contains a control character or is not valid UTF-8")
	}
	return nil
}

// Note trims a required sentence that a person typed, such as a reason.
func Note(field, note string) (string, error) {
	note = strings.TrimSpace(Text(note))
	switch {
	case note == "":
		return "", fault.Invalid(field, "is required")
	case len(note) > MaxNoteBytes:
		return "", fault.Invalid(field, "is %d bytes long; the limit is %d", len(note), MaxNoteBytes)
	}
	return note, nil
}

// OptionalNote is Note for one that may be left empty.
func OptionalNote(field, written string) (string, error) {
	if strings.TrimSpace(written) == "" {
		return "", nil
	}
	return Note(field, written)
}
