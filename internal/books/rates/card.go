// Package rates holds the rate cards: what a segment costs on each corridor.
package rates

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Corridor is what a rate prices.
type Corridor struct {
	Direction event.Direction `db:"direction"`
	Channel   event.Channel   `db:"channel"`
	// Prefix is digits. Empty matches every address, short codes and names too.
	Prefix string `db:"prefix"`
}

// Rate is the price of one segment.
type Rate struct {
	ID int64 `db:"id"`
	Corridor
	// Account is empty on the default card. It is stored as '', so pass it to SQL as a string.
	Account ident.Account `db:"account"`
	// Category is empty where the rate fits any.
	Category string         `db:"category"`
	Currency money.Currency `db:"currency"`
	// Starts is nil where the rate has always applied.
	Starts *time.Time   `db:"starts"`
	Price  money.Amount `db:"price"`
}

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

// Card is some rates, by prefix.
type Card map[string][]Rate

// LoadCard reads just the rates that could price those accounts' messages with those outside addresses.
func LoadCard(ctx context.Context, q postgres.Querier, accounts []ident.Account, outside []address.Address) (Card, error) {
	prefixes := map[string]bool{}
	for _, number := range outside {
		for _, prefix := range prefixesOf(number) {
			prefixes[prefix] = true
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

func prefixesOf(number address.Address) []string {
	digits := number.Digits()
	prefixes := make([]string, len(digits)+1)
	for length := range prefixes {
		prefixes[length] = digits[:length]
	}
	return prefixes
}

// Find returns the rate for a usage. Without one, the reason says whether the
// corridor is priced only in other currencies, or not at all.
func (c Card) Find(usage Usage) (Rate, event.Reason) {
	var fitting []Rate
	missing := event.NoRate
	for _, prefix := range prefixesOf(usage.Outside) {
		for _, rate := range c[prefix] {
			switch {
			case !rate.covers(usage):
			case rate.Currency == usage.Currency:
				fitting = append(fitting, rate)
			default:
				missing = event.CurrencyMismatch
			}
		}
	}
	if len(fitting) == 0 {
		return Rate{}, missing
	}
	return slices.MaxFunc(fitting, precedence), ""
}

func (r Rate) covers(usage Usage) bool {
	return r.Direction == usage.Direction && r.Channel == usage.Channel &&
		(r.Account == "" || r.Account == usage.Account) &&
		(r.Category == "" || r.Category == usage.Category) &&
		!r.start().After(usage.At)
}

func (r Rate) start() time.Time {
	if r.Starts == nil {
		return time.Time{}
	}
	return *r.Starts
}

// precedence ranks rates that all fit: the account's own card, then the longest
// prefix, then a named category, then the latest start.
func precedence(a, b Rate) int {
	return cmp.Or(
		cmp.Compare(len(a.Account), len(b.Account)),
		cmp.Compare(len(a.Prefix), len(b.Prefix)),
		cmp.Compare(len(a.Category), len(b.Category)),
		a.start().Compare(b.start()),
	)
}
