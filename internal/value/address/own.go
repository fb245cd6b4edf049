package address

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nyaruka/phonenumbers"

	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	minShortCode = 3
	// maxDisplayName is the longest name with spaces that a channel shows as a sender: an RCS agent's.
	maxDisplayName = 40
)

var (
	// placeholder is matched against a name's letters and digits, in lower case.
	placeholder = regexp.MustCompile(`^(?:na|nan|nil|null|none|no|nothing|tb[acd]|todo|unknown|undefined|unassigned|pending|missing|` +
		`empty|blank|true|false|x+|(?:no|none)(?:numbers?|phone|data)?(?:yet)?|not(?:applicable|available|assigned|set|known|provided|yet)|` +
		`tobe(?:assigned|confirmed|decided|determined)|same(?:asabove)?|see(?:above|below|notes?))$`)
	spreadsheetError = regexp.MustCompile(`^(?:#[\p{Lu}/0_ ]+[!?]|#N/?[ADV]|#NV|Err:\d+|\d(?:[.,]\d+)?[eE]\+\d+)$`)
	redacted         = regexp.MustCompile(`^[\d ().-]*[xX*•]{3,}[\dxX*• ().-]*$`)
	mistyped         = regexp.MustCompile(`^(?:[ ().-]*[\dOoIl]){9,}$`)
	numberWithNote   = regexp.MustCompile(`(?i)(?:^|[\s(=+"'])\d(?:[ ().-]{0,2}\d){6,}(?:$|[\s(),;/|#"']|x\d|ext)`)
)

// ParseOwn reads one of our addresses, for an account to own. It is ParseTyped,
// less what no message can come from: placeholders, notes and numbers that are cut short.
func ParseOwn(field, written string) (Address, error) {
	own, err := ParseTyped(field, written)
	if err != nil {
		return "", err
	}
	if cause := own.whyNotOwnable(); cause != "" {
		return "", fault.Invalid(field, "%.40q %s", strings.TrimSpace(written), cause)
	}
	return own, nil
}

func (a Address) whyNotOwnable() string {
	switch written := string(a); {
	case written[0] == '+':
		return whyNoNumber(a.Digits())
	case !allDigits(written):
		return whyNoName(written)
	case len(written) < minShortCode || strings.Trim(written, "0") == "":
		return "is too short for a short code, or is only zeros"
	}
	return ""
}

// whyNoNumber lets a long number pass outside North America: providers rent out such virtual ones.
func whyNoNumber(digits string) string {
	plan, national := planOf(digits)
	if plan == nil {
		return "starts with no country's calling code"
	}
	switch length := phonenumbers.IsPossibleNumberWithReason(plan.phone(national)); {
	case plan.code == northAmerica && len(national) != plan.usualLength:
		return "needs ten digits after +1"
	case length == phonenumbers.TOO_SHORT:
		return "has too few digits after +" + plan.code
	}
	return ""
}

func whyNoName(name string) string {
	word := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	switch {
	case spreadsheetError.MatchString(name):
		return "is a spreadsheet's error or a number that it damaged; type the number again, as text"
	case word == "" || placeholder.MatchString(word):
		return "is a placeholder; leave it out"
	case redacted.MatchString(name):
		return "has digits hidden; write the whole number"
	case mistyped.MatchString(name):
		return "has a letter where a digit belongs"
	case numberWithNote.MatchString(name):
		return "has more than a number in it; write one number alone, like +12025550100"
	case strings.ContainsFunc(name, unicode.IsSpace) && utf8.RuneCountInString(name) > maxDisplayName:
		return "is too long for a sender's name"
	}
	return ""
}
