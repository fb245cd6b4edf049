package rates_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
)

const (
	outboundSMS = "direction=outbound&channel=sms&currency=USD"
	byCarrier   = `ISO,Country,Description,Price / msg
,Unknown,Ships at sea,0.90000
,,Aircraft,0.80000
CA,Canada,Maple Mobile,0.01100
GB,United Kingdom,Thames Mobile,0.04000
GB,United Kingdom,Tweed Mobile,0.05000
NA,Namibia,Dune Mobile,0.07000
US,United States,Prairie Mobile,0.00830
ZZ,Atlantis,Sunken Mobile,0.30000
`
	byMarket = `"Prices for each message, in US dollars",,,,,,
A note on what is free,,,,,,
,,,,,,
Market,Currency,Marketing,Utility,Authentication,"Authentication-
International",Service
India,$US,0.0100,0.0020,0.0030,0.0300,n/a
Poland,$US,0.0400,n/a,n/a,n/a,n/a
North America,$US,0.0250,0.0040,0.0040,n/a,0
Rest of Central &amp; Eastern Europe,$US,0.0800,0.0200,0.0200,n/a,n/a
Rest of Western Europe,$US,0.0600,0.0170,0.0170,n/a,n/a
Rest of Antarctica,$US,0.5000,0.5000,0.5000,n/a,n/a
Other,$US,0.0700,0.0080,0.0080,n/a,n/a
Prices leave out tax.,,,,,,
`
)

func importWith(t *testing.T, db *sqlx.DB, file, options string) rates.Summary {
	t.Helper()
	summary, err := rates.Import(t.Context(), db, finance, strings.NewReader(file), readQuery(t, options, rates.ParseOptions))
	require.NoError(t, err)
	return summary
}

func refusal(t *testing.T, db *sqlx.DB, file, options string) string {
	t.Helper()
	_, err := rates.Import(t.Context(), db, finance, strings.NewReader(file), readQuery(t, options, rates.ParseOptions))
	require.Error(t, err, file)
	require.Empty(t, listed(t, db, ""))
	return err.Error()
}

func passedRows(summary rates.Summary) (rows []string) {
	for _, passed := range summary.PassedOver {
		rows = append(rows, passed.Row)
	}
	return rows
}

func requirePrices(t *testing.T, db *sqlx.DB, want map[address.Address]string) {
	t.Helper()
	for to, price := range want {
		require.Equal(t, price, priceOf(t, db, sms(to, time.Now())), to)
	}
}

func TestAListByCountryAndCarrier(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	require.Contains(t, refusal(t, db, byCarrier, "channel=sms"), "lacks direction, currency")
	require.Regexp(t, `row 6.*0\.05.*row 5.*0\.04.*several=highest`, refusal(t, db, byCarrier, outboundSMS))

	summary := importWith(t, db, byCarrier, outboundSMS+"&several=highest&markup=12.5")
	require.Equal(t, []string{"row 2", "row 3", "row 9"}, passedRows(summary))
	require.Equal(t, [5]int{8, 4, 0, 0, 1}, counts(summary))
	requirePrices(t, db, map[address.Address]string{
		toronto: "0.012375", washington: "0.0093375", london: "0.05625", "+264811234567": "0.07875", kingston: "no_rate", "12025": "no_rate",
	})
	require.Equal(t, 4, importWith(t, db, byCarrier, outboundSMS+"&several=highest&markup=12.5").Unchanged)
}

