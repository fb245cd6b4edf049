package ident

import (
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/oklog/ulid/v2"
)

// Compact, embedded in a Kind, has its IDs stored as uuid: the same 128 bits in half the bytes, and in the same order.
// In SQL, stored_id and shown_id convert.
type Compact struct{}

func (Compact) compact() {}

// IsCompact reports whether IDs of this type are stored as uuid.
func (ID[K]) IsCompact() bool {
	var kind K
	_, compact := any(kind).(interface{ compact() })
	return compact
}

// Valid reports whether a record could have the ID.
func (id ID[K]) Valid() bool {
	if id.IsCompact() {
		_, minted := id.Bits()
		return minted
	}
	return id != "" && strings.HasPrefix(string(id), id.Prefix())
}

// Bits is what a minted ID spells. They are zero for any other text.
func (id ID[K]) Bits() (bits [16]byte, minted bool) {
	rest, prefixed := strings.CutPrefix(string(id), id.Prefix())
	raw, err := ulid.ParseStrict(rest)
	if !prefixed || err != nil || rest != strings.ToLower(rest) {
		return bits, false
	}
	return raw, true
}

// Twin is the ID of another type that has the same bits.
func Twin[T Typed, K Kind](id ID[K]) T {
	bits, _ := id.Bits()
	return spell[T](bits)
}

// Stored is the ID as its column has it. Text that we cannot have minted becomes the nil UUID, which no row has.
func (id ID[K]) Stored() string {
	if !id.IsCompact() {
		return string(id)
	}
	bits, _ := id.Bits()
	return hex.EncodeToString(bits[:])
}

func (id *ID[K]) read(stored string) {
	*id = ID[K](stored)
	if !id.IsCompact() {
		return
	}
	if bits, err := hex.DecodeString(strings.ReplaceAll(stored, "-", "")); err == nil && len(bits) == len(ulid.ULID{}) {
		*id = spell[ID[K]](ulid.ULID(bits))
	}
}

// Scan reads NULL as the empty ID.
func (id *ID[K]) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	id.read(text.String)
	return err
}

// Value writes the empty ID as NULL.
func (id ID[K]) Value() (driver.Value, error) {
	return sql.NullString{String: id.Stored(), Valid: id != ""}.Value()
}

// MarshalJSON writes the empty ID as null.
func (id ID[K]) MarshalJSON() ([]byte, error) {
	if id == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(id))
}

// UnmarshalText also reads the ID from a row that PostgreSQL turned into JSON.
func (id *ID[K]) UnmarshalText(text []byte) error {
	id.read(string(text))
	return nil
}
