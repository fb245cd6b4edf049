package segment

import (
	"slices"
	"strings"
)

const (
	escape = 0x1B
	// extensionCodes follow the escape, in the order of extension's characters.
	extensionCodes = "\x0A\x14\x28\x29\x2F\x3C\x3D\x3E\x40\x65"
)

var (
	// An escape that leads nowhere is shown as a space.
	basicByCode     = slices.Insert([]rune(basic), escape, ' ')
	extensionByCode = []rune(extension)
)

// FromGSM reads the default alphabet, at one character a byte. Text with an eighth bit set is not in it, and stays as it is.
func FromGSM(raw string) string {
	var text strings.Builder
	for i := 0; i < len(raw); i++ {
		if int(raw[i]) >= len(basicByCode) {
			return raw
		}
		character := basicByCode[raw[i]]
		if raw[i] == escape && i+1 < len(raw) {
			if at := strings.IndexByte(extensionCodes, raw[i+1]); at >= 0 {
				character, i = extensionByCode[at], i+1
			}
		}
		text.WriteRune(character)
	}
	return text.String()
}
