package rates

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/hookledger/hookledger/internal/value/fault"
)

var (
	// No country code starts with 0, and no number has more than 15 digits.
	prefixShape = regexp.MustCompile(`^(?:\+|00)?([1-9]\d{0,14})$`)
	prefixMarks = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "")
	digitRuns   = regexp.MustCompile(`\d+`)
	// Separators that occur between two prefixes, and never inside one.
	rangeMarks = regexp.MustCompile(`\d\)? *(\.\.+|…|~|to|through) *\(?\+?\d`)
	listMarks  = regexp.MustCompile(`\d\)? *([,;/|&\n]|and|or|\+) *\(?\+?\d`)
)

// parsePrefix reads one prefix. What could also be a range or a list is refused, with both readings.
func parsePrefix(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" || text == wildcard {
		return "", nil
	}
	// A data frame saves 44 as 44.0.
	written := strings.TrimSuffix(strings.TrimSuffix(strings.Map(plainMark, width.Narrow.String(text)), wildcard), ".0")
	parts := digitRuns.FindAllString(strings.TrimPrefix(written, "00"), -1)
	if several := severalPrefixes(written, parts); several != "" {
		return "", fault.Invalid("prefix", "%.40q could be %s, or the one prefix %.40s; write each prefix on its own, without marks",
			text, several, strings.Join(parts, ""))
	}
	match := prefixShape.FindStringSubmatch(prefixMarks.Replace(written))
	if match == nil || written[0] == '-' || strings.HasSuffix(written, "-") || strings.Contains(written, "(0)") {
		return "", fault.Invalid("prefix", "%.40q is not one prefix that starts with a country code, such as 44 or +1202; leave it empty for every address", text)
	}
	return match[1], nil
}

// plainMark evens out the dashes and spaces that an editor puts in, and drops invisible marks.
func plainMark(r rune) rune {
	switch {
	case unicode.Is(unicode.Pd, r) || r == '−':
		return '-'
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1
	default:
		return r
	}
}

// severalPrefixes describes how text reads as more than one prefix. It is empty where it cannot.
func severalPrefixes(written string, parts []string) string {
	if len(parts) < 2 {
		return ""
	}
	last := parts[len(parts)-1]
	first := strings.Join(parts[:len(parts)-1], "")
	before, after, dashed := cutAtDash(written)
	switch {
	case rangeMarks.MatchString(written) || (dashed && spans(before, after)):
		if dashed {
			first, last = before, after
		}
		return "the range from " + clipped(first) + " to " + clipped(first[:max(0, len(first)-len(last))]+last)
	case listMarks.MatchString(written) || (!strings.ContainsAny(written, "-(") && alike(parts)):
		return "the prefixes " + clipped(strings.Join(parts[:len(parts)-1], ", ")) + " and " + clipped(last)
	default:
		return ""
	}
}

func clipped(digits string) string { return digits[:min(len(digits), 40)] }

// cutAtDash gives the digits on each side of a dash: the middle one of several, as in 1-202-1-205, or else the last.
func cutAtDash(written string) (before, after string, found bool) {
	sides := strings.Split(strings.TrimPrefix(written, "00"), "-")
	cut := len(sides) - 1
	if len(sides)%2 == 0 && strings.Trim(sides[0], "+ ") == strings.Trim(sides[len(sides)/2], "+ ") {
		cut = len(sides) / 2
	}
	digits := func(sides []string) string {
		return strings.Join(digitRuns.FindAllString(strings.Join(sides, ""), -1), "")
	}
	if cut == 0 {
		return "", "", false
	}
	before, after = digits(sides[:cut]), strings.TrimLeft(digits(sides[cut:]), "0")
	// Dashes that go on grouping a North American number, as in 1-202-555, make no range.
	grouped := len(sides) > 2 && digits(sides[:1]) == "1" && len(digits(sides[1:2])) == 3 && cut == len(sides)-1
	return before, after, before != "" && after != "" && !grouped
}

// spans reports digits that can end a range: as many as its start, or its last few, as in 447-9.
func spans(first, last string) bool {
	switch {
	case len(last) > len(first):
		return false
	case len(countriesOf(first)) > 0:
		// A calling code and what follows it, as in 44-20 or 44-77, unless both could be codes, as in 44-49 or 1-9.
		return len(last) == len(first) && last > first && (len(last) == 1 || last[0] == first[0] || len(countriesOf(last)) > 0)
	default:
		return len(last) == len(first) || last > first[len(first)-len(last):]
	}
}

// alike reports groups that repeat their beginning, as in "447 448" and "44 45", which is no way to space one prefix.
func alike(parts []string) bool {
	first, second := parts[0], parts[1]
	return len(first) > 1 && len(first) == len(second) && first < second && first[:len(first)-1] == second[:len(first)-1]
}
