package intake

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// keySet is the keys that a group's arrivals mention.
type keySet struct {
	arrivals                       []*arrival
	sources                        []ident.Source
	named                          []ident.Account
	own, userIDs                   []address.Address
	eventIDs, retriedIDs           []string
	messageIDs, paymentIDs, payers []string
	// invoices are those whose events name no payment, and links what is known of who paid them.
	invoices []string
	links    []payment.InvoiceLink
	// unnamedIDs are the messages whose held events may name the account that an arrival does not.
	unnamedIDs []string
	// groups are the bare IDs of WhatsApp group messages, and participants the addresses that their events give.
	groups       []string
	participants []address.Address
	// reservations are those that events carry and orders name, and references those that are asked for.
	reservations []ident.Reservation
	references   []reservation.Key
	// firstRefusal is zero if the group has none.
	firstRefusal time.Time
	// searchAccounts is set when the accounts that the events name may not be all that they concern.
	searchAccounts bool
	// maxWait, unless it is zero, bounds the wait for each account.
	maxWait time.Duration
}

func keysOf(arrivals []*arrival) keySet {
	keys := keySet{arrivals: arrivals}
	for _, a := range arrivals {
		keys.sources = append(keys.sources, a.Delivery.Source)
		if a.Order != nil {
			keys.addOrder(a)
		} else if a.Facts != nil {
			keys.addEvent(a)
		} else if at := a.Delivery.ReceivedAt; keys.firstRefusal.IsZero() || at.Before(keys.firstRefusal) {
			keys.firstRefusal = at
		}
	}
	keys.sources, keys.groups = distinct(keys.sources), distinct(keys.groups)
	return keys
}

func (w *keySet) addOrder(a *arrival) {
	if ask := a.Order.Ask; ask != nil {
		w.named, w.references = append(w.named, ask.Account), append(w.references, ask.Key)
		return
	}
	w.reservations, w.searchAccounts = append(w.reservations, a.Order.Reservation), true
	if a.Order.Links {
		w.messageIDs, w.unnamedIDs = append(w.messageIDs, a.Delivery.SubjectID), append(w.unnamedIDs, a.Delivery.SubjectID)
	}
}

func (w *keySet) addEvent(a *arrival) {
	named := rules.NamedAccount(a.Namespace, nil, a.Facts)
	w.named, w.eventIDs = append(w.named, named), append(w.eventIDs, a.Delivery.ProviderEventID)
	w.searchAccounts = w.searchAccounts || named == "" || a.Retries
	if a.Retries {
		w.retriedIDs = append(w.retriedIDs, a.Delivery.ProviderEventID)
	}
	if paid := a.Facts.Payment; paid != nil {
		w.paymentIDs, w.payers = append(w.paymentIDs, paid.ID, paid.TopUp, paid.Reversal), append(w.payers, paid.Payer)
		if paid.InvoiceAlone() {
			w.invoices = append(w.invoices, paid.Invoice)
		}
		w.searchAccounts = true
		return
	}
	message := a.Facts.Message
	own, outside := message.Addresses()
	w.messageIDs = append(w.messageIDs, message.ID)
	if message.Reservation != "" {
		w.reservations = append(w.reservations, message.Reservation)
	}
	if message.Alias != "" {
		w.messageIDs = append(w.messageIDs, message.Alias)
	}
	if group := rules.GroupOf(message); group != "" {
		w.groups, w.participants = append(w.groups, group), append(w.participants, outside)
	}
	// A key that holds the outside address has another spelling once that person is erased.
	if veiled := message.Veil(a.Delivery.ProviderEventID); veiled != a.Delivery.ProviderEventID {
		w.eventIDs, w.retriedIDs = append(w.eventIDs, veiled), append(w.retriedIDs, veiled)
	}
	for _, key := range []string{message.ID, message.Alias} {
		if veiled := message.Veil(key); veiled != key {
			w.messageIDs = append(w.messageIDs, veiled)
		}
	}
	if named == "" || a.Delivery.Origin == event.OriginReconciliation {
		w.own, w.unnamedIDs = append(w.own, own), append(w.unnamedIDs, message.ID)
	}
	if message.UserID != "" || (message.Channel == event.WhatsApp && outside.Digits() == "") {
		w.userIDs = append(w.userIDs, cmp.Or(message.UserID, outside))
	}
}

func distinct[T ~string](values []T) []T {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value T) bool { return value == "" })
}

// withInvoices adds the payments that paid the invoices.
func (w keySet) withInvoices(ctx context.Context, q postgres.Querier) (_ keySet, err error) {
	w.links, err = payment.InvoiceLinks(ctx, q, w.invoices)
	for _, link := range w.links {
		w.paymentIDs = append(w.paymentIDs, link.PaymentID)
	}
	return w, err
}

// keys returns the subjects, whose arrivals must keep their order, and the owners, which only identify accounts.
func (w keySet) keys() (subjects, owners []string) {
	return distinct(slices.Concat(w.eventIDs, w.messageIDs, w.paymentIDs, w.invoices, postgres.Array(w.reservations))),
		distinct(slices.Concat(w.payers, postgres.Array(w.named), postgres.Array(w.own)))
}
