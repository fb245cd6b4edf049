package rates

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/money"
)

// How much a Summary lists. It counts the rest.
const (
	MaxChanges    = 50
	MaxPassedOver = 100
)

// Summary is what an import does.
type Summary struct {
	// Rows counts the file's rows. One may give several rates, as for a region or a column for each category.
	Rows                    int
	New, Changed, Unchanged int
	// Repeated counts prices for a corridor and start that another row has too.
	Repeated int
	// Totals sums the prices that were read, before any markup, to be checked against the spreadsheet's own sum.
	Totals money.Totals
	// Changes has the unusual ones first, then changed rates, then new ones.
	Changes []Change
	// Oddities counts the unusual changes of each kind.
	Oddities        map[Oddity]int
	PassedOver      []PassedOver
	PassedOverCount int
	// Skipped are the totals and headings among the rows.
	Skipped        []string
	Hidden         Hidden
	IgnoredColumns []string
}

// PassedOver is a row that changes nothing, though it may have been meant to.
type PassedOver struct {
	// Row is as the user sees it: `row 7`, or `sheet "Rates", row 7`.
	Row, Reason string
	position    sheet.Position
}

func (s *Summary) passOver(position sheet.Position, reason string) {
	s.PassedOverCount++
	s.PassedOver = keepFirst(s.PassedOver, PassedOver{Reason: reason, position: position}, MaxPassedOver,
		func(a, b PassedOver) int { return cmp.Compare(a.position, b.position) })
}

func (s *Summary) count(position sheet.Position, change Change) {
	switch {
	case change.Timing == Never:
		s.Unchanged++
		return
	case change.Old == nil || change.added:
		s.New++
	default:
		s.Changed++
	}
	change.position = position
	if change.Oddity = change.oddity(); change.Oddity != "" {
		s.Oddities[change.Oddity]++
	}
	s.Changes = keepFirst(s.Changes, change, MaxChanges, unusualFirst)
}

func unusualFirst(a, b Change) int {
	if kind := cmp.Compare(slices.Index(oddities, b.Oddity), slices.Index(oddities, a.Oddity)); kind != 0 {
		return kind
	}
	if a.Oddity == LargeChange {
		return cmp.Or(cmp.Compare(factor(*b.Old, b.Price), factor(*a.Old, a.Price)), cmp.Compare(a.position, b.position))
	}
	return cmp.Or(prefer(a.Old == nil, b.Old == nil), cmp.Compare(a.position, b.position))
}

// keepFirst adds to a sorted list, and cuts it to a limit.
func keepFirst[T any](list []T, item T, limit int, compare func(a, b T) int) []T {
	if len(list) == limit && compare(item, list[limit-1]) >= 0 {
		return list
	}
	index := slices.IndexFunc(list, func(listed T) bool { return compare(item, listed) < 0 })
	if index < 0 {
		index = len(list)
	}
	list = slices.Insert(list, index, item)
	return list[:min(len(list), limit)]
}
