package intake

import (
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// arrival is one delivery on its way to a transaction. Where the gate
// refused or dropped it, it has its outcome already, and no facts.
type arrival struct {
	rules.Arrival
	// request is set if it has yet to be stored.
	request *journal.Request
	// cachedSource is the copy of the source that the gate used, if it came from the cache.
	cachedSource *keyedSource
	// mentions finds the IDs and numbers in the request, for search. It is lazy, so that forgeries past the refusal budget are never scanned.
	mentions func() []string
	// proves is the secret under which the provider's request passed the gate, if it did.
	proves *signingKey
	// sources has every source, for a new reservation's reply. Its group reads them, which saves a query for each request.
	sources map[ident.Source]rules.Source
}

func newArrival(from ident.Source, namespace event.Namespace, origin event.Origin, at time.Time) *arrival {
	if namespace.Sandbox() != "" {
		origin = event.OriginSmoke
	}
	return &arrival{Arrival: rules.Arrival{
		Namespace: namespace,
		Delivery:  journal.Delivery{ID: ident.At[ident.Delivery](at), Source: from, Origin: origin, ReceivedAt: at},
	}}
}

// withEvent gives the arrival its event.
func (a *arrival) withEvent(providerEventID string, facts *event.Facts) *arrival {
	at := a.Delivery.ReceivedAt
	facts.FitStorage()
	a.Facts, a.Delivery.ProviderEventID, a.Delivery.SubjectID = facts, providerEventID, facts.SubjectID()
	a.NewEvent, a.NewEntry = journal.EventOf(a.Delivery.ID), ident.At[ident.Entry](at)
	if facts.Payment != nil {
		a.NewPayment, a.NewPart = ident.At[ident.Payment](at), ident.At[ident.Payment](at)
	} else {
		a.NewMessage = ident.At[ident.Message](at)
	}
	return a
}
