// Package fault has the errors that a caller can act on, such as Invalid("amount", "is required").
// The API and the console each turn them into a status in one place. Any other error is an internal one.
package fault

import (
	"errors"
	"fmt"
)

// Kind says what the caller did wrong.
type Kind int

// The kinds of fault.
const (
	KindInvalid Kind = iota + 1
	KindNotFound
	KindConflict
	KindGone
	KindForbidden
	KindTooLarge
	KindUnfunded
)

// Error carries a sentence that is safe to show to the caller.
type Error struct {
	Kind Kind
	// Field names the form field, query parameter or JSON member at fault, if one is.
	Field   string
	Message string
	// Reason is a code for programs, where they have several causes to tell apart.
	Reason string
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Invalid reports bad input in the named field.
func Invalid(field, format string, args ...any) error {
	return &Error{Kind: KindInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// NotFound reports that the thing asked for does not exist.
func NotFound(format string, args ...any) error { return newError(KindNotFound, format, args) }

// Conflict reports something that exists, is done already, or is blocked.
func Conflict(format string, args ...any) error { return newError(KindConflict, format, args) }

// Gone reports something that retention has removed.
func Gone(format string, args ...any) error { return newError(KindGone, format, args) }

// Forbidden reports an action outside the caller's roles.
func Forbidden(format string, args ...any) error { return newError(KindForbidden, format, args) }

// TooLarge reports input past a stated limit.
func TooLarge(format string, args ...any) error { return newError(KindTooLarge, format, args) }

func newError(kind Kind, format string, args []any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// While wraps an internal error with what was being done. It returns a fault unchanged.
func While(doing string, err error) error {
	if err == nil || As(err) != nil {
		return err
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// As returns the fault in err's chain, or nil.
func As(err error) *Error {
	found, _ := errors.AsType[*Error](err)
	return found
}

// Is reports whether err is a fault of that kind.
func Is(err error, kind Kind) bool {
	found := As(err)
	return found != nil && found.Kind == kind
}
