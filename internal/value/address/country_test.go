package address_test

import (
	"testing"

	"github.com/nyaruka/phonenumbers"
	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/value/address"
)

func TestCountryAndCallingCode(t *testing.T) {
	t.Parallel()
	for number, want := range map[address.Address]string{
		"GB.13491208655302741918": "GB 44", "GB.ENT.11815799212886844830": "GB 44", "CA.1349": "CA 1", "BR.1A2B3C4D5E6F7G8H9I0J": "BR 55",
		"+12025550100": "US 1", "+15555550100": "US 1", "+18005550100": "US 1", "+14165550100": "CA 1", "+14160000000": "CA 1",
		"+1416555010": "CA 1", "+141655501001234": "CA 1", "+18765550100": "JM 1", "+17875550100": "PR 1", "+18095550100": "DO 1",
		"+79123456789": "RU 7", "+77012345678": "KZ 7", "+7701234": "KZ 7",
		"+447700900123": "GB 44", "+4477009001234567": "GB 44", "+447781123456": "GG 44", "+44779712345": "JE 44", "+447624123456": "IM 44",
		"+262639012345": "YT 262", "+262692123456": "RE 262", "+61412345678": "AU 61", "+390612345678": "IT 39",
		"+467190000000001": "SE 46", "+3361234": "FR 33", "+881612345678": " 881",
		"+99912345678": " ", "+1202x": " ", "12345": " ", "Acme": " ", "GB.Bank": " ", "ZZ.13491208655302741918": " ", "": " ",
	} {
		assert.Equal(t, want, string(number.Country())+" "+number.CallingCode(), number)
	}
}

func TestEveryCountrysExampleIsPlacedAsLibphonenumberDoes(t *testing.T) {
	t.Parallel()
	for region := range phonenumbers.GetSupportedRegions() {
		number := phonenumbers.GetExampleNumberForType(region, phonenumbers.MOBILE)
		if number != nil {
			spelled := address.Address(phonenumbers.Format(number, phonenumbers.E164))
			assert.EqualValues(t, phonenumbers.GetRegionCodeForNumber(number), spelled.Country(), spelled)
		}
	}
}

func BenchmarkParseAndCountry(b *testing.B) {
	for _, written := range []string{"+14165550100", "+447400123456", "+79123456789", "+33612345678", "+5511987654321", "GB.1349120865", "12025550100"} {
		b.Run(written, func(b *testing.B) {
			for b.Loop() {
				parsed, _ := address.Parse("to", written)
				parsed.Country()
			}
		})
	}
}
