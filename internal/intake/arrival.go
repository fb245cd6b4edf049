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
	// cachedSource is the cached source that the gate used, if it used one.
	cachedSource *keyedSource
	// mentions gives those of the request. It is put off, so that a flood of forgeries past the budget is never read.
	mentions func() []string
	// signer is the secret under which it passed the gate, if it did.
	signer *signingKey
	// sources are all that there are. The group of an ask reads them, which spares each a query for its reply.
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
