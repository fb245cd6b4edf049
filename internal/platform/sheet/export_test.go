package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

type line struct {
	id     string
	amount money.Amount
	starts time.Time
}

var lineFields = []Field[line]{
	TextField("id", func(l line) string { return l.id }),
	AmountField("amount", func(l line) money.Amount { return l.amount }),
	TimeField("starts", func(l line) time.Time { return l.starts }),
	WholeField("length", func(l line) int { return len(l.id) }),
}

var (
	debit  = money.Must("-0.0075")
	posted = time.Date(2026, 1, 15, 18, 30, 0, 250e6, time.UTC)

	riskyTexts = []string{
		"+15555550101", "12345678901234567890", "=2+2", `="x"`, "-1", "@SUM(A1)", "007", "1e5", "1.23457E+19", "1/2", "12:30", "$5", "TRUE",
		"Mar-1", "'quoted", "#N/A",
	}
	harmlessTexts = []string{"hello", "12345", "2 apples", "evt_01h", "a,b \"c\"\nd", "שלום", "May I?", "a_x0041_<&>"}
)

func exportTexts(t *testing.T, format Format, sheetRows int, texts ...string) string {
	var out bytes.Buffer
	require.NoError(t, export(&out, format, sheetRows, lineFields, func(add func(line) error) error {
		for _, text := range texts {
			require.NoError(t, add(line{text, debit, posted}))
		}
		return nil
	}))
	return out.String()
}

func TestCSVMarksOnlyWhatASpreadsheetWouldChange(t *testing.T) {
	t.Parallel()
	for mark, texts := range map[string][]string{"'": riskyTexts, "": harmlessTexts} {
		rows, err := csv.NewReader(strings.NewReader(exportTexts(t, CSV, 0, texts...))).ReadAll()
		require.NoError(t, err)
		for index, text := range texts {
			require.Equal(t, []string{mark + text, "-0.0075", "2026-01-15T18:30:00.25Z"}, rows[index+1][:3])
		}
	}
}

func TestTheQuickCheckSkipsNothingThatConverts(t *testing.T) {
	t.Parallel()
	texts := []string{"true", "FALSE", "falſe", "ſep 5", "$5", "(5)", "5 May", "#N/A"}
	for month := time.January; month <= time.December; month++ {
		texts = append(texts, month.String()+" 5", strings.ToUpper(month.String()[:3])+"5")
	}
	for _, text := range texts {
		require.True(t, converts(text), text)
	}
	for _, text := range []string{"ent_01", "SM123", "USD", "a", "né"} {
		require.True(t, startsWithOtherWord(text), text)
	}
}

func TestExportsReadBackUnchanged(t *testing.T) {
	t.Parallel()
	for _, format := range []Format{CSV, MarkedCSV, XLSX} {
		for _, text := range append(append([]string{"bell\a"}, riskyTexts...), harmlessTexts...) {
			reader, err := Open(t.Context(), strings.NewReader(exportTexts(t, format, maxSheetRows, text)), testColumns)
			require.NoError(t, err)
			require.NoError(t, reader.Each(func(row *Row) error {
				require.Equal(t, line{text, debit, posted}, line{row.Text("id"), row.Amount("amount"), row.Time("starts")})
				return nil
			}))
			reader.Close()
		}
	}
}

func TestWorkbookOpensElsewhereAndContinuesOnFurtherSheets(t *testing.T) {
	t.Parallel()
	file := exportTexts(t, XLSX, 3, "=2+2", "+15555550101", "12345678901234567890")
	book, err := excelize.OpenReader(strings.NewReader(file))
	require.NoError(t, err)
	require.Equal(t, []string{"Part 1 of 2", "Part 2 of 2"}, book.GetSheetList())
	rows, err := book.GetRows("Part 2 of 2")
	require.NoError(t, err)
	require.Equal(t, [][]string{{"id", "amount", "starts", "length"}, {"12345678901234567890", "-0.0075", "2026-01-15 18:30:00", "20"}}, rows)
	require.NoError(t, book.SetCellFormula("Part 1 of 2", "F1", "SUM(A2:B3)"))
	sum, err := book.CalcCellValue("Part 1 of 2", "F1")
	require.NoError(t, err)
	require.Equal(t, "-0.015", sum)

	read, err := readAll(file)
	require.NoError(t, err)
	require.Equal(t, 3, strings.Count(read, "-0.0075"))
}

