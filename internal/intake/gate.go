package intake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/mention"
	"github.com/hookledger/hookledger/internal/value/text"
)

// A forged body is parsed only for the IDs it claims, which is not worth much time.
const maxClaimBytes = 64 << 10

// admit is the gate: it checks the signature and the replay window, and parses the events. Replays pass it too.
// at is the present, but the window is measured from the request's first arrival.
func (s *keyedSource) admit(request *journal.Request, publicURL string, origin event.Origin, at time.Time) []*arrival {
	signed, refusal := s.verify(request, publicURL)
	if refusal != nil {
		return s.refuse(request, s.markedNamespace(request), origin, at, event.RejectedSignature, *refusal)
	}
	if refusal := checkWindow(signed.at, request); refusal != nil {
		return s.refuse(request, signed.namespace, origin, at, event.RejectedWindow, *refusal)
	}

	proves := signed.key
	if signed.request.Header.Get("User-Agent") == SendAgent {
		proves = nil
	}
	items := s.format.Parse(signed.request, s.Settings())
	arrivals := make([]*arrival, len(items))
	for place, item := range items {
		next := newArrival(s.Name, signed.namespace, origin, at)
		next.Delivery.Request, next.Delivery.Item, next.proves = request.ID, new(place), proves
		arrivals[place] = next.withItem(item, request.ReceivedAt)
	}
	return arrivals
}

// withItem gives the arrival a parsed item's event, or marks it malformed or dropped.
func (a *arrival) withItem(item event.Item, receivedAt time.Time) *arrival {
	switch {
	case item.Malformed != nil:
		a.endAtGate(item, event.RejectedMalformed, event.InvalidField, item.Malformed.Error())
	case item.Facts == nil:
		a.endAtGate(item, event.Dropped, event.OutsideContract, item.Dropped)
	default:
		item.Facts.OccurredAt = cmp.Or(item.Facts.OccurredAt, receivedAt)
		a.withEvent(item.ID, item.Facts)
	}
	return a
}

// signature is a request whose signature holds.
type signature struct {
	request   provider.Request
	at        time.Time
	namespace event.Namespace
	key       *signingKey
}

// verify tries the secrets valid now or at first arrival, with the public URL of now or then.
func (s *keyedSource) verify(request *journal.Request, publicURL string) (signature, *provider.Refusal) {
	bases := []string{publicURL}
	if request.PublicURL != publicURL {
		bases = append(bases, request.PublicURL)
	}
	var first *provider.Refusal
	for _, base := range bases {
		sent := asSent(request, base)
		for _, key := range s.keys {
			if key.Purpose == source.Handshake || !s.mayHaveSigned(key, request.ReceivedAt) {
				continue
			}
			signedAt, refusal := s.format.Verify(sent, s.verifyingKey(key))
			if refusal == nil {
				return signature{request: sent, at: signedAt, namespace: s.namespaceOf(key), key: key}, nil
			}
			if first == nil {
				first = refusal
			}
		}
	}
	if first == nil {
		first = &provider.Refusal{Reason: event.NoSecretMatches, Detail: "The source has no active secret. Add one, then replay this request."}
	}
	return signature{}, first
}

func asSent(request *journal.Request, publicURL string) provider.Request {
	return provider.Request{URL: strings.TrimRight(publicURL, "/") + request.Target, Header: request.Header(), Body: request.Body}
}

func (s *keyedSource) namespaceOf(key *signingKey) event.Namespace {
	if key.Purpose == source.Smoke {
		return event.SandboxNamespace(key.Sandbox)
	}
	return s.Namespace
}

// markedNamespace is the sandbox's if a request with a bad signature carries the token of a run that was live.
func (s *keyedSource) markedNamespace(request *journal.Request) event.Namespace {
	token := ident.Account(request.Header().Get(SmokeHeader))
	for _, key := range s.keys {
		if key.Purpose == source.Smoke && key.Sandbox == token && s.mayHaveSigned(key, request.ReceivedAt) {
			return s.namespaceOf(key)
		}
	}
	return s.Namespace
}

func checkWindow(signedAt time.Time, request *journal.Request) *provider.Refusal {
	// Signed times are whole seconds, so the arrival is too.
	age, window := request.ReceivedAt.Truncate(time.Second).Sub(signedAt), time.Duration(request.WindowSeconds)*time.Second
	// A mapping may sign no time now, though it did when the request came.
	if window == 0 || signedAt.IsZero() || age.Abs() <= window {
		return nil
	}
	reason, side := event.TooOld, "before"
	if age < 0 {
		reason, side = event.TooNew, "after"
	}
	return &provider.Refusal{Reason: reason, Detail: fmt.Sprintf(
		"It was signed at %s, %s %s it arrived, and the window is %s. If it is a live request, one of the two clocks is wrong.",
		signedAt.UTC().Format(time.RFC3339), age.Abs(), side, window)}
}

// refuse makes the one delivery of a request that was turned away whole.
func (s *keyedSource) refuse(request *journal.Request, namespace event.Namespace, origin event.Origin, at time.Time,
	outcome event.Outcome, refusal provider.Refusal,
) []*arrival {
	sent := asSent(request, request.PublicURL)
	if len(sent.Body) > maxClaimBytes {
		sent.Body = nil
	}
	refused := newArrival(s.Name, namespace, origin, at)
	refused.Delivery.Request = request.ID
	refused.endAtGate(s.format.Parse(sent, s.Settings())[0], outcome, refusal.Reason, refusal.Detail)
	return []*arrival{refused}
}

// endAtGate gives a refused or dropped arrival its outcome. The IDs that it states are kept only for search.
func (a *arrival) endAtGate(item event.Item, outcome event.Outcome, reason event.Reason, detail string) {
	a.Delivery.Outcome, a.Delivery.Reason, a.Delivery.Detail = outcome, reason, text.Clip(detail, journal.MaxDetailBytes)
	a.Delivery.ProviderEventID = text.Clip(item.ID, text.MaxIDBytes)
	if item.Facts != nil {
		a.Delivery.SubjectID = item.Facts.SubjectID()
	}
}

// mentionsOf is nil where every part of the request has an event to be found by.
func mentionsOf(request *journal.Request, arrivals []*arrival) func() []string {
	if !slices.ContainsFunc(arrivals, func(a *arrival) bool { return a.Facts == nil }) {
		return nil
	}
	return func() []string {
		var keyed []string
		for _, a := range arrivals {
			if a.Facts != nil {
				keyed = append(keyed, a.Delivery.ProviderEventID, a.Delivery.SubjectID)
			}
		}
		return mention.In(request.Target, request.Body, keyed...)
	}
}
