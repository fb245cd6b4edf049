package money

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Currency is an ISO 4217 code in capitals.
type Currency string

// Only the shape is checked: a list would refuse each new currency until an upgrade.
var currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)

// ParseCurrency reads a code in any letter case.
func ParseCurrency(field, written string) (Currency, error) {
	written = strings.TrimSpace(written)
	if written == "" {
		return "", fault.Invalid(field, "is required")
	}
	if !currencyCode.MatchString(written) {
		return "", fault.Invalid(field, "%q is not a three-letter currency code such as USD", text.Clip(written, 40))
	}
	return Currency(strings.ToUpper(written)), nil
}

// Totals sums amounts without ever mixing currencies.
type Totals map[Currency]Amount

// Add adds an amount to its currency's total.
func (t Totals) Add(currency Currency, amount Amount) { t[currency] = t[currency].Add(amount) }

// MarshalJSON writes no totals as {}.
func (t Totals) MarshalJSON() ([]byte, error) {
	return json.Marshal(maps.Collect(maps.All(t)))
}
