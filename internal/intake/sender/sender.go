// Package sender posts webhooks as a provider would, for the send command, the demo and the smoke test.
package sender

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Like a provider, it follows no redirect.
var client = &http.Client{
	Timeout:       15 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: 30 * time.Second},
}

// Enough for the reply to 1,000 events.
const maxReplyBytes = 1 << 20

// Sender signs for one source.
type Sender struct {
	Source    source.Source
	PublicURL string
	Key       secret.Text
}

// Sign builds the request for a sample, signed now unless the sample says when.
func (s Sender) Sign(sample provider.Sample) (provider.Request, error) {
	sample.Settings = s.Source.Settings()
	if sample.SignedAt.IsZero() {
		sample.SignedAt = time.Now()
	}
	return s.Source.Format().Sign(sample, s.Source.Endpoint(s.PublicURL), s.Key)
}

// Send signs a sample and posts it.
func (s Sender) Send(ctx context.Context, sample provider.Sample) (Reply, error) {
	request, err := s.Sign(sample)
	if err != nil {
		return Reply{}, err
	}
	return Post(ctx, request)
}

// Tamper changes a signed request's bytes, but not the IDs that it claims.
func Tamper(request provider.Request) provider.Request {
	request.Body = append(slices.Clip(request.Body), ' ')
	return request
}

// Reply is the endpoint's answer. Where the provider needs an empty one, it has only Status and Outcome.
type Reply struct {
	Status   int            `json:"-"`
	Outcome  event.Outcome  `json:"outcome"`
	Signal   event.Signal   `json:"signal"`
	Event    ident.Event    `json:"event"`
	Delivery ident.Delivery `json:"delivery"`
	Reason   event.Reason   `json:"reason"`
	Detail   string         `json:"detail"`
	// Events is set instead when the request held many.
	Events []Reply `json:"events"`
}

// Post sends a request. The error is for one that got no answer.
func Post(ctx context.Context, signed provider.Request) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, signed.URL, bytes.NewReader(signed.Body))
	if err != nil {
		return Reply{}, err
	}
	request.Header = signed.Header.Clone()
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// It quotes the URL, which may hold a token.
		err = failed.Err
	}
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	reply := Reply{Status: response.StatusCode, Outcome: event.Outcome(response.Header.Get("Hookledger-Outcome"))}
	// What answers may be a proxy or another program, and then the status is all there is to know.
	_ = json.Unmarshal(body, &reply)
	return reply, err
}
