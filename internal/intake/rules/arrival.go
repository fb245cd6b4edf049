package rules

import (
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Arrival is one delivery of an event. Deciding never changes it, so it can be tried again.
type Arrival struct {
	Delivery  journal.Delivery
	Namespace event.Namespace
	Facts     *event.Facts
	// Order is set in place of Facts where a platform asks about a reservation.
	Order *Order
	// Retries makes a held event be tried again. A provider's own repeat of one is a duplicate.
	Retries bool
	// ByWorker marks the worker's retry, whose facts are the stored ones.
	ByWorker bool
	// Quiet sends no notification about the message.
	Quiet bool
	// Failed is set once writing the event alone has failed. It is then held instead.
	Failed bool
	// Agreed is set where a person confirmed a preview of it.
	Agreed *Agreed
	// The caller mints the IDs of what it may create, which keeps deciding pure.
	NewEvent   ident.Event
	NewMessage ident.Message
	NewPayment ident.Payment
	NewPart    ident.Payment
	NewEntry   ident.Entry
}

func (a *Arrival) key() event.Key {
	return event.Key{Namespace: a.Namespace, ID: a.Delivery.ProviderEventID}
}

// Agreed is what a preview showed of a message. The event is skipped if it would now cost
// another amount, bill another account, or be held and so priced later.
type Agreed struct {
	Account ident.Account
	Price   money.Amount
	Held    bool
}

func (a *Agreed) allows(payer ident.Account, price money.Amount) bool {
	return a == nil || (a.Price.Equal(price) && (a.Account == payer || price.Sign() == 0))
}

// Result is what became of one event. Its ID is empty if the delivery was counted but not kept.
type Result struct {
	journal.Delivery
	// Posted is the entry that this delivery made, if it made one.
	Posted *Posted
	// Debited is set where the event was applied to a message that has its debit, from this event or an earlier one.
	Debited bool
	// PassedOver is set where the event was skipped because it differs from Agreed. It then has no outcome, and changes nothing.
	PassedOver bool
	// Reservation is the whole result of an Order.
	Reservation *reservation.Reservation
}

// Posted is money moved.
type Posted struct {
	Entry   ident.Entry
	Kind    ledger.Kind
	Account ident.Account
	// Amount is signed: a debit is negative.
	Amount   money.Amount
	Currency money.Currency
}
