package sheet

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/xuri/excelize/v2"
)

// signs is what makes a row look like a total, short of its sums.
type signs struct {
	formula bool
	label   label
	// keyed is set where a whole label leads the row, or fills a column that every row needs.
	keyed bool
	// bare is set where the row has nothing else to say: only numbers and currencies.
	bare bool
}

// label is how far a text is the word for a sum.
type label uint8

const (
	noLabel label = iota
	// partLabel has other words too, as "Total Europe" and "Total Telecom" both do.
	partLabel
	// wholeLabel is such as "Grand total:" or "Total (3 accounts)".
	wholeLabel
)

func (t *table) signs(row record, columns []Column) signs {
	var found signs
	// The label may stand in a column that is not read.
	if first := slices.IndexFunc(row.cells, cell.own); first >= 0 {
		found.label = labelOf(row.cells[first].value())
		found.keyed = found.label == wholeLabel
	}
	for index, column := range columns {
		if c := row.at(t.place(index)); c.own() {
			label := labelOf(c.value())
			found.formula, found.label = found.formula || c.sums, max(found.label, label)
			found.keyed = found.keyed || (label == wholeLabel && column.Need != Optional)
		}
	}
	found.bare = found.label != noLabel
	for index := 0; found.bare && index < len(columns); index++ {
		c := row.at(t.place(index))
		found.bare = !c.own() || labelOf(c.value()) == found.label || isFiller(c.value())
	}
	return found
}

var (
	totalWords = wordSet(`total totals subtotal subtotals grandtotal sum
		totaal subtotaal eindtotaal totale totali subtotale totaux totales totais totalt ialt
		summe gesamt insgesamt gesamtsumme gesamtbetrag gesamtergebnis ergebnis zwischensumme endsumme
		somme soustotal suma soma somma summa delsumma totalsumma yhteensä razem ogółem łącznie celkem součet spolu összesen ukupno toplam
		итого итог всего разом всього σύνολο jumlah tổng المجموع الإجمالي कुल รวม 合計 合计 总计 總計 小計 小计 総計 합계 총계 소계`)
	remarkWords = wordSet(`grand sub sous general général geral generale complessivo genel ara общий cộng net overall control all of for in the na
		account accounts customers row rows id ids messages adjustments opening balance balances amount amounts cost price count`)
	brackets = regexp.MustCompile(`\([^()]*\)`)
)

// wordSet has each word as it is written and as fold leaves it.
func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word], set[fold(word)] = true, true
	}
	return set
}

// A longer text is a sentence.
const maxLabelBytes = 80

func labelOf(text string) label {
	// One word with a digit in it is an ID or an amount, as most cells are.
	if len(text) > maxLabelBytes || (strings.ContainsAny(text, "0123456789") && !strings.ContainsAny(text, " (")) || !hasTotalWord(text) {
		return noLabel
	}
	if outside := brackets.ReplaceAllString(text, " "); hasTotalWord(outside) && onlyRemarks(outside) {
		return wholeLabel
	}
	return partLabel
}

func hasTotalWord(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }) {
		if len(word) >= len("sum") && totalWords[strings.ToLower(word)] {
			return true
		}
	}
	return false
}

func onlyRemarks(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if word = fold(word); word != "" && !totalWords[word] && !remarkWords[word] && !isDigits(word) && currencyNamed(word) == "" {
			return false
		}
	}
	return true
}

// isFiller matches what a total row has beside its label: an amount, a currency, a dash or "3 accounts".
func isFiller(text string) bool {
	// A plus starts a phone number.
	if len(text) > maxLabelBytes || strings.HasPrefix(text, "+") {
		return false
	}
	_, amount := splitNumeral(text)
	return amount || currencyNamed(text) != "" || onlyRemarks(text)
}

var (
	sumFormula = regexp.MustCompile(`^(?i)[=+]?(?:ROUND\()?(SUM|SUMIFS?|SUBTOTAL|AVERAGE)\(([^()!@]*)\)(?:,\d\))?$`)
	cellRange  = regexp.MustCompile(`\$?([A-Za-z]{1,3})\$?\d+:\$?([A-Za-z]{1,3})\$?\d+`)
)

// sumsColumn tells the formula of a total from one that computes a row's own value, from its other cells or another sheet.
func sumsColumn(formula string, column int) bool {
	call := sumFormula.FindStringSubmatch(formula)
	if call == nil {
		return false
	}
	// The totals row of an Excel table names its column, as in SUBTOTAL(109,Table1[amount]).
	if strings.EqualFold(call[1], "SUBTOTAL") && strings.Contains(call[2], "[") {
		return !strings.Contains(call[2], "#This Row")
	}
	own, _ := excelize.ColumnNumberToName(column)
	return slices.ContainsFunc(cellRange.FindAllStringSubmatch(call[2], -1), func(ends []string) bool {
		return strings.EqualFold(ends[1], own) && strings.EqualFold(ends[2], own)
	})
}
