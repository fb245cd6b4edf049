// Package mention finds the IDs and numbers in a raw request, whatever its provider
// and however little of it could be read. They prove nothing, and serve search and erasure alone.
package mention

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"unicode"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/text"
)

// A request of 1,000 statuses has about half as many.
const maxWords = 10_000

// In lists each value of a JSON or form body, or of the URL, that could be an ID or a phone number. Numbers are spelled as we spell them.
func In(target string, body []byte, except ...string) []string {
	words, seen := []string{}, map[string]bool{}
	for _, word := range except {
		seen[word] = true
	}
	add := func(word string) {
		if !seen[word] {
			seen[word], words = true, append(words, word)
		}
	}
	for value := range values(target, body) {
		if len(words) >= maxWords {
			break
		}
		if seen[value] || text.CheckID("", value) != nil {
			continue
		}
		if !strings.ContainsFunc(value, unicode.IsSpace) {
			add(value)
		}
		for _, parse := range []func(string, string) (address.Address, error){address.Parse, address.ParseInternational} {
			if number, err := parse("", value); err == nil && number.Digits() != "" {
				add(string(number))
			}
		}
	}
	return words
}

func values(target string, body []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		_, query, _ := strings.Cut(target, "?")
		if start := bytes.TrimSpace(body); !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
			query, body = query+"&"+string(body), nil
		}
		for pair := range strings.SplitSeq(query, "&") {
			_, escaped, _ := strings.Cut(pair, "=")
			if value, err := url.QueryUnescape(escaped); err == nil && !yield(value) {
				return
			}
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			isName := bytes.HasPrefix(bytes.TrimLeft(body[decoder.InputOffset():], " \t\r\n"), []byte(":"))
			switch token.(type) {
			case string, json.Number:
				if !isName && !yield(fmt.Sprint(token)) {
					return
				}
			}
		}
		// After a flaw, whatever stands between quotes may be a value.
		for piece := range bytes.FieldsFuncSeq(body[decoder.InputOffset():], func(r rune) bool { return r == '"' || r == '\'' }) {
			if !bytes.ContainsAny(piece, "{}[],") && !yield(string(bytes.Trim(piece, ": "))) {
				return
			}
		}
	}
}
