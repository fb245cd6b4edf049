// Package ident gives every record a typed ID. Minted IDs start with a prefix
// that shows their type, and sort by the time they were minted.
package ident

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

// Kind tells the types of ID apart. A package declares its own with an empty struct.
type Kind interface{ Prefix() string }

// ID names one record. The empty ID is NULL in SQL and null in JSON.
type ID[K Kind] string

// The IDs that several packages share. People choose Account and Source; the rest are minted.
type (
	Account  = ID[account]
	Source   = ID[source]
	Request  = ID[request]
	Delivery = ID[delivery]
	Event    = ID[event]
	Message  = ID[message]
	Thread   = ID[thread]
	Payment  = ID[payment]
	Entry    = ID[entry]

	Reservation = ID[reservation]
)

type (
	account  struct{}
	source   struct{}
	request  struct{ Compact }
	delivery struct{ Compact }
	event    struct{ Compact }
	message  struct{ Compact }
	thread   struct{ Compact }
	payment  struct{}
	entry    struct{ Compact }

	reservation struct{}
)

func (account) Prefix() string  { return "" }
func (source) Prefix() string   { return "" }
func (request) Prefix() string  { return "req_" }
func (delivery) Prefix() string { return "dlv_" }
func (event) Prefix() string    { return "evt_" }
func (message) Prefix() string  { return "msg_" }
func (thread) Prefix() string   { return "thr_" }
func (payment) Prefix() string  { return "pay_" }
func (entry) Prefix() string    { return "ent_" }

func (reservation) Prefix() string { return "rsv_" }

// Typed is any type of ID.
type Typed interface {
	~string
	Prefix() string
}

var entropy = &ulid.LockedMonotonicReader{MonotonicReader: ulid.Monotonic(rand.Reader, 0)}

// New mints an ID: ident.New[ident.Event]().
func New[T Typed]() T { return At[T](time.Now()) }

// At mints an ID that sorts at the given time.
func At[T Typed](at time.Time) T {
	return spell[T](ulid.MustNew(ulid.Timestamp(at), entropy))
}

// Floor sorts below every ID minted in or after that millisecond, so a range of
// times can be read from an index on IDs.
func Floor[T Typed](at time.Time) T {
	return spell[T](ulid.MustNew(min(uint64(max(at.UnixMilli(), 0)), ulid.MaxTime()), nil))
}

// Bound is an ID of one type that sorts among the others as the text does, which may be an ID of any type.
func Bound[T Typed](written string) (id T) {
	switch {
	case strings.HasPrefix(written, id.Prefix()):
		return T(written)
	case written < id.Prefix():
		return spell[T](ulid.ULID{})
	}
	return spell[T](ulid.ULID(bytes.Repeat([]byte{0xff}, len(ulid.ULID{}))))
}

// Derive gives the same parts the same ID in every process, with no look-up.
func Derive[T Typed](parts ...string) T {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return spell[T](ulid.ULID(sum[:16]))
}

// Minted is the text as an ID if it has the shape of one that we mint, and else empty.
func Minted[T Typed](written string) (id T) {
	rest, prefixed := strings.CutPrefix(strings.ToLower(strings.TrimSpace(written)), id.Prefix())
	if raw, err := ulid.ParseStrict(rest); prefixed && err == nil {
		return spell[T](raw)
	}
	return ""
}

func spell[T Typed](raw ulid.ULID) T {
	var id T
	return T(id.Prefix() + strings.ToLower(raw.String()))
}

// Prefix is what every ID of this type starts with.
func (ID[K]) Prefix() string {
	var kind K
	return kind.Prefix()
}

func (id ID[K]) String() string { return string(id) }
