package address_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// spellings are read alike from a webhook and from a person.
var spellings = map[address.Address][]string{
	"+12025550100": {
		"+1 (202) 555-0100", "12025550100", "0012025550100", "1-202-555-0100", " +12025550100\n", "WhatsApp:+12025550100",
		"tel:+1-202-555-0100;ext=1", "\u202a+1\u00a0202\u2011555\u20110100\u202c", "＋１（２０２）５５５－０１００", "+١٢٠٢٥٥٥٠١٠٠",
	},
	"+15555550101":               {"15555550101"},
	"+13125550101":               {"13125550101"},
	"+13123456789":               {"1 (312) 345-6789"},
	"+447700900123":              {"447700900123", "+44 (0) 7700 900123", "(+44) 7700 900123", "+44 07700 900123", "4407700900123"},
	"+4520123456":                {"4520123456", "45 20 12 34 56"},
	"+8613800138000":             {"8613800138000"},
	"+525512345678":              {"5215512345678", "+5215512345678", "whatsapp:+5215512345678", "525512345678"},
	"+5511987654321":             {"551187654321", "+551187654321", "5511987654321"},
	"+551132654321":              {"551132654321"},
	"12345":                      {"123-45", "+12345"},
	"19876543":                   nil,
	"Acme Bank":                  nil,
	"107083064136738":            nil,
	"491708306413673":            nil,
	"6543210987654321":           nil,
	"messenger:12025550100":      nil,
	"US.13491208655302741918":    nil,
	"brand_agent@rbm.example.io": {"rcs:brand_agent@rbm.example.io"},
}

type parser func(field, written string) (address.Address, error)

func requireReads(t *testing.T, parse parser, want map[string]address.Address) {
	t.Helper()
	for written, spelled := range want {
		got, err := parse("to", written)
		require.NoError(t, err, written)
		assert.Equal(t, spelled, got, written)
	}
}

func requireRefuses(t *testing.T, parse parser, cause string, texts ...string) {
	t.Helper()
	for _, written := range texts {
		got, err := parse("to", written)
		require.True(t, fault.Is(err, fault.KindInvalid), "%q gave %q", written, got)
		assert.Equal(t, "to", fault.As(err).Field)
		assert.ErrorContains(t, err, cause, written)
	}
}

func TestEveryReaderGivesOneSpelling(t *testing.T) {
	t.Parallel()
	for _, parse := range []parser{address.Parse, address.ParseTyped, address.ParseOwn} {
		for want, texts := range spellings {
			for _, written := range append([]string{string(want)}, texts...) {
				requireReads(t, parse, map[string]address.Address{written: want})
			}
		}
	}
}

func TestEveryReaderRefusesWhatCannotBeStored(t *testing.T) {
	t.Parallel()
	for _, parse := range []parser{address.Parse, address.ParseInternational, address.ParseTyped, address.ParseOwn} {
		requireRefuses(t, parse, "", "", " ", "tel:", "a\x00b", "\xff", strings.Repeat("a", 256))
	}
}

func TestAWebhooksOddAddressStaysAsSent(t *testing.T) {
	t.Parallel()
	requireReads(t, address.Parse, map[string]address.Address{
		"6465550101": "6465550101", "646-555-0101": "6465550101", "(656) 253-0000": "6562530000", "9607771234": "9607771234",
		"07700 900123": "07700900123", "13800138000": "13800138000", "13912345678": "13912345678", "11987654321": "11987654321",
		"31987654321": "31987654321", "131 2345 6789": "131 2345 6789", "(51) 98765-4321": "(51) 98765-4321",
		"+": "+", "+1202x": "+1202x", "+07700900123": "+07700900123", "+1234567890123456": "+1234567890123456",
	})
}

func TestAWebhooksWholeNumberInUseIsInternational(t *testing.T) {
	t.Parallel()
	requireReads(t, address.Parse, map[string]address.Address{"13123456789": "+13123456789", "51987654321": "+51987654321"})
}

func TestAProviderThatOmitsThePlusIsBelieved(t *testing.T) {
	t.Parallel()
	requireReads(t, address.ParseInternational, map[string]address.Address{
		"6465550101": "+6465550101", "6598765432": "+6598765432", "467190000000001": "+467190000000001", "44770090012": "+44770090012",
		"6834002": "+6834002", "5215512345678": "+525512345678", "+12025550100": "+12025550100", "0012025550100": "+12025550100",
		"12345": "12345", "19876543": "19876543", "Acme": "Acme", "07700900123": "07700900123", "GB.1349120865": "GB.1349120865",
	})
}

