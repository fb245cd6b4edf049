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

var spellings = map[address.Address][]string{
	"+12025550100": {
		"+1 (202) 555-0100", "12025550100", "0012025550100", "1-202-555-0100", " +12025550100\n", "WhatsApp:+12025550100",
		"tel:+1-202-555-0100;ext=1", "\u202a+1\u00a0202\u2011555\u20110100\u202c",
	},
	"+15555550101":               {"15555550101"},
	"+447700900123":              {"447700900123", "+44 (0) 7700 900123", "(+44) 7700 900123"},
	"+4520123456":                {"4520123456"},
	"+525512345678":              {"5215512345678", "+5215512345678", "whatsapp:+5215512345678", "525512345678"},
	"+5511987654321":             {"551187654321", "+551187654321", "5511987654321"},
	"+551132654321":              {"551132654321"},
	"12345":                      {"123-45", "+12345"},
	"19876543":                   nil,
	"2025550100":                 nil,
	"07700900123":                nil,
	"Acme Bank":                  nil,
	"107083064136738":            nil,
	"6543210987654321":           nil,
	"messenger:12025550100":      nil,
	"US.13491208655302741918":    nil,
	"brand_agent@rbm.example.io": {"rcs:brand_agent@rbm.example.io"},
}

func TestParseGivesOneSpelling(t *testing.T) {
	t.Parallel()
	for want, texts := range spellings {
		for _, text := range append([]string{string(want)}, texts...) {
			got, err := address.Parse("to", text)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"", " ", "tel:", "+", "+1202x", "+0123456789", "+1234567890123456", "(656) 253-0000", "07700 900123",
		"a\x00b", "\xff", strings.Repeat("a", 256),
	} {
		_, err := address.Parse("to", text)
		require.True(t, fault.Is(err, fault.KindInvalid), "%q", text)
		assert.Equal(t, "to", fault.As(err).Field)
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
	})
}
