package sheet

import (
	"strings"
	"testing"
)

// column is a semicolon file with those cells in one column.
func column(name string, cells ...string) string {
	if name == "starts" {
		name += ";amount"
	}
	return "id;" + name + "\na;" + strings.Join(cells, "\na;")
}

func TestAmounts(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[string][]string{
		"1234.50":    {"1234.5", "1234,5", "1,234.50", "1.234,50", "1 234,50", "1\u202f234,5", "1'234.50", "$1,234.50", "1.234,50 €", "USD 1234.5", "+1234.5", "１，２３４．５"},
		"-0.0075":    {"-0.0075", "−0,0075", "(0.0075)", "($0.0075)", "$ (0.0075)", "-$0.0075", "0.0075-", "-.0075", "-7.5E-03", "-7,5e-3"},
		"0.30":       {"0.30000000000000004", "0,299999999999955", "$US 0.30", "0.30 US$", "0.30 VES"},
		"0.007":      {"0,007", "0.007"},
		"1234567.00": {"1,234,567", "1.234.567", "12,34,567"},
		"0.00":       {"0", "$ -"},
	} {
		for _, spelling := range spellings {
			requireRead(t, column("amount", spelling), "a "+want)
		}
	}
	requireRefused(t, column("amount", "12345678.123456789"), "more than 8 decimal places")
	for _, spelling := range []string{"$5k", "1,2,3", "1.2.3", "1 2", "5%", "5¢", "5k", "5 per", "--5", "(5", "(-5)", "-", "NaN", "1e999", "$5€"} {
		requireRefused(t, column("amount", spelling), "is not a number")
	}
}

func TestTheColumnSettlesWhatIsAmbiguous(t *testing.T) {
	t.Parallel()
	requireRead(t, column("amount", "1,234", "0,5"), "a 1.234\na 0.50")
	requireRead(t, column("amount", "1,234", "0.5"), "a 1234.00\na 0.50")
	requireRead(t, column("amount", "1.234", "0,5"), "a 1234.00\na 0.50")
	requireRead(t, "id,amount\na,1.234\n", "a 1.234")
	requireRefused(t, column("amount", "1.234", "7"), `row 2, column "amount": "1.234" could be 1.234 or 1234`)
	requireRefused(t, column("amount", "0.5", "1,234", "0,5"), `row 3, column "amount": "1,234" could be 1234 or 1.234`)
	requireRefused(t, "id,amount\na,\"1,234\"\n", "write 1234 or 1,2340")

	requireRead(t, column("starts", "01/02/2026", "13/02/2026"), "a 2026-02-01T00:00:00Z\na 2026-02-13T00:00:00Z")
	requireRead(t, column("starts", "01/02/2026", "02/13/2026"), "a 2026-01-02T00:00:00Z\na 2026-02-13T00:00:00Z")
	requireRefused(t, column("starts", "01/02/2026", "2026-02-13"), "write it as 2026-02-01 or 2026-01-02")
	requireRefused(t, column("starts", "01/02/2026", "13/02/2026", "02/13/2026"), "could be 1 February or 2 January")
}

func TestTimes(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[string][]string{
		"2026-01-15T00:00:00Z": {
			"2026-01-15", "2026/1/15", "20260115", "15.01.2026", "1/15/26", "15-Jan-26", "January 15th, 2026", "Thursday, 15 January 2026",
			"1/15/2026 12:00 AM", "46037",
		},
		"2026-01-15T18:30:00Z": {
			"2026-01-15T18:30:00Z", "2026-01-15 18:30", "2026-01-15T18:30:00", "2026-01-15 18:30:00 UTC", "2026-01-15T10:30:00-08:00",
			"2026-01-15 19:30:00+01", "2026-01-16 00:00:00 +0530", "Thu, 15 Jan 2026 18:30:00 +0000", "10:30:00 PST 2026-01-15",
			"1/15/2026 6:30:00 PM", "2026-01-15 20:30 GMT+2", "1768501800", "1768501800000",
			"2026-01-16 03:30 JST", "03:30:00 JST 2026-01-16", "Fri Jan 16 05:00:00 ACDT 2026", "2026-01-15 8:30 PM (EET)", "18:30 Jan 15 2026",
			"2026-01-15 12:30:00 -0600 CST", "12:30:00 -06:00 2026-01-15", "Thu Jan 15 2026 12:30:00 GMT-0600 (Central Standard Time)",
		},
		"2026-01-15T18:30:00.25Z": {"2026-01-15 18:30:00.250", "2026-01-15T18:30:00.25Z"},
		"2026-02-01T00:00:00Z":    {"01.02.2026"},
	} {
		for _, spelling := range spellings {
			requireRead(t, column("starts", spelling), "a "+want)
		}
	}
	for _, spelling := range []string{
		"soon", "2026", "12345", "2026-02-30", "26-01-15", "Jan 2026", "2026-01-15 25:00", "2026-01-15 13:00 PM", "2026-02-30 10:00 BST", "0001-01-01",
	} {
		requireRefused(t, column("starts", spelling), "is not a date")
	}
	for spelling, want := range map[string]string{
		"2026-07-15 10:00 BST":           "could be +01:00 (British Summer Time) or +06:00 (Bangladesh); replace BST in the column with the offset",
		"10:00:00 CDT 2026-07-15":        "is in CDT, which could be -05:00 (North America) or -04:00 (Cuba)",
		"1/15/2026 6:30 PM ist":          "+05:30 (India)",
		"2026-01-15 10:00 ET":            `the time zone "ET", whose offset is not known; replace that`,
		"2026-01-15 10:00 Europe/London": `the time zone "Europe/London"`,
	} {
		requireRefused(t, column("starts", spelling), want)
	}
}