func TestAWorkbookKeepsEveryDigitOfAnAmount(t *testing.T) {
	t.Parallel()
	const beyondFloat64 = "1234567890.12345678"
	var out strings.Builder
	require.NoError(t, Export(&out, XLSX, lineFields, func(add func(line) error) error {
		return add(line{id: "a", amount: money.Must(beyondFloat64)})
	}))
	book, err := excelize.OpenReader(strings.NewReader(out.String()))
	require.NoError(t, err)
	stored, err := book.GetCellValue("Part 1 of 1", "B2", excelize.Options{RawCellValue: true})
	require.NoError(t, err)
	require.Equal(t, beyondFloat64, stored)
}

func TestAWorkbookHasABoldHeaderAndTextCells(t *testing.T) {
	t.Parallel()
	book, err := excelize.OpenReader(strings.NewReader(exportTexts(t, XLSX, maxSheetRows, "007")))
	require.NoError(t, err)
	for cell, bold := range map[string]bool{"A1": true, "A2": false} {
		index, err := book.GetCellStyle("Part 1 of 1", cell)
		require.NoError(t, err)
		style, err := book.GetStyle(index)
		require.NoError(t, err)
		require.Equal(t, builtInTextFormat, style.NumFmt, cell)
		require.Equal(t, bold, style.Font != nil && style.Font.Bold, cell)
	}
}

func TestAFailedExportIsNoWholeFile(t *testing.T) {
	t.Parallel()
	lost := errors.New("the database went away")
	failAfter := func(format Format, rows int) string {
		var out bytes.Buffer
		require.ErrorIs(t, Export(&out, format, lineFields, func(add func(line) error) error {
			for range rows {
				require.NoError(t, add(line{id: ident.New[ident.Entry]().String()}))
			}
			return lost
		}), lost)
		return out.String()
	}
	require.Empty(t, failAfter(CSV, 10))
	require.Empty(t, failAfter(XLSX, 10))
	requireRefused(t, failAfter(XLSX, 10_000), "not a whole xlsx workbook")
	cut := failAfter(CSV, 10_000)
	requireRefused(t, cut, "check that the file is whole")
	_, err := csv.NewReader(strings.NewReader(cut)).ReadAll()
	require.ErrorIs(t, err, csv.ErrQuote)
}

func TestAWorkbookNeverCutsALongText(t *testing.T) {
	t.Parallel()
	long, longest := "x"+strings.Repeat("🙂", 32<<10), strings.Repeat("é", excelize.TotalCellChars)
	book, err := excelize.OpenReader(strings.NewReader(exportTexts(t, XLSX, maxSheetRows, long, longest)))
	require.NoError(t, err)
	rows, err := book.GetRows("Part 1 of 1")
	require.NoError(t, err)
	require.Len(t, rows[1], len(lineFields)+2)
	for _, cell := range rows[1] {
		require.LessOrEqual(t, len(utf16.Encode([]rune(cell))), excelize.TotalCellChars)
	}
	require.Equal(t, long, strings.TrimSuffix(rows[1][0], " [continued in E2]")+strings.TrimSuffix(rows[1][4], " [continued in F2]")+rows[1][5])
	require.Contains(t, rows[1][0], "[continued in E2]")
	require.Len(t, rows[2], len(lineFields))
	require.Equal(t, longest, rows[2][0])
}

func BenchmarkExportMillion(b *testing.B) {
	for _, format := range []Format{CSV, XLSX} {
		b.Run(format.Extension()[1:], func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, Export(io.Discard, format, lineFields, func(add func(line) error) (err error) {
					for index := 0; index < 1_100_000 && err == nil; index++ {
						err = add(line{"ent_01k7y3d2m8q4v6w9x0z1a2b3c4", debit, posted})
					}
					return err
				}))
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapSys)/1e6, "peak-heap-MB")
		})
	}
}
