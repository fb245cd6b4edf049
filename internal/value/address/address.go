// Package address gives each sender and recipient one spelling.
package address

import (
	"strconv"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

// Address is a number in E.164, or a short code or alphanumeric sender as it is.
type Address string

// Digits is what a rate's prefix is matched against. It is empty for a short
// code or a name, which belong to no country.
func (a Address) Digits() string {
	digits, international := strings.CutPrefix(string(a), "+")
	if !international {
		return ""
	}
	return digits
}

// CallingCode is the digits of a number's country, such as "44". It is empty for a short code or a name.
func (a Address) CallingCode() string {
	number, err := phonenumbers.Parse(string(a), phonenumbers.UNKNOWN_REGION)
	if err != nil {
		return ""
	}
	return strconv.Itoa(int(number.GetCountryCode()))
}
