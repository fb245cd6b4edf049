package rates

import (
	"strings"
	"unicode"
)

// fold leaves of a channel or category what is compared: not its case, spaces, hyphens or underscores.
func fold[Word ~string](word Word) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, string(word))
}

// folded is fold in SQL, for a stored word, which is in lower case and has no spaces.
func folded(column string) string { return "translate(" + column + ", '-_', '')" }

func sameWord[Word ~string](a, b Word) bool { return a == b || fold(a) == fold(b) }

// baseCategories are WhatsApp's own, of which its other categories are variants.
var baseCategories = []string{"marketing", "utility", "authentication", "service"}

// baseOf is marketing for group_marketing and marketing_lite. It is folded.
func baseOf(category string) string {
	word := strings.TrimPrefix(fold(category), "group")
	for _, base := range baseCategories {
		if strings.HasPrefix(word, base) {
			return base
		}
	}
	return word
}

// foldedBase is baseOf in SQL.
func foldedBase(column string) string {
	word := `regexp_replace(` + folded(column) + `, '^group', '')`
	return `coalesce(substring(` + word + ` FROM '^(` + strings.Join(baseCategories, "|") + `)'), ` + word + `)`
}

// fit is how well a rate's category suits a message's; a higher one wins.
type fit int

const (
	otherCategory fit = iota
	anyCategory
	baseCategory
	sameCategory
)

func categoryFit(rate, message string) fit {
	switch {
	case rate == "":
		return anyCategory
	case sameWord(rate, message):
		return sameCategory
	case fold(rate) == baseOf(message):
		return baseCategory
	default:
		return otherCategory
	}
}
