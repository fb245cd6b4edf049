package address

import (
	"strconv"

	"github.com/nyaruka/phonenumbers"
)

// CallingCode is the digits of a number's country, such as "44". It is empty for a short code or a name.
func (a Address) CallingCode() string {
	number, err := phonenumbers.Parse(string(a), phonenumbers.UNKNOWN_REGION)
	if err != nil {
		return ""
	}
	return strconv.Itoa(int(number.GetCountryCode()))
}
