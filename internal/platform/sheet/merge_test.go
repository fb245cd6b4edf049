package sheet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// workbookOf makes a sheet of comma-separated lines, and merges those ranges.
func workbookOf(t *testing.T, lines string, merges ...string) string {
	t.Helper()
	book := excelize.NewFile()
	for _, merged := range merges {
		from, to, _ := strings.Cut(merged, ":")
		require.NoError(t, book.MergeCell("Sheet1", from, to))
	}
	for row, line := range strings.Split(lines, "\n") {
		for column, text := range strings.Split(line, ",") {
			name, err := excelize.CoordinatesToCellName(column+1, row+1)
			require.NoError(t, err)
			if text != "" {
				require.NoError(t, book.SetCellStr("Sheet1", name, text))
			}
		}
	}
	out, err := book.WriteToBuffer()
	require.NoError(t, err)
	return out.String()
}

func TestAMergedCellReadsAsItsValueWhereverItCovers(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, lines, merges, want string }{
		{"down", "id,amount,note\nsms,1,34\nmms,2\nrcs,3", "C2:C3", "sms 1.00 34\nmms 2.00 34\nrcs 3.00"},
		{"down, listed out of order", "id,amount\na,1\n,2\nb,3\n,4", "A4:A5 A2:A3", "a 1.00\na 2.00\nb 3.00\nb 4.00"},
		{"over an empty row", "id,amount\na,1\n\n,2", "A2:A4", "a 1.00\na 2.00"},
		{"a tall row is one row", "id,amount\na,1\n\nb,2", "A2:A3 B2:B3", "a 1.00\nb 2.00"},
		{"across and down", "amount,id,note\n1,a\n2", "B2:C3", "a 1.00 a\na 2.00 a"},
		{"a title", "Amount\n\nid,amount\na,1", "A1:D2", "a 1.00"},
		{"a heading between rows", "id,amount\nEurope\na,1\nNo VAT is included", "A2:B2 A4:F4", "a 1.00"},
		{"wide columns", "id,,amount\na,,1\nb,,2", "A1:B1 A2:B2", "a 1.00\nb 2.00"},
		{"a tall header", "id,amount,note\n,(USD)\na,1,x", "A1:A2", "a 1.00 x"},
		{"a header of two tiers", "id,Details,\n,amount,note\na,1,x", "A1:A2 B1:C1", "a 1.00 x"},
		{"an upper tier with a column's name", "id,Amount,,note\n,tax,amount\na,9,1,x", "A1:A2 B1:C1", "a 1.00 x"},
	} {
		got, err := readAll(workbookOf(t, test.lines, strings.Fields(test.merges)...))
		require.NoError(t, err, test.name)
		require.Equal(t, test.want, got, test.name)
	}
	const hidden = `<row><c><v>7</v></c><c><v>1</v></c></row><row><c><v>8</v></c><c><v>2</v></c></row>`
	requireRead(t, rawWorkbook(t, hidden, "<x:mergeCells><x:mergeCell\n ref='A2:A3'/></x:mergeCells>"), "7 1.00\n7 2.00")
}

func TestAMergeWithTwoReadingsIsRefused(t *testing.T) {
	t.Parallel()
	requireRefused(t, workbookOf(t, "id,amount\na,1,2", "B1:C1"), `row 2, column "amount": its heading is merged over several columns, so it could be "1" or "2"`)
	requireRefused(t, workbookOf(t, "id,amount\na,,2", "B1:C1"), `could be "" or "2"`)
	requireRefused(t, workbookOf(t, "id,amount,note\n34,,x", "A2:B2"), `row 2, column "id": "34" is merged over the columns id, amount`)
}

func TestAMergedTitleIsNotOfferedAsTheHeader(t *testing.T) {
	t.Parallel()
	sample, err := Peek(t.Context(), strings.NewReader(workbookOf(t, "Message log\nUUID,Cost\nm1,1\n,2", "A1:F1", "A3:A4")))
	require.NoError(t, err)
	require.Equal(t, Sample{Header: []string{"UUID", "Cost"}, Rows: [][]string{{"m1", "1"}, {"m1", "2"}}}, sample)
}

func TestRepeatedTextCountsEachTime(t *testing.T) {
	t.Parallel()
	const id, long = `<c><v>7</v></c>`, `<c r="D2" t="s"><v>3</v></c>`
	for name, file := range map[string]string{
		"shared": rawWorkbook(t, strings.Repeat(`<row>`+id+long+`</row>`, 3300)),
		"merged": rawWorkbook(t, `<row>`+id+long+`</row>`+strings.Repeat(`<row>`+id+`</row>`, 3300), `<mergeCell ref="D2:D9999"/>`),
		"wide":   rawWorkbook(t, `<row>`+id+long+`</row>`, `<mergeCell ref="D2:XFD2"/>`),
	} {
		_, err := readAll(file)
		require.True(t, fault.Is(err, fault.KindTooLarge), name)
		require.ErrorContains(t, err, "more text than the limit of 100 MiB", name)
	}

	reader, err := Open(t.Context(), strings.NewReader(rawWorkbook(t, strings.Repeat(`<row>`+id+long+`</row>`, 2000))), testColumns)
	require.NoError(t, err)
	defer reader.Close()
	for range 2 {
		require.NoError(t, reader.Each(func(*Row) error { return nil }), "reading again counts nothing twice")
	}

	_, err = readMerges(strings.NewReader(strings.Repeat(`<mergeCell ref="A1:A2"/>`, 3)+"<"), 2)
	require.ErrorContains(t, err, fmt.Sprint(maxMerges, " merged cells"))
}
