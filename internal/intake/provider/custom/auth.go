package custom

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	authPart      = "mapping.auth."
	authorization = "Authorization"
	basicScheme   = "Basic "
)

// proof is a mapping's Auth, checked, and with its headers spelled as Go spells them.
type proof struct {
	auth Auth
	// texts and signed are the two sides of an HMAC's template.
	texts, signed []string
	headers       []string
}

func compileAuth(auth Auth, format Format) (proof, error) {
	if auth.Kind == "" {
		return proof{}, fault.Invalid(authPart+"kind", "is required: token, basic or hmac")
	}
	if err := cmp.Or(choose(authPart+"kind", auth.Kind, AuthKinds), checkUnused(auth)); err != nil {
		return proof{}, err
	}
	if !httpguts.ValidHeaderFieldValue(auth.Prefix) {
		return proof{}, fault.Invalid(authPart+"prefix", "holds a character that no header can")
	}
	p := proof{auth: auth}
	var err error
	switch {
	case auth.Kind == Basic:
		p.auth.Header, err = p.keep("header", authorization)
	case auth.Kind == HMAC:
		err = p.compileHMAC(format)
	case (auth.Query == "") == (auth.Header == ""):
		err = fault.Invalid(authPart+"query", "a token is in a query parameter or in a header; name one of the two")
	case auth.Header != "":
		p.auth.Header, err = p.keep("header", auth.Header)
	case auth.Prefix != "":
		err = fault.Invalid(authPart+"prefix", "is for a token in a header")
	default:
		err = text.CheckID(authPart+"query", auth.Query)
	}
	return p, err
}

// Used leaves out the parts that belong to another kind.
func (a Auth) Used() Auth {
	switch a.Kind {
	case Basic:
		return Auth{Kind: Basic}
	case Token:
		return Auth{Kind: Token, Query: a.Query, Header: a.Header, Prefix: a.Prefix}
	}
	a.Query = ""
	return a
}

func checkUnused(auth Auth) error {
	if auth == auth.Used() {
		return nil
	}
	return fault.Invalid("mapping.auth", "has a field that %s does not take; it takes %s", auth.Kind, map[AuthKind]string{
		Basic: "none but kind", Token: "query or header, and prefix", HMAC: "header, prefix, hash, encoding, signed, timestamp_header and window_seconds",
	}[auth.Kind])
}

// keep has a header stored with each request, as a replay needs it.
func (p *proof) keep(part, header string) (string, error) {
	if !httpguts.ValidHeaderFieldName(header) {
		return "", fault.Invalid(authPart+part, "needs a header's name, such as X-Signature, and has %.40q", header)
	}
	if header = http.CanonicalHeaderKey(header); header == "Host" {
		return "", fault.Invalid(authPart+part, "cannot be Host, which a proxy may change; sign {url} instead")
	}
	p.headers = append(p.headers, header)
	return header, nil
}

func (p proof) describeProof(traits *provider.Traits) {
	auth := p.auth
	traits.Headers, traits.SendsSecret = p.headers, auth.Kind != HMAC
	traits.SecretHelp = "Paste the one that the provider has, or leave this empty and give the provider the one that Hookledger makes."
	switch {
	case auth.Kind == Basic:
		traits.SecretHelp = "Write it as user:password. " + traits.SecretHelp
		traits.SecretPlace = "HTTP Basic credentials: its halves are the user and the password"
	case auth.Query != "":
		traits.URLQuery = "?" + url.QueryEscape(auth.Query) + "=SECRET"
		traits.SecretPlace = "the URL, in place of SECRET"
	case auth.Kind == Token:
		traits.SecretPlace = "the header " + auth.Header + ": " + auth.Prefix + "SECRET"
	case auth.TimestampHeader != "":
		traits.Window = cmp.Or(time.Duration(auth.WindowSeconds)*time.Second, provider.UsualWindow)
	}
}

// CheckSecret takes any text that was copied cleanly. Only a password may hold a space.
func (p proof) CheckSecret(candidate secret.Text) error {
	if p.auth.Kind != Basic {
		return provider.TextSecret{}.CheckSecret(candidate)
	}
	if passwordOf(candidate) == "" {
		return fault.Invalid("secret", "must be written as user:password")
	}
	return provider.TextSecret{}.CheckSecret(secret.Text(strings.ReplaceAll(candidate.Reveal(), " ", "")))
}

