package api

import (
	"encoding/json"
	"time"
)

type listReply[Row any] struct {
	Data []Row    `json:"data"`
	Next optional `json:"next"`
}

// whole is a list that is short by nature, and so has one page.
func whole[Row, Reply any](rows []Row, present func(Row) Reply) listReply[Reply] {
	return listReply[Reply]{Data: each(rows, present)}
}

// each never returns nil, which JSON would spell null.
func each[Row, Reply any](rows []Row, present func(Row) Reply) []Reply {
	replies := make([]Reply, len(rows))
	for i, row := range rows {
		replies[i] = present(row)
	}
	return replies
}

// all is each for values that need no conversion.
func all[Value any](values []Value) []Value { return append([]Value{}, values...) }

// ifAny presents a record that may be absent.
func ifAny[Row, Reply any](row *Row, present func(Row) Reply) *Reply {
	if row == nil {
		return nil
	}
	return new(present(*row))
}

// optional is text that is null where empty.
type optional string

func (o optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}

// instant is a time in UTC, whatever zone the server is in.
type instant time.Time

func (i instant) MarshalText() ([]byte, error) { return time.Time(i).UTC().MarshalText() }

// unlessZero makes the open end of a window null.
func unlessZero(at time.Time) *instant {
	if at.IsZero() {
		return nil
	}
	return new(instant(at))
}

type countReply struct {
	Count int `json:"count"`
}
