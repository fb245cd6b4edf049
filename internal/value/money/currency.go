package money

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/bojanz/currency"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Currency is an ISO 4217 code in capitals.
type Currency string

var currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)

// ParseCurrency reads a code in any letter case, and refuses one that ISO 4217 does not list today.
// It takes those inUse all the same: an account keeps its currency for good, listed or not.
func ParseCurrency(field, written string, inUse ...Currency) (Currency, error) {
	code, err := ParseAnyCurrency(field, written)
	if err == nil && !code.Listed() && !slices.Contains(inUse, code) {
		return "", fault.Invalid(field, "there is no currency %q; give a current ISO 4217 code, such as USD or EUR", code)
	}
	return code, err
}

// ParseAnyCurrency checks only a code's shape. It is for what must not be refused by our list, such as a webhook.
func ParseAnyCurrency(field, written string) (Currency, error) {
	written = strings.TrimSpace(written)
	if written == "" {
		return "", fault.Invalid(field, "is required")
	}
	if !currencyCode.MatchString(written) {
		return "", fault.Invalid(field, "%q is not a three-letter currency code such as USD", text.Clip(written, 40))
	}
	return Currency(strings.ToUpper(written)), nil
}

// Listed reports a current ISO 4217 code. The list of golang.org/x/text dates from 2017, and lacks VES, SLE and others.
func (c Currency) Listed() bool { return c != "" && currency.IsValid(string(c)) }

// Places is the number of decimals in the currency's smallest unit.
func (c Currency) Places() int32 {
	if digits, listed := currency.GetDigits(string(c)); listed {
		return int32(digits)
	}
	return 2
}

// CurrencyOfSymbol returns the currency of a symbol that has one meaning, such as €, US$ or $US.
func CurrencyOfSymbol(symbol string) (Currency, bool) {
	code, known := symbols()[strings.ToUpper(strings.Join(strings.Fields(symbol), ""))]
	return code, known
}

var symbols = sync.OnceValue(func() map[string]Currency {
	codes := map[string]Currency{}
	// Between them, these write a country before its sign and after it.
	for _, locale := range []string{"fr", "en-001", "en"} {
		for _, code := range currency.GetCurrencyCodes() {
			symbol, _ := currency.GetSymbol(code, currency.NewLocale(locale))
			if symbol != "$" && symbol != "¥" && strings.ContainsFunc(symbol, func(r rune) bool { return unicode.Is(unicode.Sc, r) }) {
				codes[symbol] = Currency(code)
			}
		}
	}
	return codes
})

// Totals sums amounts without ever mixing currencies.
type Totals map[Currency]Amount

// Add adds an amount to its currency's total.
func (t Totals) Add(currency Currency, amount Amount) { t[currency] = t[currency].Add(amount) }

// MarshalJSON writes no totals as {}.
func (t Totals) MarshalJSON() ([]byte, error) {
	return json.Marshal(maps.Collect(maps.All(t)))
}
