package query

import (
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Window is a span of UTC time. From is inclusive and To exclusive; a zero end is open.
type Window struct{ From, To time.Time }

// Window reads "from" and "to".
func (r *Reader) Window() Window {
	window := Window{From: r.Time("from"), To: r.Time("to")}
	if !window.To.IsZero() && window.To.Before(window.From) {
		r.Fail(fault.Invalid("to", "is before from"))
	}
	return window
}

// End is To, or the far future where the window is open.
func (w Window) End() time.Time {
	if w.To.IsZero() {
		return time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	}
	return w.To
}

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

// Narrow keeps a query to the rows whose time column lies in the window.
func (w Window) Narrow(where *postgres.Where, column string) {
	where.AndIf(!w.From.IsZero(), column+" >= ?", w.From)
	where.AndIf(!w.To.IsZero(), column+" < ?", w.To)
}

// Besides RFC 3339: what a browser's date fields send, and what our pages print.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// Time reads a time, in UTC unless it states an offset. It is zero where absent.
func (r *Reader) Time(name string) time.Time {
	written := r.Text(name)
	if written == "" {
		return time.Time{}
	}
	spelled := strings.Replace(strings.TrimSuffix(written, " UTC"), " ", "T", 1)
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, spelled); err == nil && parsed.UTC().Year() > 1 && parsed.UTC().Year() <= 9999 {
			return parsed.UTC()
		}
	}
	r.Fail(fault.Invalid(name, "%q is not a time such as 2026-01-05 or 2026-01-05T10:00:00Z", text.Clip(written, 40)))
	return time.Time{}
}
