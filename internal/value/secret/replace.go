package secret

import (
	"encoding/hex"
	"net/url"
	"strings"
)

// A URL within JSON within a form has this many layers of escapes.
const maxLayers = 3

// Replace puts a stand-in wherever a text has the secret, even under the usual escapes of a URL or JSON.
func (t Text) Replace(in, standIn string) string {
	// PHP and Java escape a tilde, which Go leaves.
	escapable := url.QueryEscape(string(t)) != string(t) || strings.Contains(string(t), "~")
	for layers := 0; layers == 0 || (escapable && layers <= maxLayers && strings.ContainsAny(in, `%\`)); layers++ {
		var replaced strings.Builder
		bounds, from := t.bounds(in, layers), 0
		for i := 0; i < len(bounds); i += 2 {
			replaced.WriteString(in[from:bounds[i]] + standIn)
			from = bounds[i+1]
		}
		in = replaced.String() + in[from:]
	}
	return in
}

// bounds are where the secret starts and ends, each time that it is in a text under that many layers of escapes.
func (t Text) bounds(in string, layers int) (bounds []int) {
	if layers == 0 {
		for from, at := 0, t.Find(in); at >= 0; at = t.Find(in[from:]) {
			from += at + len(t)
			bounds = append(bounds, from-len(t), from)
		}
		return bounds
	}
	var plain strings.Builder
	for rest := in; rest != ""; {
		first, length := firstByte(rest)
		plain.WriteByte(first)
		rest = rest[length:]
	}
	if plain.Len() == len(in) {
		return nil
	}
	bounds = t.bounds(plain.String(), layers-1)
	at, read := 0, 0
	for i, bound := range bounds {
		for ; read < bound; read++ {
			_, length := firstByte(in[at:])
			at += length
		}
		bounds[i] = at
	}
	return bounds
}

// firstByte undoes the escape that a text starts with, if it does.
func firstByte(in string) (first byte, length int) {
	var digits string
	switch {
	case in[0] == '%' && len(in) >= 3:
		digits, length = in[1:3], 3
	case in[0] != '\\' || len(in) == 1:
		return in[0], 1
	case len(in) >= 6 && in[1:4] == "u00":
		digits, length = in[4:6], 6
	default:
		return in[1], 2
	}
	var decoded [1]byte
	if _, err := hex.Decode(decoded[:], []byte(digits)); err != nil {
		return in[0], 1
	}
	return decoded[0], length
}
