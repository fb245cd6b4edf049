// Package address gives each sender and recipient one spelling.
package address

import "strings"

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
