package sheet

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func zipOf(t testing.TB, parts map[string]string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range parts {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, err = io.WriteString(part, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.String()
}

// rawWorkbook has a header row and then those rows. Style 1 is a date, style 2 is 00000, and the shared text 3 has 32,000 characters.
func rawWorkbook(t testing.TB, rows string, afterRows ...string) string {
	return zipOf(t, map[string]string{
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="Data" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="/xl/data.xml"/>` +
			`<Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/sharedStrings" Target="strings.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/strings.xml": `<sst><si><r><t>i</t></r><r><t>d</t></r><rPh><t>x</t></rPh></si><si><t>amount</t></si><si><t>starts</t></si>` +
			`<si><t>` + strings.Repeat("x", 32_000) + `</t></si></sst>`,
		"xl/data.xml": `<worksheet><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c></row>` +
			rows + `</sheetData>` + strings.Join(afterRows, "") + `</worksheet>`,
	})
}

func TestWorkbookCells(t *testing.T) {
	t.Parallel()
	const id = `<c><v>7</v></c>`
	for cells, want := range map[string]string{
		id + `<c><v>7.9000000000000008E-3</v></c>`:                              "7 0.0079",
		id + `<c><f>A1</f><v>0.30000000000000004</v></c>`:                       "7 0.30",
		id + `<c><v>1234567890.1199999</v></c>`:                                 "7 1234567890.12",
		id + `<c><v>12345678.12345678</v></c>`:                                  "7 12345678.12345678",
		id + `<c><v>1.234</v></c>`:                                              "7 1.234",
		id + `<c r="C2" s="1"><v>46037.770833333336</v></c>`:                    "7 2026-01-15T18:30:00Z",
		id + `<c r="C2"><v>46037</v></c>`:                                       "7 2026-01-15T00:00:00Z",
		id + `<c><f>1000.1-1000</f><v>0.10000000000002274</v></c>`:              "7 0.10",
		id + `<c><v>0.100000000000023</v></c>`:                                  "7 0.10",
		id + `<c><f>123456789-123456789.1</f><v>-9.9999994039535522E-2</v></c>`: "7 -0.10",
		id + `<c><f>1000.00795-1000</f><v>7.9500000000507498E-3</v></c>`:        "7 0.00795",
		id + `<c><f>1.00000001-1</f><v>9.9999999392252903E-9</v></c>`:           "7 0.00000001",
		id + `<c><f>0.1+0.2-0.3</f><v>5.5511151231257827E-17</v></c>`:           "7 0.00",
		id + `<c><f>A1+B1</f><v>1234567890.1200001</v></c>`:                     "7 1234567890.12",
		`<c><f>(1000.34-1000)*100</f><v>34.000000000003183</v></c>`:             "34",
		`<c><f>A1*100</f><v>15555550100.999998</v></c>`:                         "15555550101",
		`<c><v>15555550101.000002</v></c>`:                                      "15555550101",
		`<c s="2"><v>123</v></c><c s="2"><v>5</v></c>`:                          "00123 5.00",
		`<c><v>1.5555550101E10</v></c>`:                                         "15555550101",
	} {
		requireRead(t, rawWorkbook(t, `<row>`+cells+`</row>`), want)
	}
	for cells, want := range map[string]string{
		`<c><v>1.2345678901234567E+19</v></c>`:             `sheet "Data", row 9, column "id": "12345678901234567000" is what a spreadsheet has left`,
		id + `<c s="1"><v>46143</v></c>`:                   `"2026-05-01T00:00:00Z" is not a number`,
		id + `<c t="e"><v>#REF!</v></c>`:                   "holds #REF! in place of a value",
		id + `<c><f>1/3</f><v>0.33333333333333331</v></c>`: "0.333333333333333 has more than 8 decimal places",
		id + `<c><v>0.1000000001</v></c>`:                  "more than 8 decimal places",
		id + `<c><f>1+1</f></c>`:                           "a formula with no saved result",
		id + `<c t="inlineStr"><is><t>1.234</t></is></c>`:  "could be 1.234 or 1234",
		`<c s="1"><v>46143</v></c>`:                        "what a spreadsheet has left",
		`<c t="s"><v>99</v></c>`:                           "not a whole xlsx workbook",
		strings.Repeat("<a>", 100):                         "not a whole xlsx workbook",
		`<c><v>` + strings.Repeat("1", 2<<20) + `</v></c>`: "limit of 1 MiB",
	} {
		requireRefused(t, rawWorkbook(t, `<row r="9">`+cells+`</row>`), want)
	}
}

func TestWorkbookWithACoverAndSeveralSheets(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	fill := func(sheet string, rows ...[]any) string {
		_, err := book.NewSheet(sheet)
		require.NoError(t, err)
		for index, row := range rows {
			require.NoError(t, book.SetSheetRow(sheet, "B"+strconv.Itoa(index+3), &row))
		}
		out, err := book.WriteToBuffer()
		require.NoError(t, err)
		return out.String()
	}
	fill("Sheet1", []any{"Prepared for finance"}, []any{"Reference", "Q1"})
	fill("Old", []any{"id", "amount"}, []any{"hidden", 1})
	require.NoError(t, book.SetSheetVisible("Old", false))
	fill("EU", []any{"Title"}, []any{"id", "amount", "starts"}, []any{"a", 0.0079, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)})
	requireRead(t, fill("US", []any{"Amount", "ID"}, []any{-2, "b"}), "a 0.0079 2026-02-01T00:00:00Z\nb -2.00")
	requireRefused(t, fill("Asia", []any{"id", "amuont", "starts", "note"}), `sheet "Asia", row 3: the header has "amuont"`)
}

func TestReadingAWorkbookLeavesNoTemporaryFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	requireRead(t, rawWorkbook(t, `<row><c><v>7</v></c></row>`), "7")
	requireRefused(t, rawWorkbook(t, `<row><c><v>7</v></c></row><row <`), "not a whole xlsx workbook")
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestWorkbookBombsAreRefused(t *testing.T) {
	t.Parallel()
	archiveOf := func(parts int, size uint64) string {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		for index := range parts {
			_, err := archive.CreateRaw(&zip.FileHeader{Name: strconv.Itoa(index), UncompressedSize64: size})
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		return out.String()
	}
	requireRefused(t, archiveOf(2, 600<<20), "unpacks to more than the limit")
	requireRefused(t, archiveOf(30_000, 0), "too many parts")
}
