package custom

import (
	"bytes"
	"crypto/subtle"
	"maps"
	"net/http"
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

// These are for a request with no credentials where the mapping expects them. The mapping may be wrong, and a replay can recover the request once it is fixed.
var (
	signatureLike = regexp.MustCompile(`Sign|Hmac|Nonce|Timestamp`)
	secretLike    = regexp.MustCompile(`(?i)token|key$|secret|passw|^auth`)
)

// Conceal puts a digest in the place of the request's token or password, and of the source's secrets wherever else they are.
func (p *Provider) Conceal(sent provider.Request, all http.Header, known provider.Secrets) provider.Request {
	kept := p.conceal(sent, all, known)
	if !p.signedPartsDiffer(kept, sent) {
		return kept
	}
	// What a good signature covers stays as it came, or it would be refused.
	if slices.ContainsFunc(known.Texts, func(key secret.Text) bool { _, refusal := p.verifyHMAC(sent, key); return refusal == nil }) {
		for _, name := range p.signed {
			switch name {
			case signedBody:
				kept.Body = sent.Body
			case signedURL:
				kept.URL = sent.URL
			default:
				kept.Header[name] = sent.Header[name]
			}
		}
	}
	return kept
}

// signedPartsDiffer reports that two requests differ in something that an HMAC covers.
func (p proof) signedPartsDiffer(a, b provider.Request) bool {
	return slices.ContainsFunc(p.signed, func(name string) bool { return !bytes.Equal(signedPart(a, name), signedPart(b, name)) })
}

func (p *Provider) conceal(request provider.Request, all http.Header, known provider.Secrets) provider.Request {
	presented, refusal := p.credential(provider.Request{URL: request.URL, Header: all})
	c := concealer{Provider: p, Secrets: known, lacksProof: refusal != nil && (p.auth.Header == "" || all.Get(p.auth.Header) == "")}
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
	*Provider
	provider.Secrets
	// echoes are hidden within any text: the source's secrets, and what the request gave as one.
	echoes     []secret.Text
	lacksProof bool
	digests    int
}

func (c *concealer) isSecret(value secret.Text) bool {
	matches := 0
	for _, known := range c.Texts {
		matches |= subtle.ConstantTimeCompare([]byte(value), []byte(known)) | subtle.ConstantTimeCompare([]byte(value), []byte(passwordOf(known)))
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
		carries := (name == c.auth.Query && name != "") || (c.lacksProof && secretLike.MatchString(name) && !c.reads[name])
		if value != "" && (carries || c.hides(value)) {
			escapedName, _, _ := strings.Cut(pair, "=")
			pair = escapedName + "=" + c.digest(value)
		}
		hidden.WriteString(pair + "&")
	}
	return strings.TrimSuffix(hidden.String(), "&")
}

// parametersRead are the names of those that the mapping takes a field from.
func (p *Provider) parametersRead() map[string]bool {
	names := map[string]bool{}
	for _, s := range p.shapes {
		for _, t := range slices.Concat(slices.Collect(maps.Values(s.fields))...) {
			for _, one := range t.paths {
				names[one.name] = names[one.name] || one.inURL || p.mapping.Format == Form
			}
		}
	}
	return names
}

// headerValue keeps the text before a secret, which may be a prefix that the mapping lacks.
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
		if password := passwordOf(echo); len(password) >= minEchoBytes {
			echo = password
		}
		if len(echo) < minEchoBytes {
			continue
		}
		if written = echo.Replace(written, standIn); strings.Contains(echo.Reveal(), " ") {
			written = secret.Text(strings.ReplaceAll(echo.Reveal(), " ", "+")).Replace(written, standIn)
		}
	}
	return written
}

// passwordOf is empty unless the secret is user:password.
func passwordOf(pair secret.Text) secret.Text {
	_, password, _ := strings.Cut(pair.Reveal(), ":")
	return secret.Text(password)
}
