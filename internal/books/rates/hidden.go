package rates

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// MaxHidings is how many a Hidden lists.
	MaxHidings = 20
	// MaxHiddenCount ends the search, since many accounts' catch-alls can each hide a whole card.
	MaxHiddenCount = 10_000
)

// Hidden lists the more specific, more expensive rates that new prices would override, the largest difference first.
type Hidden struct {
	Hidings []Hiding
	Count   int
}

// Hiding is a rate that overrides a more specific, more expensive one.
type Hiding struct {
	By, Dearer Rate
	factor     float64
}

var errEnoughHidden = errors.New("enough hidden rates")

// findHidden reads the cards as some planned rates would leave them, in the order of their prefixes, and
// holds only the prefixes that lead to the present one. within narrows it to those around one prefix.
// The query for the planned rates has its parameters from $3 on.
func findHidden(ctx context.Context, q postgres.Querier, now time.Time, gone edits, within, planned string, args ...any) (Hidden, error) {
	search := hiddenSearch{now: now}
	err := query.Each(ctx, q, search.add, `
		WITH planned (`+storedColumns+`) AS NOT MATERIALIZED (`+planned+`)
		SELECT id, `+storedColumns+` FROM (
			SELECT -row_number() OVER () AS id, `+storedColumns+` FROM planned
			UNION ALL
			SELECT id, `+storedColumns+` FROM rates r
			WHERE id <> ALL ($1) AND (starts_with(prefix, $2) OR starts_with($2, prefix))
				AND (account = '' OR account IN (SELECT account FROM planned))
				AND (direction, currency, `+folded("channel")+`) IN (SELECT direction, currency, `+folded("channel")+` FROM planned)) cards
		ORDER BY direction COLLATE "C", currency COLLATE "C", `+folded("channel")+` COLLATE "C", prefix COLLATE "C", id DESC`,
		append([]any{gone.droppedIDs(), within}, args...)...)
	if err == nil {
		err = search.closeLevel()
	}
	if errors.Is(err, errEnoughHidden) {
		err = nil
	}
	return search.found, err
}

// level is the rates of one prefix.
type level struct {
	first  Rate
	byCard map[ident.Account][]Rate
	// planned are those about to be written, which have negative IDs; the cheapest is first.
	planned []Rate
}

type hiddenSearch struct {
	now time.Time
	// path leads from the shortest prefix to the one being read.
	path  []*level
	found Hidden
}

func (l *level) leadsTo(rate Rate) bool {
	return strings.HasPrefix(rate.Prefix, l.first.Prefix) &&
		rate.Direction == l.first.Direction && rate.Currency == l.first.Currency && sameWord(rate.Channel, l.first.Channel)
}

func (s *hiddenSearch) last() *level { return s.path[len(s.path)-1] }

func (s *hiddenSearch) add(rate Rate) error {
	if len(s.path) == 0 || rate.Prefix != s.last().first.Prefix || !s.last().leadsTo(rate) {
		if err := s.closeLevel(); err != nil {
			return err
		}
		s.path = slices.DeleteFunc(s.path, func(l *level) bool { return !l.leadsTo(rate) })
		s.path = append(s.path, &level{first: rate, byCard: map[ident.Account][]Rate{}})
	}
	l := s.last()
	card := l.byCard[rate.Account]
	if rate.ID < 0 {
		l.planned = append(l.planned, rate)
	}
	// Of the rates that have started only the last counts, and a planned one overwrites a stored one with its start.
	rival := slices.IndexFunc(card, func(other Rate) bool { return other.sameCorridor(rate) && s.from(other).Equal(s.from(rate)) })
	switch {
	case rival < 0:
		l.byCard[rate.Account] = append(card, rate)
	case !rate.start().Before(card[rival].start()):
		card[rival] = rate
	}
	return nil
}

// from is when a rate first matters from now on.
func (s *hiddenSearch) from(rate Rate) time.Time {
	if rate.start().After(s.now) {
		return rate.start()
	}
	return s.now
}

// closeLevel tries every pair of rates on the path that has one in its last level.
func (s *hiddenSearch) closeLevel() error {
	if len(s.path) == 0 {
		return nil
	}
	last := s.last()
	slices.SortStableFunc(last.planned, func(a, b Rate) int { return a.Price.Cmp(b.Price) })
	for _, l := range s.path {
		s.tryLevels(last, l)
		if l != last {
			s.tryLevels(l, last)
		}
	}
	if s.found.Count >= MaxHiddenCount {
		return errEnoughHidden
	}
	return nil
}

// tryLevels looks for rates of one level that the planned ones of another hide.
func (s *hiddenSearch) tryLevels(planned, other *level) {
	for _, dearer := range other.byCard[""] {
		for _, by := range planned.planned {
			if by.Price.Cmp(dearer.Price) >= 0 {
				break
			}
			s.try(by, dearer)
		}
	}
	if _, onlyDefault := other.byCard[""]; onlyDefault && len(other.byCard) == 1 {
		return
	}
	for _, by := range planned.planned {
		for _, dearer := range other.byCard[by.Account] {
			if by.Account != "" && by.Price.Cmp(dearer.Price) < 0 {
				s.try(by, dearer)
			}
		}
	}
}

// try asks the card itself about a message that both rates fit.
func (s *hiddenSearch) try(by, dearer Rate) {
	exactCategory := dearer.Category != "" && !sameWord(by.Category, dearer.Category) && categoryFit(by.Category, dearer.Category) != otherCategory
	exactPlace := comparePlaces(dearer, by) > 0
	overCountry := dearer.Country != "" && by.Country == ""
	if s.found.Count >= MaxHiddenCount || (!exactCategory && !exactPlace && !overCountry) {
		return
	}
	usage := Usage{Account: by.Account, Direction: by.Direction, Channel: by.Channel, Category: by.Category, At: s.from(by)}
	if exactCategory {
		usage.Category = dearer.Category
	}
	if s.from(dearer).After(usage.At) {
		usage.At = s.from(dearer)
	}
	place := by
	if exactPlace {
		place = dearer
	}
	card := Card{}
	for _, l := range s.path {
		if card[l.first.Prefix] = l.byCard[""]; by.Account != "" {
			card[l.first.Prefix] = slices.Concat(l.byCard[""], l.byCard[by.Account])
		}
	}
	ranked := card.ranked(usage, place.Prefix, func() address.Country {
		if place.Country != "" {
			return place.Country
		}
		return countryOfPrefix(place.Prefix)
	})
	if len(ranked) == 0 || ranked[0].ID != by.ID {
		return
	}
	if next := slices.IndexFunc(ranked[1:], func(r Rate) bool { return r.Account == dearer.Account }); next < 0 || ranked[1+next].ID != dearer.ID {
		return
	}
	s.found.Count++
	s.found.Hidings = keepFirst(s.found.Hidings, Hiding{by, dearer, factor(by.Price, dearer.Price)}, MaxHidings,
		func(a, b Hiding) int { return cmp.Compare(b.factor, a.factor) })
}
