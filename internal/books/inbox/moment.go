package inbox

import (
	"cmp"
	"time"
)

// Moment is a message's place among others by when they happened. Its ID may be an event's, for one that is held.
type Moment struct {
	At time.Time `json:"at"`
	ID string    `json:"id"`
}

// Valid is false for a cursor of the other order.
func (m Moment) Valid() bool { return m.ID != "" }

// Compare sorts as the database does.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(m.At.Compare(other.At), cmp.Compare(m.ID, other.ID))
}

// Moment returns the message's sort key.
func (m Message) Moment() Moment { return Moment{m.OccurredAt.UTC(), m.ID.String()} }
