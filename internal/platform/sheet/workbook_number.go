package sheet

import (
	"regexp"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/hookledger/hookledger/internal/value/money"
)

// format is what a cell's number format says of its meaning.
type format struct {
	text, date bool
	// digits is the width to which a format such as 00000 fills a number with zeros.
	digits int
}

// builtInTextFormat is the number format "@".
const builtInTextFormat = 49

// What a number format prints as it stands, such as "days" or [Red], says nothing of dates.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)`)

func (w *workbook) loadFormats(name string) error {
	var styles struct {
		Custom []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := w.archive.load(name, &styles); err != nil {
		return err
	}
	// The built-in formats are fixed by ECMA-376.
	formats := map[int]format{builtInTextFormat: {text: true}}
	for _, span := range [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}} {
		for id := span[0]; id <= span[1]; id++ {
			formats[id] = format{date: true}
		}
	}
	for _, custom := range styles.Custom {
		read := format{text: custom.Code == "@", date: strings.ContainsAny(formatLiterals.ReplaceAllString(custom.Code, ""), "ymdhYMDH")}
		if strings.Trim(custom.Code, "0") == "" {
			read.digits = min(len(custom.Code), spreadsheetDigits)
		}
		formats[custom.ID] = read
	}
	for _, style := range styles.Cells {
		w.formats = append(w.formats, formats[style.Format])
	}
	return nil
}

// A spreadsheet's number is good for this many digits. The rest are the noise of its binary form.
const spreadsheetDigits = 15

var storedNumber = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?([eE][+-]?\d{1,2})?$`)

func (w *workbook) numberCell(text string, format format, computed bool) cell {
	if !storedNumber.MatchString(text) {
		return cell{text: text}
	}
	stored := decimal.RequireFromString(text)
	if format.date {
		return cell{text: serialTime(stored, w.date1904).Format(time.RFC3339Nano), kind: dated}
	}
	// A program, such as our own export, may have written more digits than a spreadsheet keeps, and meant them.
	if !computed && stored.Exponent() >= -money.MaxPlaces && stored.NumDigits() > spreadsheetDigits &&
		keptDigits(stored).InexactFloat64() != stored.InexactFloat64() {
		return cell{text: stored.String(), kind: number}
	}
	if text = withoutNoise(keptDigits(stored)).String(); isDigits(text) {
		// The ID 00123 may be the number 123 in such a format.
		text = strings.Repeat("0", max(0, format.digits-len(text))) + text
	}
	return cell{text: text, kind: number}
}

func keptDigits(stored decimal.Decimal) decimal.Decimal {
	if stored.NumDigits() <= spreadsheetDigits {
		return stored
	}
	return stored.Round(spreadsheetDigits - stored.Exponent() - int32(stored.NumDigits())) // At most 80 digits.
}

const (
	// Noise runs to the last digit of a binary number, where a zero or two may be left off.
	noisyDigits = spreadsheetDigits - 2
	// This many zeros or nines stand between the true digits and the noise.
	noiseGap = 3
)

// withoutNoise undoes binary arithmetic, in which 1000.1-1000 is 0.100000000000023. It goes by the
// digits and not by the cell's format, which may show a true 0.00795 as 0.01.
func withoutNoise(stored decimal.Decimal) decimal.Decimal {
	if stored.NumDigits() < noisyDigits || stored.Exponent() >= -money.MaxPlaces {
		return stored
	}
	for places := int32(money.MaxPlaces); places >= 0; places-- {
		// What is dropped is always less than the smallest amount.
		if rounded := stored.Round(places); stored.Sub(rounded).Abs().LessThan(decimal.New(1, -max(places+noiseGap, money.MaxPlaces))) {
			return rounded
		}
	}
	return stored
}

// A workbook counts days from one of two dates, and is exact to the millisecond.
var (
	epoch1900       = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	epoch1904       = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	dayMilliseconds = decimal.NewFromInt(24 * 60 * 60 * 1000)
)

// serialTime keeps the milliseconds that excelize.ExcelDateToTime drops.
func serialTime(days decimal.Decimal, date1904 bool) time.Time {
	epoch := epoch1900
	if date1904 {
		epoch = epoch1904
	}
	return time.UnixMilli(epoch.UnixMilli() + days.Mul(dayMilliseconds).Round(0).IntPart()).UTC()
}
