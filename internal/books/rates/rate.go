// Package rates stores the rate cards: the price of a segment on each corridor, with its history.
//
// To price a message, call LoadCard and then Card.Find. Set and Delete change one rate. Import merges a file:
// layout.go recognises its shape, pricelist.go reads its rows, and planner.go and merge.go compare them with the stored rates.
package rates

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Corridor is what a rate prices.
type Corridor struct {
	Direction event.Direction `db:"direction" json:"direction"`
	Channel   event.Channel   `db:"channel" json:"channel"`
	// Prefix is digits. Empty matches every address, short codes and names too. A country's rate has its calling code here.
	Prefix string `db:"prefix" json:"prefix"`
}

// Rate is the price of one segment, from its start until its corridor's next rate starts.
type Rate struct {
	ID int64 `db:"id" json:"id"`
	Corridor
	// Country is empty where the rate names a prefix.
	Country address.Country `db:"country" json:"country"`
	// Account is empty on the default card. It is stored as '', so pass it to SQL as a string.
	Account ident.Account `db:"account" json:"account"`
	// Category is empty where the rate fits any.
	Category string         `db:"category" json:"category"`
	Currency money.Currency `db:"currency" json:"currency"`
	// Starts is nil where the rate holds from the beginning.
	Starts *time.Time `db:"starts" json:"starts"`
	// Removed ends a rate that no other replaced.
	Removed *time.Time   `db:"removed" json:"removed"`
	Price   money.Amount `db:"price" json:"price"`
}

const (
	// corridorColumns are shared by the rates of one history.
	corridorColumns = `account, prefix, country, direction, channel, category, currency`
	storedColumns   = corridorColumns + `, starts, removed, price`
)

var rateColumns = postgres.Columns[Rate]()

// values are a rate's storedColumns.
func (r Rate) values() []any {
	return []any{
		string(r.Account), r.Prefix, string(r.Country), string(r.Direction), string(r.Channel), r.Category, string(r.Currency),
		r.Starts, r.Removed, r.Price,
	}
}

// NamedPrefix is the prefix as a person gives it, which is none for a country's rate.
func (r Rate) NamedPrefix() string {
	if r.Country != "" {
		return ""
	}
	return r.Prefix
}

func (r Rate) start() time.Time {
	if r.Starts == nil {
		return time.Time{}
	}
	return *r.Starts
}

func (r Rate) removedBy(at time.Time) bool { return r.Removed != nil && !r.Removed.After(at) }

// sameCorridor compares words loosely, as a message does.
func (r Rate) sameCorridor(other Rate) bool {
	return r.Prefix == other.Prefix && r.Country == other.Country && r.Account == other.Account && r.Currency == other.Currency &&
		r.Direction == other.Direction && sameWord(r.Channel, other.Channel) && sameWord(r.Category, other.Category)
}

func (r Rate) sameSpelling(other Rate) bool {
	return r.Channel == other.Channel && r.Category == other.Category
}

func (r Rate) cardName() string { return cmp.Or(string(r.Account), "default card") }

func (r Rate) describe() string {
	place := "prefix " + cmp.Or(r.Prefix, wildcard)
	if r.Country != "" {
		place = "country " + string(r.Country)
	}
	text := fmt.Sprintf("%s %s, %s", r.Direction, r.Channel, place)
	if r.Category != "" {
		text += ", category " + r.Category
	}
	if r.Starts != nil {
		text += ", from " + stamp(*r.Starts)
	}
	return fmt.Sprintf("%s: %s %s", text, r.Currency, r.Price)
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