func TestATypedNumberWithTwoReadingsNamesBoth(t *testing.T) {
	t.Parallel()
	for written, readings := range map[string]string{
		"646-555-0101":    "+16465550101 (United States) or +6465550101 (New Zealand)",
		"6465550101":      "+16465550101 (United States) or +6465550101 (New Zealand)",
		"(659) 876-5432":  "+16598765432 (United States) or +6598765432 (Singapore)",
		"9607771234":      "or +9607771234 (Maldives)",
		"13123456789":     "+8613123456789 (China) or +13123456789 (United States)",
		"(51) 98765-4321": "+5551987654321 (Brazil) or +51987654321 (Peru)",
		"31 98765-4321":   "+5531987654321 (Brazil) or +31987654321 (Netherlands)",
	} {
		requireRefuses(t, address.ParseTyped, readings, written)
	}
}

func TestATypedNumberNeedsItsCountry(t *testing.T) {
	t.Parallel()
	requireRefuses(t, address.ParseTyped, "has no country code",
		"202-555-0122", "2025550123", "07700900555", "07700 900555", "7700900555", "555-0123", "0612345678", "13800138000",
		"11987654321", "8 (912) 345-67-89", "452-012-3456", "011 44 7700 900123", "2025550100/2025550101", "4477009001234")
	requireRefuses(t, address.ParseTyped, "is not an international number", "+", "+1202x", "+07700900123", "+1234567890123456")
	requireReads(t, address.ParseTyped, map[string]address.Address{"'+12025550100": "+12025550100", "'t Hoekje": "'t Hoekje"})
}

func TestOnlyWhatCanSendOrReceiveIsOwned(t *testing.T) {
	t.Parallel()
	for cause, texts := range map[string][]string{
		"is a placeholder":          {"n/a", "N.A.", "-", "—", "?", "none", "(None)", "TBD", "null", "NaN", "not assigned", "no number yet", "xxx"},
		"spreadsheet":               {"#N/A", "#REF!", "#DIV/0!", "#NAME?", "#WERT!", "Err:502", "1.20256E+10"},
		"digits hidden":             {"202555XXXX", "(202) ***-0100"},
		"more than a number":        {"202-555-0123 x12", "2025550123 (main)", "call +1 202 555 0100", `="+12025550100"`, "2025550100 or 2025550101"},
		"a letter where a digit":    {"202555O123", "l-202-555-0123"},
		"too short":                 {"0", "1", "00000"},
		"needs ten digits":          {"+1202555010", "+120255501000"},
		"too few digits":            {"+3361234"},
		"no country's calling code": {"+99912345678"},
		"too long":                  {"ask the account manager which one they use"},
		"has no country code":       {"2025550123", "07700900555"},
	} {
		requireRefuses(t, address.ParseOwn, cause, texts...)
	}
	for _, own := range []string{
		"611", "02000", "Acme", "NASA", "Nonesuch", "O2", "3 Mobile", "Acme24/7", "Банк", "acme_a1b2c3d4_agent", "+467190000000001",
		"40019a3c-1234-4567-8901-234567890123", "+18005550100",
	} {
		requireReads(t, address.ParseOwn, map[string]address.Address{own: address.Address(own)})
	}
}

func TestCandidates(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]address.Address{
		"(202) 555-0101":      "+12025550101",
		"202.555.0101":        "+12025550101",
		"1 202 555 0101":      "+12025550101",
		"(555) 555-0101":      "+15555550101",
		"07700 900123":        "+447700900123",
		"011 44 7700 900123":  "+447700900123",
		"8 (912) 345-67-89":   "+79123456789",
		"+44 7700 900123":     "+447700900123",
		"whatsapp:+120255501": "+120255501",
		"+44 07911 123456":    "+447911123456",
		"２０２５５５０１０１":          "+12025550101",
		"011 15-2345-6789":    "+5491123456789",
		"11 2345-6789":        "+5491123456789",
		"(11) 8765-4321":      "+5511987654321",
		"0162 345 6789":       "+84323456789",
		"12345":               "12345",
		"Acme":                "Acme",
	} {
		found := address.Candidates(typed)
		assert.Contains(t, found, want, typed)
		assert.Less(t, len(found), 250)
	}
	assert.Len(t, address.Candidates("+1 202 555 0101"), 1)
	for _, typed := range []string{"", "a\x00", strings.Repeat("9", 300)} {
		assert.Empty(t, address.Candidates(typed))
	}
}

func FuzzParse(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, written string) {
		parsed, err := address.Parse("to", written)
		if err != nil {
			require.True(t, fault.Is(err, fault.KindInvalid))
			return
		}
		require.NoError(t, text.CheckID("to", string(parsed)))
		again, err := address.Parse("to", string(parsed))
		require.NoError(t, err)
		require.Equal(t, parsed, again, "a stored address must find itself")
		require.Equal(t, parsed, parsed.Respelled())
		require.Contains(t, []int{0, 2}, len(parsed.Country()))
		if own, err := address.ParseOwn("to", written); err == nil && !strings.Contains(written, "'") {
			require.Equal(t, parsed, own, "a webhook must find the owner of what is written alike")
		}
	})
}
