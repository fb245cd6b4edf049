package address

import (
	"strconv"
	"sync"

	"github.com/nyaruka/phonenumbers"
)

const (
	northAmerica     = "1"
	maxCallingDigits = 3
)

// plan is what the countries of one calling code have in common. It answers
// most questions without libphonenumber's parser, which is too slow for every event.
type plan struct {
	code   string
	number int32
	// main is empty for a code of no country, such as a satellite network's.
	main   Country
	shared bool
	// trunk is dialled before a number within the country.
	trunk string
	// usualLength is that of a mobile number after the calling code.
	usualLength int
}

type allPlans struct {
	byCode map[string]*plan
	codeOf map[Country]string
}

var plans = sync.OnceValue(func() allPlans {
	all := allPlans{byCode: map[string]*plan{}, codeOf: map[Country]string{}}
	for number := range phonenumbers.GetSupportedCallingCodes() {
		regions := phonenumbers.GetRegionCodesForCountryCode(number)
		found := &plan{code: strconv.Itoa(number), number: int32(number), shared: len(regions) > 1}
		all.byCode[found.code] = found
		if regions[0] == phonenumbers.REGION_CODE_FOR_NON_GEO_ENTITY {
			continue
		}
		found.main, found.trunk = Country(regions[0]), phonenumbers.GetNddPrefixForRegion(regions[0], true)
		if found.shared {
			found.usualLength = len(phonenumbers.GetNationalSignificantNumber(phonenumbers.GetExampleNumberForType(regions[0], phonenumbers.MOBILE)))
		}
		for _, region := range regions {
			all.codeOf[Country(region)] = found.code
		}
	}
	return all
})

// planOf splits an international number's digits, however many there are. No calling code starts another.
func planOf(digits string) (found *plan, national string) {
	byCode := plans().byCode
	for length := 1; length <= min(maxCallingDigits, len(digits)); length++ {
		if found := byCode[digits[:length]]; found != nil {
			return found, digits[length:]
		}
	}
	return nil, ""
}

// phone is a national number of this plan, digit for digit, as libphonenumber holds it.
func (p *plan) phone(national string) *phonenumbers.PhoneNumber {
	value, _ := strconv.ParseUint(national, 10, 64)
	zeros := int32(len(national) - len(strconv.FormatUint(value, 10)))
	return &phonenumbers.PhoneNumber{
		CountryCode: &p.number, NationalNumber: &value, ItalianLeadingZero: new(zeros > 0), NumberOfLeadingZeros: &zeros,
	}
}

// valid reports a number in a range that is known to be in use.
func (p *plan) valid(national string) bool { return phonenumbers.IsValidNumber(p.phone(national)) }

// possible asks only for a fitting length, as fictional and newly opened ranges are not valid.
func (p *plan) possible(national string) bool {
	return phonenumbers.IsPossibleNumberWithReason(p.phone(national)) == phonenumbers.IS_POSSIBLE
}
