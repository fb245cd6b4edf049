package intake

import (
	"net/http"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// storedForm is the request as it is stored and verified: only the headers that a replay needs, and no secret in the clear.
func (s *keyedSource) storedForm(inbound Inbound, config Config) provider.Request {
	kept := provider.Request{URL: inbound.Target, Header: keptHeaders(inbound.Header, s.format), Body: inbound.Body}
	concealer, conceals := s.format.(provider.Concealer)
	if !conceals {
		return kept
	}
	known := provider.Secrets{Digest: func(value secret.Text) secret.Text { return config.Box.Digest(value, s.Name.String()) }}
	for _, key := range s.keys {
		known.Texts = append(known.Texts, key.Text)
	}
	// A signature may cover the whole URL.
	base := strings.TrimRight(config.PublicURL, "/")
	kept.URL = base + kept.URL
	kept = concealer.Conceal(kept, inbound.Header, known)
	kept.URL = strings.TrimPrefix(kept.URL, base)
	return kept
}

// keptHeaders leaves out all that a replay does not need, such as a proxy's credentials.
func keptHeaders(sent http.Header, format provider.Provider) http.Header {
	kept := http.Header{}
	for _, names := range [][]string{format.Traits().Headers, {"Content-Type", "User-Agent", SmokeHeader}} {
		for _, name := range names {
			if values := sent[name]; len(values) > 0 {
				kept[name] = values
			}
		}
	}
	return kept
}

// verifyingKey is what a stored request is checked against.
func (s *keyedSource) verifyingKey(key *signingKey) secret.Text {
	if s.format.Traits().SendsSecret {
		return key.digest
	}
	return key.Text
}
