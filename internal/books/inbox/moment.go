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

// Valid tells a cursor of this order from another's.
func (m Moment) Valid() bool { return m.ID != "" }

// Compare is as the database sorts.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(m.At.Compare(other.At), cmp.Compare(m.ID, other.ID))
}

// Moment is the message's.
func (m Message) Moment() Moment { return Moment{m.OccurredAt.UTC(), m.ID.String()} }
