package intake

import (
	"crypto/subtle"
	"net/http"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// toKeep is a request as it is stored and judged: with only the headers that a replay needs, and no secret in the clear.
func (s *keyedSource) toKeep(inbound Inbound, box *secret.Box) provider.Request {
	kept := provider.Request{URL: inbound.Target, Header: keptHeaders(inbound.Header, s.format), Body: inbound.Body}
	concealer, conceals := s.format.(provider.Concealer)
	if !conceals {
		return kept
	}
	return concealer.Conceal(kept, inbound.Header, func(value secret.Text) (secret.Text, bool) {
		digest, matches := box.Digest(value, s.Name.String()), 0
		for _, key := range s.keys {
			matches |= subtle.ConstantTimeCompare([]byte(digest), []byte(key.digest))
		}
		return digest, matches == 1
	})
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

// verifying is what a stored request is checked against.
func (s *keyedSource) verifying(key *signingKey) secret.Text {
	if s.format.Traits().SendsSecret {
		return key.digest
	}
	return key.Text
}
