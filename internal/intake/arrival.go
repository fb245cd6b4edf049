package intake

import (
	"time"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// arrival is one delivery on its way to a transaction. Deciding never changes it, so it can be tried again.
type arrival struct {
	// delivery has its outcome already where the gate refused or dropped it; facts is nil then.
	delivery  journal.Delivery
	namespace event.Namespace
	facts     *event.Facts
	// request is set if it has yet to be stored.
	request *journal.Request
	// revision is that of the cached source that the gate used, or 0 if it used none.
	revision int64
	// retries makes a held event be tried again. A provider's own repeat of one is a duplicate.
	retries bool
	// unasked marks the worker's try, which leaves no delivery unless it ends the hold.
	unasked bool
	quiet   bool
	// failure is set once applying the event alone has failed. It is then held instead.
	failure error
	// IDs for what it may create are minted here, which keeps deciding pure.
	newEvent   ident.Event
	newMessage ident.Message
	newPayment ident.Payment
	newEntry   ident.Entry
}

func newArrival(from ident.Source, namespace event.Namespace, origin event.Origin, at time.Time) *arrival {
	if namespace.Sandbox() != "" {
		origin = event.OriginSmoke
	}
	return &arrival{
		namespace: namespace,
		delivery:  journal.Delivery{ID: ident.At[ident.Delivery](at), Source: from, Origin: origin, ReceivedAt: at},
	}
}

// The longest SMS, of 255 segments, is under 80 KiB. The bound keeps a group small; the raw request has the rest.
const maxTextBytes = 128 << 10

// states gives the arrival its event.
func (a *arrival) states(providerEventID string, facts *event.Facts) *arrival {
	at := a.delivery.ReceivedAt
	// PostgreSQL would round, and could round the year 9999 into one that JSON cannot hold.
	facts.OccurredAt = facts.OccurredAt.Truncate(time.Microsecond)
	if facts.Message != nil && len(facts.Message.Text) > maxTextBytes {
		facts.Message.Text = text.Clip(facts.Message.Text, maxTextBytes)
	}
	a.facts, a.delivery.ProviderEventID, a.delivery.SubjectID = facts, providerEventID, facts.SubjectID()
	a.newEvent, a.newEntry = ident.At[ident.Event](at), ident.At[ident.Entry](at)
	if facts.Payment != nil {
		a.newPayment = ident.At[ident.Payment](at)
	} else {
		a.newMessage = ident.At[ident.Message](at)
	}
	return a
}

func (a *arrival) key() event.Key {
	return event.Key{Namespace: a.namespace, ID: a.delivery.ProviderEventID}
}

// Result is what became of one event. Its ID is empty if the delivery was counted but not kept.
type Result struct {
	journal.Delivery
	// Posted is the entry that this delivery made, if it made one.
	Posted *Posted
}

// Posted is money moved.
type Posted struct {
	Entry   ident.Entry
	Account ident.Account
	// Amount is signed: a debit is negative.
	Amount   money.Amount
	Currency money.Currency
}
