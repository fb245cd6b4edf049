package rates

import (
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/value/address"
)

// metaRegions are the regions of WhatsApp's rate card, from the table of country calling codes on Meta's pricing page.
// Meta keeps moving countries to rows of their own. They stay here for older cards, and a country's own row comes first.
var metaRegions = map[string]string{
	nameKey("North America"): "CA US",
	nameKey("Rest of Africa"): "AO BF BI BJ BW CG CI CM DZ ER ET GA GH GM GW KE LR LS LY MA MG ML MR MW MZ NA NE " +
		"RW SD SL SN SO SS SZ TD TG TN TZ UG ZM ZW",
	nameKey("Rest of Asia Pacific"):             "AF AU BD CN HK JP KH LA LK MN NP NZ PG PH SG TH TJ TM TW UZ VN",
	nameKey("Rest of Central & Eastern Europe"): "AL AM AZ BG BY CZ GE GR HR HU LT LV MD MK PL RO RS SI SK UA",
	nameKey("Rest of Latin America"):            "BO CR DO EC GT HN HT JM NI PA PR PY SV UY VE",
	nameKey("Rest of Middle East"):              "BH IQ JO KW LB OM QA YE",
	nameKey("Rest of Western Europe"):           "AT BE CH DK FI IE NO PT SE",
}

// regionCountries is empty for any name but those of Meta's regions.
func regionCountries(name string) []address.Country {
	var countries []address.Country
	for code := range strings.FieldsSeq(metaRegions[nameKey(name)]) {
		countries = append(countries, address.Country(code))
	}
	return countries
}

// withTerritories adds the places that dial through a market's calling code, as Guernsey does through the United
// Kingdom's, because Meta prices by that code. The codes 1 and 7 are shared by countries that it may price apart.
func (p places) withTerritories(markets []place) []place {
	all := slices.Clone(markets)
	for _, market := range markets {
		if market.country == "" || market.prefix == "1" || market.prefix == "7" {
			continue
		}
		sharing := countriesOf(market.prefix)
		for _, code := range sharing[1:] {
			if territory := address.Country(code); sharing[0] == string(market.country) && !p.named[territory] {
				all = append(all, inCountry(territory))
			}
		}
	}
	return all
}
