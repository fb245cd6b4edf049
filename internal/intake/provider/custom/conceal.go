package custom

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	// Each value that is tested costs a hash, and anyone can send many.
	maxTested = 100
	// A shorter secret could be a word of a message, or a part of a number.
	minEchoBytes = 12
)

// A request that lacks these could not be recovered once its mapping names them.
var signatureLike = regexp.MustCompile(`Sign|Hmac|Nonce|Timestamp`)

// Conceal puts its digest in the place of the request's token or password. Where the mapping's
// place has no secret, the mapping may be wrong, so every other parameter and header is tested for one.
func (p proof) Conceal(request provider.Request, all http.Header, digests provider.Digests) provider.Request {
	c := concealer{proof: p, digests: digests}
	address, query, hasQuery := strings.Cut(request.URL, "?")
	pairs := strings.Split(query, "&")
	request.Header = request.Header.Clone()
	for i, pair := range pairs {
		if name, _ := parameter(pair); name == p.auth.Query && name != "" {
			pairs[i] = c.inPair(pair, true)
		}
	}
	if written := all.Get(p.auth.Header); written != "" && p.auth.Kind != HMAC {
		request.Header.Set(p.auth.Header, c.inHeaderValue(written, true))
	}
	if c.found == "" {
		c.search(pairs, all, request.Header)
	}
	if hasQuery {
		request.URL = address + "?" + strings.Join(pairs, "&")
	}
	return c.withoutEchoes(request)
}

type concealer struct {
	proof
	digests provider.Digests
	// found is the source's secret that the request carries, if it carries one.
	found secret.Text
}

// hide digests a value that looks like a digest too, as one that is read off a page must prove nothing.
func (c *concealer) hide(value secret.Text, always bool) (string, bool) {
	digest, isSecret := c.digests(value)
	if isSecret {
		c.found = value
	}
	return digest.Reveal(), always || isSecret || value.IsDigest()
}

func (c *concealer) inPair(pair string, always bool) string {
	name, _, _ := strings.Cut(pair, "=")
	if _, value := parameter(pair); value != "" {
		if digest, hidden := c.hide(value, always); hidden {
			return name + "=" + digest
		}
	}
	return pair
}

func (c *concealer) inHeaderValue(written string, always bool) string {
	scheme, value := c.inHeader(written)
	if digest, hidden := c.hide(value, always); hidden {
		return scheme + digest
	}
	return written
}

func (c *concealer) search(pairs []string, all, kept http.Header) {
	for i, pair := range pairs {
		if name, value := parameter(pair); name != c.auth.Query && (i < maxTested || value.IsDigest()) {
			pairs[i] = c.inPair(pair, false)
		}
	}
	names := slices.Sorted(maps.Keys(all))
	for _, name := range names[:min(len(names), maxTested)] {
		if name == c.auth.Header && c.auth.Kind != HMAC {
			continue
		}
		if written := c.inHeaderValue(all.Get(name), false); written != all.Get(name) || signatureLike.MatchString(name) {
			kept.Set(name, written)
		}
	}
}

// withoutEchoes is for a provider that repeats its callback's URL or credentials. The sender has shown
// that it knows the secret, so this search need not take constant time. A signed body must stay as it is.
func (c *concealer) withoutEchoes(request provider.Request) provider.Request {
	echo := c.found.Reveal()
	if c.auth.Kind == Basic {
		_, echo, _ = strings.Cut(echo, ":")
	}
	if len(echo) < minEchoBytes || c.auth.Kind == HMAC {
		return request
	}
	const standIn = "hidden"
	for _, spelling := range slices.Compact([]string{echo, url.QueryEscape(echo)}) {
		if bytes.Contains(request.Body, []byte(spelling)) {
			request.Body = bytes.ReplaceAll(request.Body, []byte(spelling), []byte(standIn))
		}
		request.URL = strings.ReplaceAll(request.URL, spelling, standIn)
	}
	return request
}
