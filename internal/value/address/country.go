package address

import (
	"cmp"
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// Country is an ISO 3166-1 code of two capitals.
type Country string

const (
	// maxSenderName is the length of an SMS sender's name, which may look like the start of a user ID.
	maxSenderName = 11
	// ordinaryDigits complete a number whose start alone says where it is.
	ordinaryDigits = "234567892345678"
)

// Country is where a number or a WhatsApp user ID is from. It is empty for a short code or a name.
func (a Address) Country() Country {
	plan, national := planOf(a.Digits())
	switch {
	case plan == nil:
		erased, _ := a.erasedPlace()
		return cmp.Or(erased, a.userCountry())
	case !plan.shared:
		return plan.main
	case placingDigits[plan.code] > 0:
		return plan.countryOfStart(national[:min(len(national), placingDigits[plan.code])])
	}
	return plan.countryOf(national)
}

// userCountry reads the start of a WhatsApp user ID, such as GB.1349… or GB.ENT.1349….
func (a Address) userCountry() Country {
	country, id, dotted := strings.Cut(string(a), ".")
	if !dotted || plans().codeOf[Country(country)] == "" {
		return ""
	}
	id = strings.TrimPrefix(id, "ENT.")
	if !allDigits(id) && (len(a) <= maxSenderName || strings.ContainsFunc(id, notAlphanumeric)) {
		return ""
	}
	return Country(country)
}

func notAlphanumeric(r rune) bool {
	return (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

// countryOf gives a number the usual length first, as libphonenumber places only valid ones.
func (p *plan) countryOf(national string) Country {
	usual := (national + ordinaryDigits)[:p.usualLength]
	return cmp.Or(Country(phonenumbers.GetRegionCodeForNumber(p.phone(usual))), p.main)
}

// placingDigits is how many digits tell the country, for the shared calling codes with most traffic.
var placingDigits = map[string]int{northAmerica: 3, "7": 1, "44": 5}

// placed keeps their answers, each of which can take the patterns of 25 countries.
var placed sync.Map

func (p *plan) countryOfStart(start string) Country {
	if known, ok := placed.Load(p.code + start); ok {
		return known.(Country)
	}
	country := p.countryOf(start)
	placed.Store(p.code+start, country)
	return country
}

// renamed replaces CLDR names that are out of date.
var renamed = map[Country]string{"HK": "Hong Kong", "MK": "North Macedonia", "MO": "Macao", "SZ": "Eswatini", "TR": "Türkiye"}

// Name is in English.
func (c Country) Name() string {
	region, err := language.ParseRegion(string(c))
	if err != nil {
		return cmp.Or(string(c), "no country")
	}
	return cmp.Or(renamed[c], display.English.Regions().Name(region))
}
