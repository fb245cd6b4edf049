package address

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// E.164 numbers run from Niue's 7 digits to the standard's 15.
	minDigits, maxDigits = 7, 15
	// Short codes are at most 8 digits long.
	maxShortCode = 8
)

// writing is an address as it was written, before anything is made of it.
type writing struct {
	text string
	// digits is empty for a name or an ID with letters.
	digits string
	plus   bool
	// firstGroup is the digits before the first punctuation.
	firstGroup string
}

func read(field, written string) (writing, error) {
	written = withoutScheme(strings.TrimSpace(written))
	if err := text.CheckID(field, written); err != nil {
		return writing{}, err
	}
	found := writing{text: written}
	var digits []byte
	for _, r := range strings.Replace(width.Fold.String(written), "(0)", "", 1) {
		switch {
		case unicode.IsDigit(r):
			digits = append(digits, asciiDigit(r))
		case r == '+' && !found.plus && len(digits) == 0:
			found.plus = true
		// Invisible direction marks come with a number that is copied from a phone.
		case unicode.Is(unicode.Cf, r):
		case strings.ContainsRune("()./−", r), unicode.In(r, unicode.Zs, unicode.Pd):
			if found.firstGroup == "" {
				found.firstGroup = string(digits)
			}
		default:
			return writing{text: written, plus: written[0] == '+'}, nil
		}
	}
	found.digits = string(digits)
	return found, nil
}

// withoutScheme removes a prefix that only names the way to a phone number.
// Others, such as "messenger:", say that what follows is not one.
func withoutScheme(text string) string {
	scheme, rest, found := strings.Cut(text, ":")
	if !found || strings.Contains(rest, ":") {
		return text
	}
	switch strings.ToLower(scheme) {
	case "tel", "sms", "mms", "rcs", "whatsapp", "viber":
		rest, _, _ = strings.Cut(rest, ";")
		return strings.TrimSpace(rest)
	}
	return text
}

// asciiDigit relies on Unicode listing each script's digits in order, from zero.
func asciiDigit(digit rune) byte {
	zero := digit
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + byte((digit-zero)%10)
}

func (w writing) punctuated() bool { return w.firstGroup != "" && w.firstGroup != w.digits }

// plain reads what needs no knowledge of countries: a name, a short code, or a number with + or 00.
func (w writing) plain() (Address, bool) {
	dialled, zeros := strings.CutPrefix(w.digits, "00")
	switch {
	case w.digits == "":
		return Address(w.text), !w.plus
	case len(w.digits) < minDigits:
		return Address(w.digits), true
	case zeros:
		return international(dialled)
	case w.plus:
		return international(w.digits)
	}
	return "", false
}

func international(digits string) (Address, bool) {
	spelled := Address("+" + digits).Respelled()
	return spelled, len(spelled) > minDigits && len(spelled) <= len("+")+maxDigits && allDigits(digits) && digits[0] != '0'
}

func (w writing) clipped() string { return text.Clip(w.text, 40) }
