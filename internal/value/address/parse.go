package address

import (
	"strings"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Parse reads a webhook's address, and gives a number the same spelling whichever provider
// carried it. What cannot be placed in a country stays as it was sent, as the event is authentic.
func Parse(field, written string) (Address, error) {
	if digits, plus := strings.CutPrefix(written, "+"); plus {
		if number, ok := international(digits); ok {
			return number, nil
		}
	}
	w, err := read(field, written)
	if err != nil {
		return "", err
	}
	if plain, ok := w.plain(); ok {
		return plain, nil
	}
	if w.plus {
		return Address(w.text), nil
	}
	if number, ok := w.sent(); ok {
		return number, nil
	}
	// Its punctuation may be all that tells a national number from a foreign one.
	if _, foreign := (writing{text: w.digits, digits: w.digits}).sent(); foreign {
		return Address(w.text), nil
	}
	return Address(w.digits), nil
}

// sent reads digits with no plus as a program means them. Programs often send E.164
// without its plus, so a whole number in use is taken for that, even if China writes one alike.
func (w writing) sent() (Address, bool) {
	found := w.readings()
	if found.abroad == "" || found.home == "" {
		return found.abroad, found.abroad != ""
	}
	plan, national := planOf(found.abroad.Digits())
	return found.abroad, len(w.digits) > maxNational && !w.punctuated() && plan.valid(national)
}

// ParseInternational is Parse for a provider that documents its numbers as international with no plus.
// It is believed, whatever the length. Short codes and names stay as they are.
func ParseInternational(field, written string) (Address, error) {
	w, err := read(field, written)
	if err != nil {
		return "", err
	}
	number, fits := international(w.digits)
	plan, national := planOf(number.Digits())
	// Few countries have numbers as short as a long short code.
	if fits && plan != nil && (len(w.digits) > maxShortCode || plan.possible(national) || northAmericanExample.MatchString(w.digits)) {
		return number, nil
	}
	return Parse(field, written)
}

// ParseTyped reads an address that a person typed or saved in a file. It takes short codes,
// names and IDs too, but a number with no + or 00 only where that has one reading.
func ParseTyped(field, written string) (Address, error) {
	w, err := read(field, withoutTextMark(written))
	if err != nil {
		return "", err
	}
	if plain, ok := w.plain(); ok {
		return plain, nil
	}
	if w.plus {
		return "", fault.Invalid(field, "%q is not an international number such as +12025550100", w.clipped())
	}
	found := w.readings()
	codeOrID := !w.punctuated() && w.digits[0] != '0' && (len(w.digits) <= maxShortCode || len(w.digits) >= minID)
	switch {
	case found.abroad != "" && found.home != "":
		return "", fault.Invalid(field, "%q could be %s (%s) or %s (%s); write it with + and its country code",
			w.clipped(), found.home, found.home.Country().Name(), found.abroad, found.abroad.Country().Name())
	case found.abroad != "":
		return found.abroad, nil
	case codeOrID:
		return Address(w.digits), nil
	case found.home != "":
		return "", fault.Invalid(field, "%q has no country code; write it like %s (%s)", w.clipped(), found.home, found.home.Country().Name())
	}
	return "", fault.Invalid(field, "%q has no country code; write it like +12025550100", w.clipped())
}

// withoutTextMark removes the apostrophe with which a spreadsheet keeps a number's plus or zeros.
func withoutTextMark(written string) string {
	rest, marked := strings.CutPrefix(strings.TrimSpace(written), "'")
	if w, err := read("", rest); marked && err == nil && w.digits != "" {
		return rest
	}
	return written
}
