package twilio

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	signatureHeader = "X-Twilio-Signature"
	settingsHeader  = "X-Twilio-Webhooks-Signature-Settings"
	// A refusal is stored, so what it quotes of a stranger's URL is bounded.
	maxShownURLs, maxShownURLBytes = 4, 200
)

// Verify returns no time, because Twilio signs none.
func (Provider) Verify(request provider.Request, key secret.Text) (time.Time, *provider.Refusal) {
	return time.Time{}, check(request, key)
}

func check(request provider.Request, key secret.Text) *provider.Refusal {
	encoded := request.Header.Get(signatureHeader)
	if encoded == "" {
		return provider.MissingHeader(signatureHeader)
	}
	signature, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return provider.Unreadable("The %s header is not base64.", signatureHeader)
	}
	algorithm, known := algorithmIn(request.Header.Get(settingsHeader))
	if !known {
		return provider.Unreadable("The %s header names an algorithm other than HMAC_SHA1 and HMAC_SHA256.", settingsHeader)
	}
	address := splitURL(request.URL)
	content, refusal := signedContent(address, request.Body)
	if refusal != nil {
		return refusal
	}
	spellings := address.spellings()
	for _, spelling := range spellings {
		if hmac.Equal(signature, sign(algorithm, key, spelling, content)) {
			return nil
		}
	}
	return provider.Mismatch("The signature does not match. Either the auth token is wrong, or Twilio called "+
		"another URL than HOOKLEDGER_PUBLIC_URL gives. Checked: %s", show(spellings))
}

func algorithmIn(settings string) (algorithm func() hash.Hash, known bool) {
	for setting := range strings.SplitSeq(settings, ",") {
		switch name, found := strings.CutPrefix(strings.TrimSpace(setting), "algorithm="); {
		case found && name == "HMAC_SHA256":
			return sha256.New, true
		case found && name != "HMAC_SHA1":
			return nil, false
		}
	}
	return sha1.New, true
}

// signedContent is what follows the URL under the signature. That is nothing
// for a JSON body, whose hash is in the URL.
func signedContent(address signedURL, body []byte) ([]byte, *provider.Refusal) {
	if query := address.values(); query.Has("bodySHA256") {
		if !provider.IsBodyHash(query.Get("bodySHA256"), body) {
			return nil, provider.Mismatch("The body does not have the hash that the URL states in bodySHA256.")
		}
		return nil, nil
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, provider.Mismatch("The body is not a URL-encoded form, and the URL has no bodySHA256, so no signature can cover it.")
	}
	return concatenate(form), nil
}

// concatenate lists each name before each of its distinct values, all sorted.
func concatenate(form url.Values) (content []byte) {
	for _, name := range slices.Sorted(maps.Keys(form)) {
		for _, value := range slices.Compact(slices.Sorted(slices.Values(form[name]))) {
			content = append(append(content, name...), value...)
		}
	}
	return content
}

func sign(algorithm func() hash.Hash, key secret.Text, address string, content []byte) []byte {
	mac := hmac.New(algorithm, []byte(key.Reveal()))
	mac.Write([]byte(address))
	mac.Write(content)
	return mac.Sum(nil)
}

// show leaves out a password that the public URL may hold.
func show(spellings []string) string {
	var shown []string
	for _, spelling := range spellings[:min(len(spellings), maxShownURLs)] {
		if parsed, err := url.Parse(spelling); err == nil {
			shown = append(shown, text.Clip(parsed.Redacted(), maxShownURLBytes))
		}
	}
	return strings.Join(shown, " and ")
}
