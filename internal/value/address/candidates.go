package address

import (
	"slices"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

// Candidates lists the addresses that a person may mean by what they typed. A
// national number gives one for each calling code in which it has a possible
// length, so the list never passes a few hundred.
func Candidates(typed string) []Address {
	var found []Address
	if exact, err := Parse("", typed); err == nil {
		found = append(found, exact)
	}
	digits, plus, numeric := readDigits(withoutScheme(strings.TrimSpace(typed)))
	if !numeric || plus || len(digits) < minDigits || len(digits) > maxDigits+len("011") {
		return found
	}
	found = append(found, Address(digits))
	if fitsE164(digits) {
		found = append(found, modern("+"+digits))
	}
	for code := range phonenumbers.GetSupportedCallingCodes() {
		number, err := phonenumbers.Parse(digits, phonenumbers.GetRegionCodeForCountryCode(code))
		if err == nil && possible(number) {
			found = append(found, modern(phonenumbers.Format(number, phonenumbers.E164)))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
