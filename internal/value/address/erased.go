package address

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// An erased address is erased-TAG, or erased-TAG-COUNTRY-DIGITS where pricing needs to know the place.
const erasedPrefix = "erased-"

// Six hidden digits leave a million numbers that an erased one may have been.
const hiddenDigits = 6

// Erased reports whether the address stands in for a person who was erased.
func (a Address) Erased() bool { return strings.HasPrefix(string(a), erasedPrefix) }

// StandIn makes an address that names nobody, but that a rate card prices as it does a. It keeps the country and
// the first digits, and at least as many of those as a rate depends on.
func (a Address) StandIn(priced int) Address {
	standIn := Address(erasedPrefix + strings.ToLower(rand.Text()[:8]))
	code, digits := a.CallingCode(), a.Leading()
	if code == "" {
		return standIn
	}
	return standIn + Address("-"+string(a.Country())+"-"+digits[:max(len(code), len(digits)-hiddenDigits, priced)])
}

// Leading is what a rate's prefix is matched against. A WhatsApp user ID has only its country's calling code.
func (a Address) Leading() string {
	if digits := a.Digits(); digits != "" {
		return digits
	}
	if _, digits := a.erasedPlace(); digits != "" {
		return digits
	}
	return plans().codeOf[a.userCountry()]
}

func (a Address) erasedPlace() (Country, string) {
	if !a.Erased() {
		return "", ""
	}
	if parts := strings.Split(string(a), "-"); len(parts) == 4 && allDigits(parts[3]) {
		return Country(parts[2]), parts[3]
	}
	return "", ""
}

// Personal is the part of the address that stands for one person wherever it is written. It is empty for a short code or a name.
func (a Address) Personal() string {
	if a.Erased() || (a.Digits() == "" && len(a) <= maxSenderName) {
		return ""
	}
	return strings.TrimPrefix(string(a), "+")
}

// Mark is 12 bits of the address: enough to tell a group's recipients apart, and too few to find a number by.
// One in 4,096 other recipients shares it, and is not billed for that message if their first status comes after the erasure.
func (a Address) Mark() string {
	return fmt.Sprintf("%s%x", erasedPrefix, sha256.Sum256([]byte(a)))[:len(erasedPrefix)+3]
}

// Marks is the marks of one person's addresses.
type Marks string

// MarksOf keeps no more of the addresses than their marks.
func MarksOf(addresses ...Address) (marks Marks) {
	for _, a := range addresses {
		marks += Marks(a.Mark())
	}
	return marks
}

// Fit reports that the address may be one of theirs.
func (m Marks) Fit(a Address) bool { return a != "" && strings.Contains(string(m), a.Mark()) }

var recipientInKey = regexp.MustCompile(`:\+\d{7,}`)

// Veil puts the addresses' marks in their place in a provider's ID, such as that of a group message for one recipient.
func Veil(id string, addresses ...Address) string {
	// A group's key keeps the spelling that its number had when the key was defined.
	if strings.Contains(id, ":+") {
		id = recipientInKey.ReplaceAllStringFunc(id, func(found string) string { return ":" + Address(found[1:]).Mark() })
	}
	for _, a := range addresses {
		if personal := a.Personal(); personal != "" && strings.Contains(id, personal) {
			id = strings.NewReplacer(string(a), a.Mark(), personal, a.Mark()).Replace(id)
		}
	}
	return id
}
