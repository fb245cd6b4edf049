package address

import (
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// E.164 numbers run from Niue's 7 digits to the standard's 15.
	minDigits, maxDigits = 7, 15
	// Short codes are at most 8 digits long.
	maxShortCode = 8
	// Ten digits with no plus are more often a national number than an international one.
	maxNational = 10
)

// Parse gives a number the same spelling whichever provider carried it. Short
// codes, names and IDs that are not numbers stay as they are.
func Parse(field, written string) (Address, error) {
	if digits, plus := strings.CutPrefix(written, "+"); plus && fitsE164(digits) {
		return modern(written), nil
	}
	written = withoutScheme(strings.TrimSpace(written))
	if err := text.CheckID(field, written); err != nil {
		return "", err
	}
	digits, plus, numeric := readDigits(written)
	switch {
	case !numeric && written[0] != '+':
		return Address(written), nil
	case plus && fitsE164(digits):
		return modern("+" + digits), nil
	case numeric && len(digits) < minDigits:
		return Address(digits), nil
	case plus || !numeric:
		return "", fault.Invalid(field, "%q is not an international number such as +12025550100", text.Clip(written, 40))
	}
	// A leading bracket holds an area code, which must not be read as a country's.
	if number, ok := international(digits); ok && (written[0] != '(' || len(digits) > maxNational) {
		return number, nil
	}
	if digits != written && len(digits) > maxShortCode {
		return "", fault.Invalid(field, "%q has no country code; write it like +12025550100", text.Clip(written, 40))
	}
	return Address(digits), nil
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

// readDigits drops the punctuation that people put in numbers, and the
// invisible direction marks that come with a number copied from a phone.
func readDigits(text string) (digits string, plus, numeric bool) {
	var kept []byte
	for _, r := range strings.Replace(text, "(0)", "", 1) {
		switch {
		case '0' <= r && r <= '9':
			kept = append(kept, byte(r))
		case r == '+' && !plus && len(kept) == 0:
			plus = true
		case strings.ContainsRune("()./", r), unicode.In(r, unicode.Zs, unicode.Pd, unicode.Cf):
		default:
			return "", false, false
		}
	}
	return string(kept), plus, len(kept) > 0
}

func fitsE164(digits string) bool {
	return len(digits) >= minDigits && len(digits) <= maxDigits && digits[0] != '0' &&
		!strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// international reads digits that came with no plus, as Vonage and WhatsApp send them.
func international(digits string) (Address, bool) {
	digits, dialled := strings.CutPrefix(digits, "00")
	if !fitsE164(digits) || (!dialled && len(digits) <= maxShortCode) {
		return "", false
	}
	spelled := modern("+" + digits)
	if dialled {
		return spelled, true
	}
	number, err := phonenumbers.Parse(string(spelled), "")
	if err != nil {
		return "", false
	}
	if len(digits) <= maxNational {
		return spelled, phonenumbers.IsValidNumber(number)
	}
	// Length alone decides here: fictional and newly opened ranges are not "valid".
	return spelled, possible(number)
}

func possible(number *phonenumbers.PhoneNumber) bool {
	return phonenumbers.IsPossibleNumberWithReason(number) == phonenumbers.IS_POSSIBLE
}

// modern rewrites the retired forms that WhatsApp still uses for older accounts.
func modern(number string) Address {
	switch {
	case len(number) == len("+5215512345678") && strings.HasPrefix(number, "+521"):
		// Mexico dropped the 1 before mobile numbers in 2019.
		return Address("+52" + number[4:])
	case len(number) == len("+551187654321") && strings.HasPrefix(number, "+55") && number[5] >= '6':
		// Brazil has put a 9 before every mobile number since 2016.
		return Address(number[:5] + "9" + number[5:])
	}
	return Address(number)
}
