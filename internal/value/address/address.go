// Package address normalises senders and recipients, so that "whatsapp:+1 (202) 555-0100" and "+12025550100" are equal.
// Use Parse for a webhook, ParseTyped for what a person entered, and Candidates for a search.
package address

import "strings"

// Address is a number in E.164, or a short code, sender name or ID as it is.
type Address string

// Digits is an international number without its plus. It is empty for any other address.
func (a Address) Digits() string {
	if digits, plus := strings.CutPrefix(string(a), "+"); plus && allDigits(digits) {
		return digits
	}
	return ""
}

// CallingCode is the digits of a number's or a WhatsApp user ID's country, such as "44".
// It is empty for a short code or a name.
func (a Address) CallingCode() string {
	if plan, _ := planOf(a.Leading()); plan != nil {
		return plan.code
	}
	return ""
}

func allDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
