package sheet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const accountsHeader = "account,name,currency,balance,numbers\n"

// readAccounts returns the accounts that are visited, and the rows that are passed over.
func readAccounts(t *testing.T, rows string) (accounts string, passed []string, err error) {
	reader, err := Open(t.Context(), strings.NewReader(accountsHeader+rows), []Column{
		{Name: "account", Need: Required}, {Name: "name"}, {Name: "currency", Need: Required}, {Name: "balance", Need: Present}, {Name: "numbers"},
	})
	require.NoError(t, err)
	defer reader.Close()
	var ids []string
	err = reader.Each(func(row *Row) error {
		ids = append(ids, row.ID("account"))
		return nil
	})
	return strings.Join(ids, "|"), reader.PassedOver(), err
}

const twoAccounts = "a,,USD,5\nb,B Ltd,USD,6\n"

func TestATotalIsPassedOverAndListed(t *testing.T) {
	t.Parallel()
	for _, label := range []string{
		"Total", "TOTALS", "Grand total", "Sub-total", "Sum", "Total:", "Total (2 accounts)", "Total USD", "** Total opening balance **",
		"Gesamtsumme", "Sous-total", "Total général", "Итого", "合计", "कुल",
	} {
		accounts, passed, err := readAccounts(t, twoAccounts+label+",,USD,11\n")
		require.NoError(t, err, label)
		require.Equal(t, "a|b", accounts, label)
		require.Equal(t, []string{"row 4: " + label + ", USD, 11"}, passed)
	}
	for rows, totals := range map[string]int{
		twoAccounts + "Total,2 accounts,USD,$11.00,-":                                          1,
		twoAccounts + "Total,2,USD,11":                                                         1,
		twoAccounts + ",Total,,99":                                                             1,
		twoAccounts + "Total for January,,,11":                                                 1,
		"Total,,USD,11\n" + twoAccounts:                                                        1,
		"a,,USD,0.1\nb,,USD,0.2\nTotal,,USD,0.30000000000000004":                               1,
		"a,,USD,0.104\nb,,USD,0.2\nTotal,,USD,0.30":                                            1,
		"a,,EUR,1.000\nb,,EUR,\"0,5\"\nSumme,,EUR,\"1.000,50\"":                                1,
		"a,,USD,5\nb,,EUR,6\nTotal,,USD,5\nTotal,,EUR,6":                                       2,
		"a,,USD,5\nSubtotal,,USD,5\nb,,USD,6\nSubtotal,,USD,6\nGrand total,,USD,11":            3,
		"a,,USD,5\nSubtotal,,,5\nb,,USD,6\nSubtotal,,USD,6\n" + accountsHeader + "Sum,,USD,11": 3,
	} {
		accounts, passed, err := readAccounts(t, rows)
		require.NoError(t, err, rows)
		require.Equal(t, "a|b", accounts, rows)
		require.Len(t, passed, totals, rows)
	}

	_, passed, err := readAccounts(t, strings.Repeat("a,,USD,5\nTotal,,USD,5\n", 25))
	require.NoError(t, err)
	require.Equal(t, []string{"row 41: Total, USD, 5", "and 5 more"}, passed[19:])
}

func TestAnAccountThatOnlyLooksLikeATotalIsRead(t *testing.T) {
	t.Parallel()
	for rows, want := range map[string]string{
		twoAccounts + "Total Telecom,,USD,7":             "a|b|Total Telecom",
		twoAccounts + "total-1,,USD,7":                   "a|b|total-1",
		twoAccounts + "total,Total Telecom,USD,7":        "a|b|total",
		twoAccounts + "total,Oil Company,USD,7":          "a|b|total",
		twoAccounts + "total,,USD,7,+12025550100":        "a|b|total",
		twoAccounts + "c,Total,USD,11":                   "a|b|c",
		twoAccounts + "1001,Total,USD,7":                 "a|b|1001",
		twoAccounts + "Total Telecom,Total Telecom,USD,": "a|b|Total Telecom",
		"a,,USD,5\nTotal Telecom,,USD,5":                 "a|Total Telecom",
		"a,,USD,0\nb,,USD,0\nDim Sum,,USD,0":             "a|b|Dim Sum",
		"total,,USD,7":                                   "total",
	} {
		accounts, passed, err := readAccounts(t, rows)
		require.NoError(t, err, rows)
		require.Equal(t, want, accounts, rows)
		require.Empty(t, passed, rows)
	}
}

func TestARowThatCouldBeATotalOrDataIsRefused(t *testing.T) {
	t.Parallel()
	for row, want := range map[string]string{
		"total,,USD,7":              "row 4: could be a total or a row of data, as its amounts are not the sums of the other rows; remove it",
		"Total,,USD,":               "row 4: could be a total or a row of data",
		"Total Europe,,USD,11":      "row 4: could be a total or a row of data, as its amounts are the sums",
		"total,Oil Company,USD,11":  "row 4: could be a total or a row of data",
		"Total Telecom,,,7":         `row 4, column "currency": is empty`,
		"total,Total Telecom SA,,7": `row 4, column "currency": is empty`,
	} {
		_, _, err := readAccounts(t, twoAccounts+row)
		require.ErrorContains(t, err, want, row)
	}
}

func TestAFormulaThatSumsItsColumnMarksATotal(t *testing.T) {
	t.Parallel()
	file := func(formula string) string {
		return rawWorkbook(t, `<row><c><v>7</v></c><c><v>5</v></c></row><row><c><v>8</v></c><c><f>`+formula+`</f><v>5</v></c></row>`)
	}
	for _, formula := range []string{"SUM(B2:B2)", "SUBTOTAL(9,$B$1:$B$2)", "SUBTOTAL(109,Table1[amount])", "ROUND(SUM(B1:B2),2)", "AVERAGE(B1:B2)", `SUMIF(A1:A2,7,B1:B2)`} {
		requireRead(t, file(formula), "7 5.00")
	}
	for _, formula := range []string{"SUM(E3:G3)", "SUM(Ledger!B1:B2)", "SUM(B1:B2)*0.1", "SUM(E1:E9)", "B2"} {
		requireRead(t, file(formula), "7 5.00\n8 5.00")
	}
}
