package rates

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
	"golang.org/x/text/unicode/norm"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// otherNames are what price lists and ISO 3166 call countries. "Congo", "Korea" and "Virgin Islands" are left out: each is two places.
var (
	otherNames = map[address.Country]string{
		"AC": "Ascension",
		"AE": "UAE",
		"AG": "Antigua",
		"BA": "Bosnia",
		"BN": "Brunei Darussalam",
		"BO": "Bolivia, Plurinational State of",
		"BQ": "Bonaire; Bonaire, Sint Eustatius and Saba",
		"CC": "Cocos Islands",
		"CD": "Democratic Republic of the Congo; DR Congo; DRC; Congo, Dem Rep; Democratic Congo",
		"CG": "Republic of the Congo; Congo, Rep; Republic of the Congo (Brazzaville)",
		"CI": "Ivory Coast",
		"CN": "People's Republic of China",
		"CV": "Cabo Verde",
		"CZ": "Czech Republic",
		"FK": "Falkland Islands (Malvinas); Falklands",
		"FM": "Federated States of Micronesia",
		"GB": "UK; Great Britain; Britain; United Kingdom of Great Britain and Northern Ireland",
		"IE": "Republic of Ireland",
		"IO": "Diego Garcia",
		"IR": "Islamic Republic of Iran",
		"KG": "Kyrgyz Republic",
		"KP": "Democratic People's Republic of Korea; Korea Dem People's Rep; DPRK",
		"KR": "Republic of Korea; Korea, Rep",
		"LA": "Lao People's Democratic Republic; Lao PDR; Laos PDR",
		"MD": "Republic of Moldova",
		"MF": "Saint Martin (French part)",
		"MK": "Macedonia; Republic of North Macedonia",
		"MM": "Myanmar; Burma",
		"MO": "Macau; Macao SAR; Macao, China",
		"HK": "Hong Kong SAR; Hong Kong, China",
		"NL": "Holland; Kingdom of the Netherlands",
		"PS": "Palestine; State of Palestine; Palestinian Territory",
		"RE": "Reunion Island",
		"RU": "Russian Federation",
		"SH": "Saint Helena, Ascension and Tristan da Cunha",
		"SK": "Slovak Republic",
		"SX": "Sint Maarten (Dutch part)",
		"SY": "Syrian Arab Republic",
		"TC": "Turks and Caicos",
		"TL": "East Timor",
		"TR": "Turkey; Republic of Türkiye",
		"TW": "Taiwan, Province of China",
		"TZ": "United Republic of Tanzania",
		"US": "United States of America",
		"VA": "Vatican; Holy See; Vatican City State",
		"VC": "Saint Vincent",
		"VE": "Bolivarian Republic of Venezuela",
		"VI": "United States Virgin Islands",
		"VN": "Viet Nam",
	}
)

// countriesByName holds every country that has phone numbers, under each of its codes and names.
var countriesByName = sync.OnceValue(func() map[string]address.Country {
	countries := map[string]address.Country{}
	for code := range phonenumbers.GetSupportedRegions() {
		country, region := address.Country(code), language.MustParseRegion(code)
		for _, name := range append(strings.Split(otherNames[country], ";"), code, region.ISO3(), display.English.Regions().Name(region), country.Name()) {
			countries[nameKey(name)] = country
		}
	}
	delete(countries, "")
	delete(countries, "zzz") // What ISO3 gives a place that has no code of three letters.
	return countries
})

// nameKey is a name's words in order, without accents and small words, so that "Korea, Republic of" meets "Republic of Korea".
func nameKey(name string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) || strings.ContainsRune(".'’", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(strings.ReplaceAll(name, "&amp;", "&")))
	var words []string
	for _, word := range strings.FieldsFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		switch word {
		case "the", "of", "and":
		case "saint":
			words = append(words, "st")
		default:
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

// findCountry reads an ISO code or an English name. It is empty for any other text.
func findCountry(text string) address.Country {
	if strings.EqualFold(text, "AND") {
		return "AD" // Andorra's code is also a small word.
	}
	return countriesByName()[nameKey(text)]
}

func parseCountry(text string) (address.Country, error) {
	text = strings.TrimSpace(text)
	country := findCountry(text)
	if country == "" && text != "" && text != wildcard {
		return "", fault.Invalid("country", "%.40q is not one country that we know; write its ISO code, such as GB", text)
	}
	return country, nil
}

func callingCode(country address.Country) string {
	return strconv.Itoa(phonenumbers.GetCountryCodeForRegion(string(country)))
}

// countriesOf lists those that share a calling code, the main one first.
func countriesOf(code string) []string {
	number, _ := strconv.Atoi(code)
	return phonenumbers.GetRegionCodesForCountryCode(number)
}

// countryOfPrefix is where numbers that start so are from. It is empty for no more than a calling code that countries share.
func countryOfPrefix(prefix string) address.Country {
	if len(countriesOf(prefix)) > 1 {
		return ""
	}
	return address.Address("+" + prefix).Country()
}

// CountryOf is the country whose rate fits an address. It is empty where none can, as for a satellite network.
func CountryOf(number address.Address) address.Country { return findCountry(string(number.Country())) }
