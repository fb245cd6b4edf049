package query

// Following asks for the rows that follow a key, which need not be any row's.
func Following[Key any](key Key, limit int) (Page, error) {
	list, err := NewList([]Key{key, key}, First(1), func(key Key) Key { return key })
	return Page{Limit: limit, Cursor: list.Next}, err
}
