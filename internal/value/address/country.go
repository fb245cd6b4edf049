package address

import (
	"cmp"

	"github.com/nyaruka/phonenumbers"
)

// Country is an ISO 3166-1 code of two capitals.
type Country string

// Country is where a number or a WhatsApp user ID is from. It is empty for a short code or a name.
func (a Address) Country() Country {
	number, err := phonenumbers.Parse(string(a), phonenumbers.UNKNOWN_REGION)
	if err != nil {
		return ""
	}
	return Country(cmp.Or(phonenumbers.GetRegionCodeForNumber(number), phonenumbers.GetRegionCodeForCountryCode(int(number.GetCountryCode()))))
}
