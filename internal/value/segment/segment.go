// Package segment counts the parts that an SMS is sent and billed in.
package segment

import (
	"strings"
	"unicode/utf16"
)

// The GSM 03.38 default alphabet, and the characters that take an escape before them.
const (
	basic = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?" +
		"¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
	extension = "\f^{}\\[~]|€"
)

// An encoding's parts are smaller once there are several: each then carries a header that joins them.
type encoding struct {
	alone, joined int
	width         func(rune) int
}

var (
	gsm7 = encoding{alone: 160, joined: 153, width: septets}
	ucs2 = encoding{alone: 70, joined: 67, width: utf16.RuneLen}
)

// Count returns how many segments text takes. An empty message takes one.
func Count(text string) int {
	if strings.ContainsFunc(text, func(r rune) bool { return septets(r) == 0 }) {
		return ucs2.count(text)
	}
	return gsm7.count(text)
}

// count never splits an escaped character or a surrogate pair between two parts.
func (e encoding) count(text string) int {
	parts, used, total := 1, 0, 0
	for _, r := range text {
		width := e.width(r)
		if used+width > e.joined {
			parts, used = parts+1, 0
		}
		used += width
		total += width
	}
	if total <= e.alone {
		return 1
	}
	return parts
}

// septets is zero for a character that GSM-7 lacks.
func septets(r rune) int {
	switch {
	case strings.ContainsRune(basic, r):
		return 1
	case strings.ContainsRune(extension, r):
		return 2
	}
	return 0
}
