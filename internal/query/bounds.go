package query

import "github.com/hookledger/hookledger/internal/fault"

// RequireBounds refuses a window that is open at either end, or empty.
func (w Window) RequireBounds() error {
	switch {
	case w.From.IsZero():
		return fault.Invalid("from", "is required")
	case w.To.IsZero():
		return fault.Invalid("to", "is required")
	case !w.To.After(w.From):
		return fault.Invalid("to", "must be after from; the window ends just before it")
	}
	return nil
}