func TestAListByMarketAndCategory(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	require.Contains(t, refusal(t, db, "Market,Marketing,Utilty\nIndia,0.01,0.02", outboundSMS), `has "Utilty" but no utility`)
	summary := importWith(t, db, byMarket, "direction=outbound&channel=WhatsApp")
	require.Equal(t, []string{"row 10", "row 11", "row 12"}, passedRows(summary))
	const india, poland, vienna, athens = "+919812345678", "+48512345678", "+436641234567", "+306912345678"
	for message, want := range map[string]string{
		india + " marketing_lite": "0.01", india + " authentication_international": "0.03", india + " service": "no_rate",
		toronto + " utility": "0.004", washington + " service": "0.00", kingston + " marketing": "no_rate",
		vienna + " authentication-international": "0.017", athens + " marketing": "0.08",
		poland + " marketing": "0.04", poland + " utility": "no_rate", london + " marketing": "no_rate",
	} {
		to, category, _ := strings.Cut(message, " ")
		usage := sms(address.Address(to), time.Now())
		usage.Channel, usage.Category = event.WhatsApp, category
		require.Equal(t, want, priceOf(t, db, usage), message)
	}
}

func TestAMarketCoversTheTerritoriesUnderItsCallingCode(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	importWith(t, db, "Market,Marketing\nUnited Kingdom,0.05\nJersey,0.06\nRest of Western Europe,0.07\nUnited States,0.02", outboundSMS)
	const guernsey, jersey, aland = "+447911123456", "+441534888888", "+358181234567"
	for to, want := range map[address.Address]string{london: "0.05", guernsey: "0.05", jersey: "0.06", aland: "0.07", kingston: "no_rate"} {
		usage := sms(to, time.Now())
		usage.Category = "marketing"
		require.Equal(t, want, priceOf(t, db, usage), to)
	}
}

func TestACountryInARemarkIsNoCatchAll(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	const card = "Destination,direction,channel,prefix,price,currency\nUK,outbound,sms,44,0.04,USD\n%s,outbound,sms,,0.90,USD"
	require.Contains(t, refusal(t, db, fmt.Sprintf(card, "Kosovo"), ""), `for every address or only for "Kosovo"`)
	importWith(t, db, fmt.Sprintf(card, "Rest of the world"), "")
	requirePrices(t, db, map[address.Address]string{london: "0.04", toronto: "0.90"})
}

func TestCountriesUnderOneCallingCode(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	require.Contains(t, refusal(t, db, "Country,Prefix,Price\nFrance,44,0.01", outboundSMS), "row 2: the prefix 44 is not in France")
	summary := importWith(t, db, "Country,Dial code,Price\nUnited States,1,0.01\nCanada,+1,0.02\nJamaica,1-876,0.03\nUK,44,0.04\n,,0.90", outboundSMS)
	require.Equal(t, []string{"row 6"}, passedRows(summary))
	requirePrices(t, db, map[address.Address]string{
		washington: "0.01", toronto: "0.02", kingston: "0.03", "+12425550123": "no_rate", "+441534888888": "0.04",
	})
	require.Equal(t, 1, importWith(t, db, "Country,Country code,Price\nUSA,1,0.05", outboundSMS).Changed)
	requirePrices(t, db, map[address.Address]string{washington: "0.05", toronto: "0.02", "+12425550123": "no_rate"})
}

func previewOf(t *testing.T, db *sqlx.DB, spoil func(*rates.Form)) (*rates.Plan, error) {
	t.Helper()
	f := form("0.01")
	spoil(&f)
	return rates.PreviewForm(t.Context(), db, f)
}

func TestCountriesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	for written, want := range map[string]address.Country{
		"gb": "GB", "GBR": "GB", "U.K.": "GB", "the Netherlands": "NL", "Côte d’Ivoire": "CI", "Cote d'Ivoire": "CI", "Ivory Coast": "CI",
		"Korea, Republic of": "KR", "North Korea": "KP", "Turkiye": "TR", "Turkey": "TR", "Viet Nam": "VN", "Swaziland": "SZ", "Eswatini": "SZ",
		"Saint Kitts and Nevis": "KN", "St Vincent Grenadines": "VC", "Virgin Islands, U.S.": "VI", "Hong Kong": "HK", "Kosovo": "XK", "AND": "AD",
		"Congo, Democratic Republic of the": "CD", "Republic of the Congo (Brazzaville)": "CG", "Guinea-Bissau": "GW", "Niger": "NE", "NA": "NA",
		"Congo": "", "Korea": "", "n/a": "", "EU": "", "Other": "", "World": "", "North America": "", "the": "", "ZZ": "",
	} {
		plan, err := previewOf(t, db, func(f *rates.Form) { f.Country = written })
		if want == "" {
			require.ErrorContains(t, err, "is not one country", written)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, want, plan.Country, written)
	}
}

