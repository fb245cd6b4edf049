package twilio

import (
	"net/url"
	"slices"
	"strings"
)

// signedURL is a URL cut at its query. Neither half is decoded, since a signature covers the exact text.
type signedURL struct{ base, query string }

// splitURL drops the fragment, which Twilio neither sends nor signs.
func splitURL(text string) signedURL {
	text, _, _ = strings.Cut(text, "#")
	base, query, _ := strings.Cut(text, "?")
	return signedURL{base, query}
}

func (u signedURL) String() string {
	if u.query == "" {
		return u.base
	}
	return u.base + "?" + u.query
}

// values skips a parameter that cannot be decoded: the URL may carry others than ours.
func (u signedURL) values() url.Values {
	values, _ := url.ParseQuery(u.query)
	return values
}

// spellings lists the ways in which Twilio is known to write one URL when it
// signs: with and without the port, and with the query escaped differently.
func (u signedURL) spellings() []string {
	var all []string
	for _, base := range portSpellings(u.base) {
		for _, query := range querySpellings(u.query) {
			if spelling := (signedURL{base, query}).String(); !slices.Contains(all, spelling) {
				all = append(all, spelling)
			}
		}
	}
	return all
}

func portSpellings(base string) []string {
	parsed, err := url.Parse(base)
	if err != nil {
		return []string{base}
	}
	switch {
	case parsed.Port() != "":
		parsed.Host = strings.TrimSuffix(parsed.Host, ":"+parsed.Port())
	case parsed.Scheme == "https":
		parsed.Host += ":443"
	default:
		parsed.Host += ":80"
	}
	return []string{base, parsed.String()}
}

// JavaScript's encodeURIComponent, starting from Go's QueryEscape.
var componentEscapes = strings.NewReplacer("+", "%20", "%27", "'", "%21", "!", "%28", "(", "%29", ")", "%2A", "*")

func querySpellings(query string) []string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		parts := strings.SplitN(pair, "=", 2)
		for j, part := range parts {
			if decoded, err := url.QueryUnescape(part); err == nil {
				parts[j] = url.QueryEscape(decoded)
			}
		}
		pairs[i] = strings.Join(parts, "=")
	}
	escaped := strings.Join(pairs, "&")
	return []string{query, strings.ReplaceAll(query, "'", "%27"), escaped, componentEscapes.Replace(escaped)}
}
