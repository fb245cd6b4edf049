package erasure

import (
	"regexp"
	"strings"

	"github.com/hookledger/hookledger/internal/value/address"
)

// gap matches the punctuation that people type between digits, plain or URL-encoded.
const gap = `(?:[ .()/+-]|%2[089BF]){0,4}`

// Fewer digits than this, with no calling code before them, could be anything.
const leastNational = 7

// identifyingPart is the part of an address that identifies the person wherever it appears, or "".
func identifyingPart(known address.Address) string {
	if len(known) >= leastNational && strings.Trim(string(known), "0123456789") == "" {
		return string(known)
	}
	return known.Personal()
}

// spellings is a pattern for the person's addresses as they may be typed, in the syntax that Go and PostgreSQL share.
// Its two groups are the characters before and after. It is empty where the address is only a short code or a name.
func (p person) spellings() string {
	var each []string
	for _, known := range p.addresses {
		code := known.CallingCode()
		switch national := strings.TrimPrefix(known.Digits(), code); {
		case national != "":
			dialled := `(?:(?:\+|%2B|00)?` + code + gap + `)`
			if len(national) >= leastNational {
				dialled += `?`
			}
			each = append(each, dialled+`\(?(?:0`+gap+`)?`+strings.Join(strings.Split(national, ""), gap))
		case identifyingPart(known) != "":
			each = append(each, regexp.QuoteMeta(identifyingPart(known)))
		}
	}
	if len(each) == 0 {
		return ""
	}
	return `(^|[^0-9+]|%2[089])(?:` + strings.Join(each, "|") + `)($|[^0-9])`
}
