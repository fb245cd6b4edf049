package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"golang.org/x/text/currency"
	"golang.org/x/text/width"

	"github.com/hookledger/hookledger/internal/value/money"
)

var (
	// Spaces and apostrophes only ever group digits, so they become one mark that says so.
	numeralMarks = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ", "−", "-", "–", "-")
	// Signs and a currency may stand on either side of the digits.
	numeralParts = regexp.MustCompile(`^([^\d.,]*)([.,]?\d(?:[\d., ]*\d)?[.,]?)([eE][+-]?\d+)?([^\d.,]*)$`)
	// Groups are of three digits, or as in India of two before the last.
	grouped      = regexp.MustCompile(`^[1-9]\d{0,2}(( \d{3})+|(,\d{3})+|(\.\d{3})+|(,\d{2})+,\d{3})$`)
	currencyMark = regexp.MustCompile(`^[A-Za-z]{0,2}\p{Sc}$`)
	// The accounting format shows zero as a dash beside the symbol.
	accountingZero = regexp.MustCompile(`^(\p{Sc}) *-$|^- *(\p{Sc})$`)
)

// numeral is an amount as it was spelled, apart from what its separators mean.
type numeral struct {
	sign, digits, exponent string
	// mark is the currency's symbol or code, if one was written.
	mark string
}

func splitNumeral(text string) (numeral, bool) {
	if isDigits(strings.Replace(text, ".", "", 1)) {
		return numeral{digits: text}, true
	}
	text = numeralMarks.Replace(width.Fold.String(text))
	if zero := accountingZero.FindStringSubmatch(text); zero != nil {
		return numeral{digits: "0", mark: zero[1] + zero[2]}, true
	}
	parts := numeralParts.FindStringSubmatch(text)
	if parts == nil {
		return numeral{}, false
	}
	n := numeral{digits: parts[2], exponent: parts[3]}
	var signs string
	n.mark = strings.Map(func(r rune) rune {
		if strings.ContainsRune("+-()", r) {
			signs += string(r)
		} else if r != ' ' {
			return r
		}
		return -1
	}, parts[1]+parts[4])
	if signs == "-" || signs == "()" {
		n.sign = "-"
	}
	return n, (n.sign != "" || signs == "" || signs == "+") && (n.mark == "" || isCurrency(n.mark))
}

func isCurrency(mark string) bool {
	// Cents would be read a hundred times too large.
	return currencyNamed(mark) != "" || (currencyMark.MatchString(mark) && !strings.Contains(mark, "¢"))
}

// currencyNamed is the currency of a code or of a symbol with one meaning, and else empty.
func currencyNamed(mark string) money.Currency {
	if code := money.Currency(strings.ToUpper(mark)); code.Listed() {
		return code
	}
	code, _ := money.CurrencyOfSymbol(mark)
	return code
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// with spells the numeral plainly, taking separator as its decimal mark. It is empty where that cannot be.
func (n numeral) with(separator string) string {
	whole, fraction, _ := strings.Cut(n.digits, separator)
	if whole != "" && !isDigits(whole) {
		if n.exponent != "" || !grouped.MatchString(whole) {
			return ""
		}
		whole = fold(whole)
	}
	if fraction == "" {
		return n.sign + whole + n.exponent
	}
	if !isDigits(fraction) {
		return ""
	}
	return n.sign + whole + "." + fraction + n.exponent
}

func numeralStyle(text string) style {
	n, ok := splitNumeral(text)
	point, comma := n.with(".") != "", n.with(",") != ""
	switch {
	case !ok || point == comma:
		return 0
	case point:
		return decimalPoint
	default:
		return decimalComma
	}
}

// Amount reads an exact amount. Prefer AmountIn where the currency is known.
func (r *Row) Amount(column string) money.Amount { return r.AmountIn(column, "") }

// AmountIn is Amount, and refuses a cell that bears another currency's symbol or code.
func (r *Row) AmountIn(column string, want money.Currency) money.Amount {
	text := r.Text(column)
	if text == "" {
		return money.Amount{}
	}
	if r.cell(column).kind != number {
		text = r.plainNumber(column, text, want)
	}
	amount, err := parseAmount(column, text)
	r.Check(column, err)
	return amount
}

// CashIn is AmountIn for money that changed hands, so that "1,000" is a thousand in a currency with no decimals.
func (r *Row) CashIn(column string, currency money.Currency) money.Amount {
	if text := r.Text(column); currency.Places() == 0 && r.cell(column).kind != number && oneThousandsMark.MatchString(text) {
		return money.Must(text[:len(text)-4] + text[len(text)-3:])
	}
	return r.AmountIn(column, currency)
}

var oneThousandsMark = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)

