package custom

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // Some providers sign with nothing else, and its HMAC is not broken.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// The placeholders of auth.signed. Compiling turns the others into the names of their headers.
const (
	signedBody = "body"
	signedURL  = "url"
)

var hashes = map[Hash]func() hash.Hash{SHA256: sha256.New, SHA512: sha512.New, SHA1: sha1.New}

func (p *proof) compileHMAC(format Format) (err error) {
	auth := &p.auth
	auth.Hash, auth.Encoding, auth.Signed = cmp.Or(auth.Hash, SHA256), cmp.Or(auth.Encoding, Hex), cmp.Or(auth.Signed, "{body}")
	if err := cmp.Or(choose(authPart+"hash", auth.Hash, Hashes), choose(authPart+"encoding", auth.Encoding, Encodings)); err != nil {
		return err
	}
	if auth.Header, err = p.keep("header", auth.Header); err == nil && auth.TimestampHeader != "" {
		auth.TimestampHeader, err = p.keep("timestamp_header", auth.TimestampHeader)
	}
	if err == nil {
		err = p.compileSigned()
	}
	switch {
	case err != nil:
		return err
	case auth.TimestampHeader == auth.Header:
		return fault.Invalid(authPart+"timestamp_header", "cannot be the signature's own header")
	case !slices.Contains(p.signed, signedBody) && (format != Form || !p.coversURL()):
		return fault.Invalid(authPart+"signed", "must hold {body}, or anyone could change a request's fields")
	case auth.TimestampHeader != "" && !slices.Contains(p.signed, auth.TimestampHeader):
		return fault.Invalid(authPart+"signed", "must hold {timestamp}, or anyone could change a request's time")
	case auth.WindowSeconds != 0 && auth.TimestampHeader == "":
		return fault.Invalid(authPart+"window_seconds", "needs a timestamp_header")
	case auth.WindowSeconds != 0:
		return provider.CheckWindow(authPart+"window_seconds", auth.WindowSeconds)
	}
	return nil
}

func (p *proof) compileSigned() (err error) {
	const part = authPart + "signed"
	if p.texts, p.signed, err = split(p.auth.Signed); err != nil {
		return fault.Invalid(part, "%v", err)
	}
	for i, name := range p.signed {
		header, isHeader := strings.CutPrefix(name, "header:")
		switch {
		case slices.Index(p.signed, name) < i:
			return fault.Invalid(part, "has {%s} twice", name)
		case name == signedBody, name == signedURL:
		case name == "timestamp" && p.auth.TimestampHeader == "":
			return fault.Invalid(authPart+"timestamp_header", "is required, as {timestamp} is signed")
		case name == "timestamp":
			p.signed[i] = p.auth.TimestampHeader
		case !isHeader:
			return fault.Invalid(part, "has {%.40s}; use {body}, {timestamp}, {url} or {header:NAME}", name)
		default:
			if p.signed[i], err = p.keep("signed", header); err != nil {
				return err
			}
			if p.signed[i] == p.auth.Header {
				return fault.Invalid(part, "cannot hold the signature's own header")
			}
		}
	}
	return nil
}

// coversURL is false where a request could be sent again with another URL, and still pass.
func (p proof) coversURL() bool { return p.auth.Kind != HMAC || slices.Contains(p.signed, signedURL) }

func (p proof) mac(request provider.Request, key secret.Text) []byte {
	mac := hmac.New(hashes[p.auth.Hash], []byte(key))
	mac.Write([]byte(p.texts[0]))
	for i, name := range p.signed {
		mac.Write(signedPart(request, name))
		mac.Write([]byte(p.texts[i+1]))
	}
	return mac.Sum(nil)
}

func signedPart(request provider.Request, name string) []byte {
	switch name {
	case signedBody:
		return request.Body
	case signedURL:
		return []byte(request.URL)
	}
	return []byte(request.Header.Get(name))
}

var anyBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")

func (p proof) verifyHMAC(request provider.Request, key secret.Text) (signedAt time.Time, _ *provider.Refusal) {
	auth := p.auth
	for _, header := range p.headers {
		if request.Header.Get(header) == "" {
			return time.Time{}, provider.MissingHeader(header)
		}
	}
	written, prefixed := strings.CutPrefix(request.Header.Get(auth.Header), auth.Prefix)
	signature, err := hex.DecodeString(written)
	if auth.Encoding == Base64 {
		signature, err = base64.RawStdEncoding.DecodeString(anyBase64.Replace(written))
	}
	if !prefixed || err != nil {
		return time.Time{}, provider.Unreadable("The %s header is not %q and then a signature in %s.", auth.Header, auth.Prefix, auth.Encoding)
	}
	if auth.TimestampHeader != "" {
		var readable bool
		if signedAt, readable = signedTime(request.Header.Get(auth.TimestampHeader)); !readable {
			return time.Time{}, provider.Unreadable("The %s header is neither Unix time nor RFC 3339.", auth.TimestampHeader)
		}
	}
	if len(request.Body) > 0 && !slices.Contains(p.signed, signedBody) {
		return time.Time{}, provider.Mismatch("The request has a body, which the mapping's signature does not cover.")
	}
	if !hmac.Equal(signature, p.mac(request, key)) {
		return time.Time{}, provider.Mismatch("The signature does not match any secret. It was checked as the HMAC-%s of %.200s.", strings.ToUpper(string(auth.Hash)), auth.Signed)
	}
	return signedAt, nil
}

func signedTime(written string) (time.Time, bool) {
	if at, err := time.Parse(time.RFC3339, written); err == nil {
		return provider.ClampedTime(at.Unix()), true
	}
	return provider.SignedTime(wholeSeconds(written))
}

func (p proof) signHMAC(request *provider.Request, key secret.Text, at time.Time) {
	for _, header := range p.headers {
		request.Header.Set(header, rand.Text())
	}
	if p.auth.TimestampHeader != "" {
		request.Header.Set(p.auth.TimestampHeader, strconv.FormatInt(at.Unix(), 10))
	}
	encode := hex.EncodeToString
	if p.auth.Encoding == Base64 {
		encode = base64.StdEncoding.EncodeToString
	}
	request.Header.Set(p.auth.Header, p.auth.Prefix+encode(p.mac(*request, key)))
}
