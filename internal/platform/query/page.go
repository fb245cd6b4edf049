package query

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// The size of a page.
const (
	DefaultLimit = 50
	MaxLimit     = 500
)

// Cursor is opaque to callers: it holds the sort key of a page's last row.
type Cursor string

// Page asks for one page of a list.
type Page struct {
	Limit  int
	Cursor Cursor
}

// First asks for the first rows of a list.
func First(limit int) Page { return Page{Limit: limit} }

// Page reads "limit" and "cursor".
func (r *Reader) Page() Page {
	page := Page{Limit: DefaultLimit, Cursor: Cursor(r.Text("cursor"))}
	if text := r.Text("limit"); text != "" {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 1 || limit > MaxLimit {
			r.Fail(fault.Invalid("limit", "must be a whole number from 1 to %d", MaxLimit))
			return page
		}
		page.Limit = limit
	}
	return page
}

// Fetch is the LIMIT for the page's query: one row more shows that another page follows.
func (p Page) Fetch() int { return p.Limit + 1 }

// After returns the sort key that the page starts after; it is zero on the first page.
// A key of several parts says with a method Valid whether it has them all.
func After[Key any](page Page) (Key, error) {
	var first Key
	if page.Cursor == "" {
		return first, nil
	}
	var key *Key
	raw, err := base64.RawURLEncoding.DecodeString(string(page.Cursor))
	if err != nil || strings.Contains(string(raw), `\u0000`) || json.Unmarshal(raw, &key) != nil || key == nil || !belongs(*key) {
		return first, fault.Invalid("cursor", "is not a cursor from this list; start again from its first page")
	}
	return *key, nil
}

// belongs rejects another list's key, which would silently give the wrong page.
func belongs(key any) bool {
	checked, checks := key.(interface{ Valid() bool })
	return !checks || checked.Valid()
}

// List is one page of rows. Next is empty on the last page.
type List[Row any] struct {
	Rows []Row
	Next Cursor
}

// NewList makes a page from rows fetched with Page.Fetch.
func NewList[Row, Key any](rows []Row, page Page, key func(Row) Key) (List[Row], error) {
	if len(rows) <= page.Limit {
		return List[Row]{Rows: rows}, nil
	}
	rows = rows[:page.Limit]
	next, err := CursorAt(key(rows[len(rows)-1]))
	return List[Row]{Rows: rows, Next: next}, err
}

// CursorAt points to the rows that follow a key, which need not be any row's.
func CursorAt[Key any](key Key) (Cursor, error) {
	raw, err := json.Marshal(key)
	return Cursor(base64.RawURLEncoding.EncodeToString(raw)), err
}