// parseAmount reads a plain number. A formula's result keeps its noise when it is saved as CSV.
func parseAmount(column, plain string) (money.Amount, error) {
	amount, err := money.Parse(column, plain)
	if err != nil && storedNumber.MatchString(plain) {
		return money.Parse(column, withoutNoise(decimal.RequireFromString(plain)).String())
	}
	return amount, err
}

// Whole reads a whole number that is not negative, such as a count of segments.
func (r *Row) Whole(column string) int {
	// It must fit an integer column.
	const most = 1<<31 - 1
	value := r.Amount(column).Decimal()
	if !value.IsInteger() || value.Sign() < 0 || value.IntPart() > most {
		r.Fail(column, "%.40q is not a whole number from 0 to %d", r.Text(column), most)
		return 0
	}
	return int(value.IntPart())
}

func (r *Row) plainNumber(column, text string, want money.Currency) string {
	n, ok := splitNumeral(text)
	point, comma := n.with("."), n.with(",")
	place := r.place(column)
	switch {
	case !ok || (point == "" && comma == ""):
		r.Fail(column, "%.40q is not a number such as 12.50", text)
	case want != "" && n.mark != "" && !marks(n.mark, want):
		r.Fail(column, "%.40q is not in %s; correct the amount or the currency", text, want)
	case r.cutAtComma(place, n):
		r.Fail(column, `%.40q and the cell after it look like one number, cut at its comma; write it with a point, or in quotation marks`, text)
	case comma == "" || comma == point:
		return point
	case point == "":
		return comma
	default:
		switch seen := r.styles(survey{place: place}, numeralStyle); {
		case seen == decimalComma:
			return comma
		// With commas between cells and none in the column, a point is the decimal point of plain CSV.
		case seen == decimalPoint, seen == 0 && r.table.separator == ',' && strings.Contains(n.digits, "."):
			return point
		}
		mark := strings.Trim(n.digits, "0123456789")
		r.Fail(column, "%.40q could be %s or %s, and the rest of the column does not settle it; write %s or %s0",
			text, point, comma, n.sign+strings.Replace(n.digits, mark, "", 1), n.sign+n.digits)
	}
	return ""
}

// cutAtComma catches an unquoted decimal comma whose extra cell pushed only empty ones past the header.
func (r *Row) cutAtComma(place int, n numeral) bool {
	header := r.table.header
	spilled := len(r.record.cells) > len(header) || (place+1 < len(header) && header[place+1] == "")
	if !spilled || r.table.separator != ',' || !isDigits(n.digits) {
		return false
	}
	return isDigits(strings.Replace(r.record.at(place+1).value(), ".", "", 1))
}

// marks reports whether a symbol or code can stand for the currency.
func marks(mark string, want money.Currency) bool {
	if currencyNamed(mark) == want {
		return true
	}
	unit, err := currency.ParseISO(string(want))
	if err != nil {
		return false
	}
	narrow := fmt.Sprint(currency.NarrowSymbol(unit))
	return slices.Contains([]string{narrow, string(want[:1]) + narrow, string(want[:2]) + narrow}, strings.ToUpper(mark))
}