func TestAPrefixHasOneReading(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	for written, want := range map[string]string{
		"1-202": "1202", "+1 (202)": "1202", "1‑242": "1242", "1-202-555": "1202555", "1-202-202": "1202202", "44-20": "4420", "44 7": "447", "44-7": "447",
		"+44 77": "4477", "44-7700": "447700", "0044 20": "4420", "234-803": "234803", "7-7": "77", "49-151": "49151", "44.0": "44", "４４": "44", "447*": "447",
	} {
		plan, err := previewOf(t, db, func(f *rates.Form) { f.Prefix = written })
		require.NoError(t, err)
		require.Equal(t, want, plan.Prefix, written)
	}
	const range447 = "the range from 447 to 449, or the one prefix "
	for written, want := range map[string]string{
		"447-449": range447 + "447449", "447–449": range447 + "447449", "447 - 449": range447, "447..449": range447, "447 to 449": range447,
		"+447-+449": range447, "00447-00449": range447, "447-9": range447 + "4479", "44-49": "the range from 44 to 49",
		"1202-1205": "the range from 1202 to 1205", "1-202–1-205": "the range from 1202 to 1205", "+44 71-79": "the range from 4471 to 4479",
		"1-9": "the range from 1 to 9", "30-49": "the range from 30 to 49", "1 202-205": "the range from 1202 to 1205",
		"44, 45": "the prefixes 44 and 45, or the one prefix 4445", "44/45": "the prefixes 44 and 45", "44;45;46": "the prefixes 44, 45 and 46",
		"+44 +45": "the prefixes 44 and 45", "447 448": "the prefixes 447 and 448", "1 (809, 829)": "the prefixes",
	} {
		got := refusal(t, db, fmt.Sprintf("prefix,price\n1,0.01\n\"%s\",0.02", written), outboundSMS)
		require.Contains(t, got, `row 3, column "prefix"`)
		require.Contains(t, got, want)
	}
}

func TestAMarkupIsExact(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	for sum, want := range map[string]string{"0.0079 20": "0.00948", "0.00000005 10": "0.00000006", "0.1 33.333333%": "0.13333333", "0.07 -10": "0.063"} {
		price, markup, _ := strings.Cut(sum, " ")
		summary := importWith(t, db, "prefix,price\n44,"+price, outboundSMS+"&retroactive=true&markup="+url.QueryEscape(markup))
		require.Equal(t, want, summary.Changes[0].Price.String())
	}
	for _, markup := range []string{"-100", "1e9", "1,5", "lots"} {
		reader := query.NewReader(url.Values{"markup": {markup}})
		rates.ParseOptions(reader)
		require.ErrorContains(t, reader.Done(), "markup: ")
	}
}

func TestAPreviewLeadsWithWhatIsUnusual(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	card := func(price string) string {
		file := "prefix,price\n"
		for prefix := range 6000 {
			file += fmt.Sprintf("%d,%s\n", 490000+prefix, price)
		}
		return file
	}
	importWith(t, db, card("0.10")+"98,0.10\n99,0.10", outboundSMS)
	summary := importWith(t, db, card("0.11")+"98,0.20\n99,0.01\n,0.05", outboundSMS)
	require.Equal(t, [5]int{6003, 1, 6002, 0, 0}, counts(summary))
	require.Len(t, summary.Changes, rates.MaxChanges)
	var first []string
	for _, change := range summary.Changes[:4] {
		first = append(first, change.Prefix+" "+string(change.Oddity))
	}
	require.Equal(t, []string{" catch_all", "99 large_change", "98 large_change", "490000 "}, first)
}
