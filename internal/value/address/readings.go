package address

import (
	"regexp"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

const (
	// Ten digits with no plus are more often a national number than an international one.
	maxNational = 10
	// minID is the length from which bare digits are taken for an ID, such as a Messenger page's.
	minID = 14
)

// homeSpelling is how a country's people write its numbers, where that starts with no 0 to give it away.
type homeSpelling struct {
	code, trunk string
	length      int
}

// homeSpellings leaves out numbers of up to eight digits, which are never read as international.
var homeSpellings = []homeSpelling{
	{code: "91", length: 10}, {code: "52", length: 10}, {code: "57", length: 10}, {code: "39", length: 10},
	{code: "30", length: 10}, {code: "977", length: 10},
	{code: "86", length: 11}, {code: "55", length: 11}, {code: "7", trunk: "8", length: 11},
	{code: "34", length: 9}, {code: "48", length: 9}, {code: "351", length: 9}, {code: "420", length: 9},
	{code: "56", length: 9}, {code: "51", length: 9},
}

var (
	// The shape alone, as new area codes open every year.
	northAmerican = regexp.MustCompile(`^[2-9]\d\d[2-9]\d{6}$`)
	// North America keeps 555 for examples, which providers' samples and people's trials use.
	northAmericanExample = regexp.MustCompile(`^1(?:555\d{4}|555\d{7}|[2-9]\d\d555\d{4})$`)
	// The part of a Mexican number after its area code starts with no 0, which libphonenumber does not check.
	notMexican = regexp.MustCompile(`^(?:(?:33|5[56]|81)0|(?:[24679]\d|3[^3]|5[^56]|8[^1])\d0)`)
)

// readings is what digits with no + or 00 may mean. Either may be empty.
type readings struct {
	// abroad takes the first digits for a calling code, and home takes none.
	abroad, home Address
}

func (w writing) readings() readings {
	found := readings{home: homeReading(w.digits)}
	spelled, fits := international(w.digits)
	plan, national := planOf(spelled.Digits())
	if !fits || plan == nil || len(w.digits) <= maxShortCode || len(w.digits) >= maxDigits {
		return found
	}
	// A leading bracket holds an area code.
	setOff := w.firstGroup == plan.code && !strings.HasPrefix(w.text, "(")
	switch {
	case len(w.digits) <= maxNational || len(w.digits) >= minID:
		if (setOff || !w.punctuated() || found.home != "") && plan.valid(national) {
			found.abroad = spelled
		}
	case plan.code == northAmerica:
		if northAmericanExample.MatchString(w.digits) || (setOff && northAmerican.MatchString(national)) {
			return readings{abroad: spelled}
		}
		if northAmerican.MatchString(national) {
			found.abroad = spelled
		}
	case plan.possible(national):
		found.abroad = spelled
	}
	return found
}

// homeReading is the first country's mobile number that its people would write as these digits.
func homeReading(digits string) Address {
	if northAmerican.MatchString(digits) {
		return Address("+" + northAmerica + digits)
	}
	for _, home := range homeSpellings {
		national, dialled := strings.CutPrefix(digits, home.trunk)
		if len(digits) != home.length || !dialled || (home.code == "52" && notMexican.MatchString(digits)) {
			continue
		}
		switch phonenumbers.GetNumberType(plans().byCode[home.code].phone(national)) {
		case phonenumbers.MOBILE, phonenumbers.FIXED_LINE_OR_MOBILE:
			return Address("+" + home.code + national)
		default:
		}
	}
	return ""
}
