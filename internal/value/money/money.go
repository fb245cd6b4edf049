// Package money holds exact amounts. No float touches one, and an amount with
// too many places is refused rather than rounded.
package money

import (
	"database/sql/driver"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// MaxPlaces is the most decimal places that an amount may have.
const MaxPlaces = 8

var (
	// The bounds on digits and exponent keep "1e999999999" from costing memory.
	numeral = regexp.MustCompile(`^[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,2})?$`)
	// No single posting is this large in any currency; one that is must be a mistake.
	ceiling = decimal.New(1, 15)
)

// Amount is an exact decimal. The zero value is zero. Compare with Equal, not ==.
type Amount struct{ value decimal.Decimal }

// Parse reads an amount from outside; its error names the field.
func Parse(field, written string) (Amount, error) {
	written = strings.TrimSpace(written)
	if written == "" {
		return Amount{}, fault.Invalid(field, "is required")
	}
	if !numeral.MatchString(written) {
		return Amount{}, fault.Invalid(field, "%q is not a number such as 12.50", text.Clip(written, 40))
	}
	value, err := decimal.NewFromString(written)
	switch {
	case err != nil:
		return Amount{}, fault.Invalid(field, "%q is not a number such as 12.50", written)
	case !value.Equal(value.Truncate(MaxPlaces)):
		return Amount{}, fault.Invalid(field, "%s has more than %d decimal places", written, MaxPlaces)
	case value.Abs().GreaterThanOrEqual(ceiling):
		return Amount{}, fault.Invalid(field, "%s is too large; the limit is 15 digits before the point", written)
	}
	return Amount{value}, nil
}

// Must reads an amount written in the source code.
func Must(text string) Amount { return Amount{decimal.RequireFromString(text)} }

// FromMinor converts minor units: FromMinor(5000, 2) is 50.00.
func FromMinor(units int64, places int32) Amount { return Amount{decimal.New(units, -places)} }

// Add returns a + b.
func (a Amount) Add(b Amount) Amount { return Amount{a.value.Add(b.value)} }

// Sub returns a - b.
func (a Amount) Sub(b Amount) Amount { return Amount{a.value.Sub(b.value)} }

// Neg returns -a.
func (a Amount) Neg() Amount { return Amount{a.value.Neg()} }

// Abs drops the sign.
func (a Amount) Abs() Amount { return Amount{a.value.Abs()} }

// Times returns a × count.
func (a Amount) Times(count int) Amount {
	return Amount{a.value.Mul(decimal.NewFromInt(int64(count)))}
}

// Min returns the lesser of a and b.
func (a Amount) Min(b Amount) Amount { return Amount{decimal.Min(a.value, b.value)} }

// Max returns the greater of a and b.
func (a Amount) Max(b Amount) Amount { return Amount{decimal.Max(a.value, b.value)} }

// Share returns a × part ÷ whole, to the nearest of a currency's smallest unit. All of a stays exact.
func (a Amount) Share(part, whole Amount, in Currency) Amount {
	if part.Equal(whole) {
		return a
	}
	return Amount{a.value.Mul(part.value).DivRound(whole.value, in.Places())}
}

// Cmp is -1, 0 or 1 as a is below, equal to or above b.
func (a Amount) Cmp(b Amount) int { return a.value.Cmp(b.value) }

// Equal compares by value, so 1.5 equals 1.50.
func (a Amount) Equal(b Amount) bool { return a.value.Equal(b.value) }

// Sign is -1, 0 or 1.
func (a Amount) Sign() int { return a.value.Sign() }

// Decimal serves arithmetic that posts nothing, such as a chart's scale.
func (a Amount) Decimal() decimal.Decimal { return a.value }

// String has at least two decimals and no zeros beyond them.
func (a Amount) String() string {
	whole, fraction, _ := strings.Cut(a.value.String(), ".")
	return whole + "." + fraction + "00"[min(len(fraction), 2):]
}

// MarshalText makes an amount a string in JSON.
func (a Amount) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalJSON reads an amount that we or PostgreSQL wrote. Outside input goes through Parse.
func (a *Amount) UnmarshalJSON(raw []byte) error { return a.value.UnmarshalJSON(raw) }

// Scan reads a numeric column. Use *Amount for one that may be NULL.
func (a *Amount) Scan(value any) error { return a.value.Scan(value) }

// Value writes a numeric column.
func (a Amount) Value() (driver.Value, error) { return a.String(), nil }
