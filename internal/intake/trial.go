package intake

import (
	"context"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Tried is one event of a sample, and what would become of it. Facts is nil where it was not read.
type Tried struct {
	rules.Result
	Facts *event.Facts
	// Account is empty where it would not be filed.
	Account ident.Account
}

// Try shows what a source, in the given format, would do with a request that had passed authentication.
// It writes nothing, and the source need not exist. Every event in the sample is treated as new.
func Try(ctx context.Context, q postgres.Querier, from source.Source, format provider.Provider, sample provider.Request) ([]Tried, error) {
	const unused event.Namespace = "trial:"
	at := now()
	var arrivals []*arrival
	for _, item := range format.Parse(sample, from.Settings()) {
		arrivals = append(arrivals, newArrival(from.Name, unused, event.OriginReplay, at).withItem(item, at))
	}
	keys := keysOf(arrivals)
	stored, err := keys.read(ctx, q, nil, nil)
	if err != nil {
		return nil, err
	}
	stored.Messages = nil
	stored.Sources = map[ident.Source]rules.Source{from.Name: {Pricing: from.Pricing, Messaging: format.Traits().Messaging}}
	k, err := keys.openUnlocked(ctx, q, stored)
	if err == nil {
		err = k.loadPrices(ctx, q, arrivals)
	}
	if err != nil {
		return nil, err
	}
	planned, owners := decide(k, arrivals), map[string]ident.Account{}
	for _, filed := range planned.Inbox.Filed {
		owners[filed.MessageID] = filed.Account
	}
	tried := make([]Tried, len(arrivals))
	for i, decided := range planned.decisions {
		tried[i] = Tried{decided.Result, arrivals[i].Facts, owners[decided.SubjectID]}
	}
	return tried, nil
}

// Repeat is an ID that two events of a sample share, though they should not. First and Second are their places.
type Repeat struct {
	Of            Repeated
	ID            string
	First, Second int
}

// Repeated is the kind of ID.
type Repeated string

// The kinds.
const (
	RepeatedMessage Repeated = "message"
	RepeatedEvent   Repeated = "event"
)

// FindRepeat returns the first, or nil. One message's events may share its ID, if each has another status.
func FindRepeat(tried []Tried) *Repeat {
	ofMessage, ofEvent := map[string][]int{}, map[string]int{}
	for i, one := range tried {
		if one.Facts == nil {
			continue
		}
		message := one.Facts.Message
		for _, earlier := range ofMessage[message.ID] {
			other := tried[earlier].Facts
			if other.ProviderType == one.Facts.ProviderType || otherParty(other.Message, message) {
				return &Repeat{RepeatedMessage, message.ID, earlier, i}
			}
		}
		if earlier, seen := ofEvent[one.ProviderEventID]; seen {
			return &Repeat{RepeatedEvent, one.ProviderEventID, earlier, i}
		}
		ofMessage[message.ID], ofEvent[one.ProviderEventID] = append(ofMessage[message.ID], i), i
	}
	return nil
}

func otherParty(a, b *event.Message) bool {
	_, one := a.Addresses()
	_, other := b.Addresses()
	return a.Status.Direction() != b.Status.Direction() || (one != other && one != "" && other != "")
}
