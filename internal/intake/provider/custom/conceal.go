package custom

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	// A shorter secret could be a word of a message or a part of a number, so it is hidden only where it is a whole value.
	minEchoBytes = 12
	// And a yet shorter one could be a status.
	minStrayBytes = 4
	// Each costs a hash, and anyone can send many. Further values are hidden all the same.
	maxDigests = 100
	standIn    = "hidden"
)

// These are for a request that lacks its proof, as the mapping may name the wrong place. It can then be recovered once that is mended.
var (
	signatureLike = regexp.MustCompile(`Sign|Hmac|Nonce|Timestamp`)
	secretLike    = regexp.MustCompile(`(?i)token|key$|secret|passw|^auth`)
)

// Conceal puts a digest in the place of the request's token or password, and of the source's secrets wherever else they are.
func (p proof) Conceal(request provider.Request, all http.Header, known provider.Secrets) provider.Request {
	presented, refusal := p.credential(provider.Request{URL: request.URL, Header: all})
	c := concealer{proof: p, Secrets: known, lacksProof: refusal != nil && (p.auth.Header == "" || all.Get(p.auth.Header) == "")}
	c.echoes = slices.Clip(known.Texts)
	if p.auth.Kind != HMAC && !c.isSecret(presented) {
		c.echoes = append(c.echoes, presented)
	}

	kept := http.Header{}
	for name, values := range all {
		_, needed := request.Header[name]
		carries := p.auth.Kind != HMAC && name == p.auth.Header
		guessed := c.lacksProof && !needed && secretLike.MatchString(name)
		written := c.headerValue(values[0], carries || guessed)
		if needed || guessed || (c.lacksProof && written != values[0]) || ((c.lacksProof || p.auth.Kind == HMAC) && signatureLike.MatchString(name)) {
			kept.Set(name, written)
		}
	}
	request.Header = kept
	if address, query, found := strings.Cut(request.URL, "?"); found {
		request.URL = address + "?" + c.withoutEchoes(c.parameters(query))
	}
	body := string(request.Body)
	hidden := body
	if start := strings.TrimSpace(body); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		hidden = c.parameters(body)
	}
	if hidden = c.withoutEchoes(hidden); hidden != body {
		request.Body = []byte(hidden)
	}
	return request
}

type concealer struct {
	proof
	provider.Secrets
	// echoes are hidden within any text: the source's secrets, and what the request gave as one.
	echoes     []secret.Text
	lacksProof bool
	digests    int
}

func (c *concealer) isSecret(value secret.Text) bool {
	matches := 0
	for _, known := range c.Texts {
		matches |= subtle.ConstantTimeCompare([]byte(value), []byte(known))
	}
	return matches == 1
}

func (c *concealer) digest(value secret.Text) string {
	if c.digests++; c.digests > maxDigests {
		return standIn
	}
	return c.Digest(value).Reveal()
}

// hides is true of what holds a digest too, as one that is read off a page must prove nothing.
func (c *concealer) hides(value secret.Text) bool {
	return (len(value) >= minStrayBytes && c.isSecret(value)) || value.HoldsDigest()
}

func (c *concealer) parameters(written string) string {
	var hidden strings.Builder
	for pair := range strings.SplitSeq(written, "&") {
		name, value := parameter(pair)
		carries := (name == c.auth.Query && name != "") || (c.lacksProof && secretLike.MatchString(name))
		if value != "" && (carries || c.hides(value)) {
			escapedName, _, _ := strings.Cut(pair, "=")
			pair = escapedName + "=" + c.digest(value)
		}
		hidden.WriteString(pair + "&")
	}
	return strings.TrimSuffix(hidden.String(), "&")
}

// headerValue keeps what stands before a secret, which may be a prefix that the mapping has yet to be told of.
func (c *concealer) headerValue(written string, carries bool) string {
	scheme, value := c.inHeader(written)
	if c.hides(value) {
		return scheme + c.digest(value)
	}
	for _, known := range c.Texts {
		if at := known.Find(value.Reveal()); len(known) >= minEchoBytes && at >= 0 && at+len(known) == len(value) {
			return scheme + c.withoutEchoes(value.Reveal()[:at]) + c.digest(known)
		}
	}
	if carries && value != "" {
		return scheme + c.digest(value)
	}
	return c.withoutEchoes(written)
}

// withoutEchoes is for a provider that repeats its callback's URL or its credentials, or puts them in an odd place.
func (c *concealer) withoutEchoes(written string) string {
	for _, echo := range c.echoes {
		plain := echo.Reveal()
		if _, password, paired := strings.Cut(plain, ":"); paired && len(password) >= minEchoBytes {
			plain = password
		}
		if len(plain) < minEchoBytes {
			continue
		}
		for _, spelling := range slices.Compact([]string{url.QueryEscape(plain), plain, strings.ReplaceAll(plain, "/", `\/`)}) {
			// Once it is found, the sender has shown that it knows it, and the time can tell it nothing.
			if secret.Text(spelling).Find(written) >= 0 {
				written = strings.ReplaceAll(written, spelling, standIn)
			}
		}
	}
	return written
}
