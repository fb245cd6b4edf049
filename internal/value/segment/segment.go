// Package segment counts the parts that an SMS is sent and billed in.
package segment

import (
	"strings"
	"unicode/utf16"

	"github.com/rivo/uniseg"
)

// Max is well past the 255 parts that one SMS can join, and keeps a wrong field from multiplying a price.
const Max = 1000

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

// count never splits what a reader sees as one character, such as a flag, unless no part could hold it.
func (e encoding) count(text string) int {
	parts, used, total := 1, 0, 0
	add := func(width int) {
		if used+width > e.joined {
			parts, used = parts+1, 0
		}
		used += width
		total += width
	}
	for state := -1; text != ""; {
		var character string
		character, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		// Unicode makes one character of CR LF, and SMS two.
		if width := e.widthOf(character); width <= e.joined && character != "\r\n" {
			add(width)
			continue
		}
		for _, r := range character {
			add(e.width(r))
		}
	}
	if total <= e.alone {
		return 1
	}
	return parts
}

func (e encoding) widthOf(character string) (width int) {
	for _, r := range character {
		width += e.width(r)
	}
	return width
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
