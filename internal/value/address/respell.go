package address

import (
	"regexp"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

// renumbering rewrites the whole of a national number, if it fits.
type renumbering struct {
	was *regexp.Regexp
	is  string
}

func from(was, is string) renumbering { return renumbering{regexp.MustCompile("^" + was + "$"), is} }

const argentina = "54"

// renumberings are by calling code. WhatsApp keeps the spelling that an account was opened under, and so do old
// address books. Each old spelling has a length or a start that the country now gives to nobody else.
var renumberings = map[string][]renumbering{
	// Mexico dropped its prefixes for mobile and long-distance calls in 2019.
	"52": {from(`(?:1|01|04[45])(\d{10})`, "$1")},
	// Argentina's ten digits are one line's alone. WhatsApp puts a 9 before them, and SMS often does not.
	argentina: {from(`((?:11|[23]\d)\d{8})`, "9$1")},
	// Brazil has put a 9 before every mobile number since 2016.
	"55": {from(`(\d\d)([6-9]\d{7})`, "${1}9$2")},
	// Colombia put 60 before fixed numbers in 2021.
	"57": {from(`([124-8][2-9]\d{6})`, "60$1")},
	// Vietnam shortened its long mobile numbers in 2018.
	"84": {
		from(`16([2-9]\d{7})`, "3$1"), from(`18([68]\d{7})`, "5$1"), from(`199(\d{7})`, "59$1"),
		from(`12([068]\d{7})`, "7$1"), from(`121(\d{7})`, "79$1"), from(`122(\d{7})`, "77$1"),
		from(`12([345]\d{7})`, "8$1"), from(`127(\d{7})`, "81$1"), from(`129(\d{7})`, "82$1"),
	},
	// Côte d'Ivoire put two digits for the operator before every number in 2021.
	"225": {
		from(`([0457][0-3]\d{6})`, "01$1"), from(`([04-9][4-6]\d{6})`, "05$1"), from(`([04-9][7-9]\d{6})`, "07$1"),
		from(`([23]\d8\d{5})`, "21$1"), from(`([23]\d0\d{5})`, "25$1"), from(`([23]\d{7})`, "27$1"),
	},
	// Benin put 01 before fixed and mobile numbers in 2024.
	"229": {from(`([24-69]\d{7})`, "01$1")},
	// Mauritius put a 5 before mobile numbers in 2013.
	"230": {from(`((?:25|[79]\d)\d{5})`, "5$1")},
	// Cameroon put a 6 before mobile numbers in 2014, and a 2 before fixed ones.
	"237": {from(`([5-79]\d{7})`, "6$1"), from(`((?:22|33)\d{6})`, "2$1")},
	// Gabon put a digit for the operator in place of the 0 in 2019, and made 0 its trunk prefix.
	"241": {
		from(`0?([256]\d{6})`, "6$1"), from(`0?([47]\d{6})`, "7$1"), from(`0?(1\d{6})`, "1$1"),
		from(`0((?:11|6\d|7\d)\d{6})`, "$1"),
	},
	// Ecuador put a 9 before mobile numbers in 2012.
	"593": {from(`([89]\d{7})`, "9$1")},
}

// Respelled is the one spelling of a number that its country writes, or once wrote, in several ways.
// Any other address is returned as it is.
func (a Address) Respelled() Address {
	plan, national := planOf(a.Digits())
	if plan == nil {
		return a
	}
	if modern := plan.renumbered(plan.withoutPrefixes(national)); modern != national {
		return Address("+" + plan.code + modern)
	}
	return a
}

func (p *plan) renumbered(national string) string {
	for _, change := range renumberings[p.code] {
		if change.was.MatchString(national) {
			return change.was.ReplaceAllString(national, change.is)
		}
	}
	return national
}

// withoutPrefixes removes what is dialled only within the country: a trunk prefix, and Argentina's 15.
func (p *plan) withoutPrefixes(national string) string {
	if p.code == argentina {
		return p.withoutFifteen(national)
	}
	rest, dialled := strings.CutPrefix(national, p.trunk)
	switch {
	case p.trunk == "" || !dialled || p.valid(national):
		return national
	// A trunk prefix other than 0 also starts real numbers, as Russia's 8 does in St Petersburg.
	case p.trunk[0] != '0' && p.possible(national):
		return national
	case !strings.HasPrefix(rest, "0") && p.possible(p.renumbered(rest)):
		return rest
	}
	return national
}

// A mobile number is dialled at home with 15 after its area code, which has two to four digits.
var argentineMobile = regexp.MustCompile(`^0?9?0?((?:11|[23]\d)\d{8}(?:\d\d)?)$`)

func (p *plan) withoutFifteen(national string) string {
	match := argentineMobile.FindStringSubmatch(national)
	switch {
	case match == nil:
		return national
	case len(match[1]) == len("1123456789"):
		return match[1]
	}
	if number, err := phonenumbers.Parse("+"+p.code+match[1], ""); err == nil {
		if mobile := phonenumbers.GetNationalSignificantNumber(number); mobile[0] == '9' {
			return mobile
		}
	}
	return national
}
