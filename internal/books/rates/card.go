package rates

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Usage is a message as a rate card sees it.
type Usage struct {
	Account   ident.Account
	Currency  money.Currency
	Direction event.Direction
	Channel   event.Channel
	Outside   address.Address
	Category  string
	At        time.Time
}

// Card is some rates, by prefix. A country's are under its calling code.
type Card map[string][]Rate

// LoadCard reads just the rates that could price those accounts' messages with those outside addresses.
func LoadCard(ctx context.Context, q postgres.Querier, accounts []ident.Account, outside []address.Address) (Card, error) {
	prefixes := map[string]bool{}
	for _, number := range outside {
		digits := number.Leading()
		for length := range len(digits) + 1 {
			prefixes[digits[:length]] = true
		}
	}
	rates, err := postgres.Select[Rate](ctx, q, `
		SELECT `+rateColumns+` FROM rates
		WHERE prefix = ANY ($2) AND account = ANY (
			SELECT card FROM unnest($1::text[] || ''::text) card WHERE EXISTS (SELECT FROM rates WHERE account = card))`,
		postgres.Array(accounts), postgres.Array(slices.Collect(maps.Keys(prefixes))))
	card := Card{}
	for _, rate := range rates {
		card[rate.Prefix] = append(card[rate.Prefix], rate)
	}
	return card, err
}

// PricedDigits is how many of a number's first digits any rate depends on, short of all.
func PricedDigits(ctx context.Context, q postgres.Querier, number address.Address) (int, error) {
	return postgres.Get[int](ctx, q, `
		SELECT coalesce(max(length(prefix)), 0) FROM rates WHERE prefix = ANY (ARRAY(SELECT left($1, n) FROM generate_series(1, length($1) - 1) n))`, number.Digits())
}

// Find returns the rate for a usage. Without one, the reason says whether the
// corridor is priced only in other currencies, or not at all.
func (c Card) Find(usage Usage) (Rate, event.Reason) {
	missing := event.NoRate
	for _, rate := range c.ranked(usage, usage.Outside.Leading(), usage.Outside.Country) {
		if rate.Currency == usage.Currency {
			return rate, ""
		}
		missing = event.CurrencyMismatch
	}
	return Rate{}, missing
}

// ranked returns the rates in force that fit a usage, in any currency, the best first.
// Finding a number's country is slow, so it is asked for only where a rate depends on it.
func (c Card) ranked(usage Usage, digits string, findCountry func() address.Country) []Rate {
	var fitting []Rate
	var country address.Country
	for length := range len(digits) + 1 {
		for _, rate := range c[digits[:length]] {
			if !rate.covers(usage) {
				continue
			}
			if rate.Country != "" && country == "" {
				country = findCountry()
			}
			if rate.Country == "" || rate.Country == country {
				fitting = append(fitting, rate)
			}
		}
	}
	slices.SortFunc(fitting, func(a, b Rate) int { return usage.precedence(b, a) })
	latest := slices.CompactFunc(fitting, func(a, b Rate) bool { return a.sameCorridor(b) && a.sameSpelling(b) })
	return slices.DeleteFunc(latest, func(r Rate) bool { return r.removedBy(usage.At) })
}

func (r Rate) covers(usage Usage) bool {
	return r.Direction == usage.Direction && (r.Account == "" || r.Account == usage.Account) && !r.start().After(usage.At) &&
		sameWord(r.Channel, usage.Channel) && categoryFit(r.Category, usage.Category) != otherCategory
}

// precedence ranks rates that all fit. It keeps each corridor's rates together, by their start.
func (u Usage) precedence(a, b Rate) int {
	return cmp.Or(
		cmp.Compare(len(a.Account), len(b.Account)),
		comparePlaces(a, b),
		cmp.Compare(categoryFit(a.Category, u.Category), categoryFit(b.Category, u.Category)),
		// Release 1 could store one word in two spellings, with a price each.
		prefer(a.Channel == u.Channel, b.Channel == u.Channel),
		prefer(a.Category == u.Category, b.Category == u.Category),
		strings.Compare(string(a.Channel), string(b.Channel)),
		strings.Compare(a.Category, b.Category),
		strings.Compare(string(a.Currency), string(b.Currency)),
		a.start().Compare(b.start()),
	)
}

// comparePlaces puts a country above its calling code, and below any longer prefix.
func comparePlaces(a, b Rate) int {
	return cmp.Or(cmp.Compare(len(a.Prefix), len(b.Prefix)), prefer(a.Country != "", b.Country != ""))
}

func prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}
