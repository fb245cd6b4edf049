package retention

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Days is how long something is kept. Zero, like Forever, removes nothing.
type Days int

// Forever sets no limit.
const Forever Days = -1

// RefusedDays is how long refused requests are kept.
const RefusedDays Days = 7

// A century, well inside what a time.Duration holds.
const maxDays = 36500

// UnmarshalText refuses 0, which some would mean as "never keep" and others as "never remove".
func (d *Days) UnmarshalText(text []byte) error {
	word := strings.TrimSpace(string(text))
	if strings.EqualFold(word, "forever") {
		*d = Forever
		return nil
	}
	count, err := strconv.Atoi(word)
	if err != nil || count < 1 || count > maxDays {
		return errors.New(`give a whole number of days from 1 to 36500, or "forever"`)
	}
	*d = Days(count)
	return nil
}

// cutoff is the instant before which things have expired. With no limit it is before everything.
func (d Days) cutoff(now time.Time) time.Time {
	if d <= 0 {
		return time.Time{}
	}
	return now.Add(-time.Duration(d) * 24 * time.Hour)
}

func shorter(a, b Days) Days {
	if a <= 0 || b <= 0 {
		return max(a, b)
	}
	return min(a, b)
}