// NewKey makes a secret that needs no escaping in a URL.
func (p proof) NewKey() provider.Key {
	key := provider.TextSecret{}.NewKey()
	if p.auth.Kind == Basic {
		return provider.SharedKey("hookledger:" + key.Signing)
	}
	return key
}

// Verify checks an HMAC, or that the request carries the key itself.
func (p proof) Verify(request provider.Request, key secret.Text) (time.Time, *provider.Refusal) {
	if p.auth.Kind == HMAC {
		return p.verifyHMAC(request, key)
	}
	presented, refusal := p.credential(request)
	if refusal != nil {
		return time.Time{}, refusal
	}
	// Hashes are of one length, so the time tells nothing of the key's either.
	if got, wanted := sha256.Sum256([]byte(presented)), sha256.Sum256([]byte(key)); subtle.ConstantTimeCompare(got[:], wanted[:]) != 1 {
		return time.Time{}, provider.Mismatch("Its token or password is not one of the source's secrets.")
	}
	return time.Time{}, nil
}

func (p proof) credential(request provider.Request) (secret.Text, *provider.Refusal) {
	if p.auth.Query != "" {
		_, query, _ := strings.Cut(request.URL, "?")
		for pair := range strings.SplitSeq(query, "&") {
			if name, value := parameter(pair); name == p.auth.Query && value != "" {
				return value, nil
			}
		}
		return "", provider.Missing("parameter " + p.auth.Query + " in its URL")
	}
	written := request.Header.Get(p.auth.Header)
	if written == "" {
		return "", provider.MissingHeader(p.auth.Header)
	}
	scheme, presented := p.inHeader(written)
	if wanted := p.scheme(); wanted != "" && !strings.EqualFold(scheme, wanted) {
		return "", provider.Unreadable("The %s header has %q before its token, and the mapping says %q.", p.auth.Header, scheme, wanted)
	}
	return presented, nil
}

func (p proof) scheme() string {
	if p.auth.Kind == Basic {
		return basicScheme
	}
	return p.auth.Prefix
}

// parameter keeps a plus in the value, as no token holds a space.
func parameter(pair string) (name string, value secret.Text) {
	escapedName, escaped, _ := strings.Cut(pair, "=")
	name, _ = url.QueryUnescape(escapedName)
	plain, _ := url.PathUnescape(escaped)
	return name, secret.Text(cmp.Or(plain, escaped))
}

// inHeader also knows the usual schemes, so that a request is still recovered after its mapping had the wrong one.
func (p proof) inHeader(written string) (scheme string, presented secret.Text) {
	for _, known := range []string{p.scheme(), basicScheme, "Bearer "} {
		if known == "" || len(written) < len(known) || !strings.EqualFold(written[:len(known)], known) {
			continue
		}
		scheme, rest := written[:len(known)], written[len(known):]
		if decoded, err := base64.StdEncoding.DecodeString(rest); err == nil && known == basicScheme {
			rest = string(decoded)
		}
		return scheme, secret.Text(rest)
	}
	return "", secret.Text(written)
}

// Challenges reports a request that is to be asked for its Basic credentials. Some senders give them only then.
func (p proof) Challenges(header http.Header) bool {
	return p.auth.Kind == Basic && header.Get(authorization) == ""
}

// authenticate adds the token, password or signature to a request.
func (p proof) authenticate(request *provider.Request, key secret.Text, at time.Time) {
	switch {
	case p.auth.Kind == HMAC:
		p.signHMAC(request, key, at)
	case p.auth.Kind == Basic:
		request.Header.Set(authorization, basicScheme+base64.StdEncoding.EncodeToString([]byte(key)))
	case p.auth.Header != "":
		request.Header.Set(p.auth.Header, p.auth.Prefix+key.Reveal())
	default:
		request.URL = withQuery(request.URL, url.Values{p.auth.Query: {key.Reveal()}})
	}
}

func withQuery(address string, query url.Values) string {
	switch {
	case len(query) == 0:
		return address
	case strings.Contains(address, "?"):
		return address + "&" + query.Encode()
	}
	return address + "?" + query.Encode()
}
