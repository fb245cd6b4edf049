// Package rules decides an event's outcome, account, price and ledger entries. It does no
// I/O and reads no clock: the caller loads the rows, and writes the changes.
//
//	books := rules.Open(known, accounts)
//	result := books.Decide(arrival) // once for each event, in order
//	changes := books.Changes()
//
// Decide starts in event.go, and goes on in message.go or payment.go. Reservations start at Fulfil, in reserve.go.
//
// Webhooks, replays, releases, previews, reconciliation and corrections all use this package.
// Package verify does not, so that it can catch their mistakes.
package rules

import (
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Known is what the database holds about some events' keys. Its tags are the names that intake reads it under.
type Known struct {
	Sources map[ident.Source]Source  `json:"sources"`
	Tenures []account.Tenure         `json:"tenures"`
	Payers  map[string]ident.Account `json:"payers"`
	Events  []*journal.Event         `json:"events"`
	Holds   []*journal.Hold          `json:"holds"`
	// Waiting is the held events of the messages.
	Waiting      []*journal.Event `json:"waiting"`
	WaitingHolds []*journal.Hold  `json:"waiting_holds"`
	// Unapplied is the held and dismissed events of the payments.
	Unapplied []*journal.Event   `json:"unapplied"`
	Rulings   []journal.Ruling   `json:"rulings"`
	Contacts  []inbox.Contact    `json:"contacts"`
	Messages  []*inbox.Message   `json:"messages"`
	Payments  []*payment.Payment `json:"payments"`
	Settled   []Settled          `json:"settled"`
	Links     []reservation.Link `json:"links"`
	// Reserved is read after the rest, which names the reservations.
	Reserved reservation.Standing `json:"-"`
	// Invoices are read before the rest, as they name more payments to load.
	Invoices []payment.InvoiceLink `json:"-"`
	// Now is when it was read, by the database's clock.
	Now time.Time `json:"now"`
	// CauseRevisions counts, for each reason for a hold, the edits that may have released one.
	CauseRevisions map[event.Reason]int64 `json:"mends"`
}

// Source is what the rules need of one.
type Source struct {
	Revision int64           `json:"revision"`
	Paused   bool            `json:"paused"`
	Pricing  event.Pricing   `json:"pricing"`
	Provider provider.Name   `json:"provider"`
	Mapping  custom.Document `json:"mapping"`
	// Messaging is that provider's.
	Messaging provider.Messaging `json:"-"`
}

// Settled is a message or payment that an earlier system has settled.
type Settled struct {
	SubjectID string          `db:"subject_id" json:"subject_id"`
	Namespace event.Namespace `db:"namespace" json:"namespace"`
	Kind      subjectKind     `db:"kind" json:"kind"`
}

type subjectKind string

const (
	messageSubject subjectKind = "message"
	paymentSubject subjectKind = "payment"
)

// Adoption says that a namespace has had an event of a message or payment, and so knows it as its own.
type Adoption struct {
	Namespace event.Namespace `db:"namespace"`
	// ID is ours, of the message or payment.
	ID string `db:"id"`
}

// Changes is the rows to write for some decisions.
type Changes struct {
	Inbox        inbox.Changes
	Payments     payment.Changes
	Reservations reservation.Changes
	Entries      []*ledger.Entry
	Journal      journal.Group
}

// Books is what is known, kept current by each decision, so that an event sees what those before it did.
type Books struct {
	// Card must hold the rates for the addresses that NeedRates gives.
	Card rates.Card
	// Debits must hold those of the messages that NeedDebits gives.
	Debits map[ident.Message]Debit

	known    Known
	accounts map[ident.Account]account.Account
	events   map[event.Key]*journal.Event
	holds    map[ident.Event]*journal.Hold
	tenures  map[address.Address][]account.Tenure
	contacts map[contactKey]address.Address
	// userIDs counts the contacts that have a number.
	userIDs map[contactKey]int
	// participants are the rows of each WhatsApp group message, by its bare ID.
	participants map[string][]*inbox.Message
	// Waiting events and rulings are by the message key.
	waiting map[event.Key][]*journal.Event
	rulings map[event.Key]journal.Ruling
	// Unapplied events are by the payment key.
	unapplied map[event.Key][]*journal.Event
	// Messages and payments are by the provider's ID, in every namespace.
	messages map[string][]*inbox.Message
	payments map[string][]*payment.Payment
	settled  map[Settled]bool
	adopted  map[Adoption]bool

	reservations map[ident.Reservation]*reservation.Reservation
	referenced   map[reservation.Key]*reservation.Reservation
	links        map[event.Key]ident.Reservation
	totals       map[ident.Account]*reservation.Total
	// moved sums, by account, the first entries among the changes. summed is how many.
	moved  map[ident.Account]money.Amount
	summed int

	changes Changes
	// planned holds the IDs of the rows that are among the changes already.
	planned map[string]bool
	// tried is the events whose holds may have changed.
	tried []*journal.Event
}

// Open makes the books. Deciding changes the rows of known.
func Open(known Known, accounts map[ident.Account]account.Account) *Books {
	b := &Books{
		known: known, accounts: accounts, events: map[event.Key]*journal.Event{}, holds: map[ident.Event]*journal.Hold{},
		messages: map[string][]*inbox.Message{}, payments: map[string][]*payment.Payment{},
		settled: map[Settled]bool{}, adopted: map[Adoption]bool{}, planned: map[string]bool{},
		tenures: map[address.Address][]account.Tenure{}, contacts: map[contactKey]address.Address{},
		waiting: map[event.Key][]*journal.Event{}, rulings: map[event.Key]journal.Ruling{}, Debits: map[ident.Message]Debit{},
		unapplied: map[event.Key][]*journal.Event{}, reservations: map[ident.Reservation]*reservation.Reservation{},
		referenced: map[reservation.Key]*reservation.Reservation{}, links: map[event.Key]ident.Reservation{},
		totals: map[ident.Account]*reservation.Total{}, moved: map[ident.Account]money.Amount{},
		userIDs: map[contactKey]int{}, participants: map[string][]*inbox.Message{},
	}
	for _, r := range known.Reserved.Reservations {
		b.reservations[r.ID], b.referenced[r.Key()] = r, r
	}
	for _, total := range known.Reserved.Totals {
		b.totals[total.Account] = total
	}
	for _, link := range known.Links {
		b.links[link.Key()] = link.Reservation
	}
	for _, keyed := range known.Events {
		b.events[keyed.Key()] = keyed
	}
	for _, held := range slices.Concat(known.Waiting, known.Unapplied) {
		b.wait(held)
	}
	for _, tenure := range known.Tenures {
		b.tenures[tenure.Address] = append(b.tenures[tenure.Address], tenure)
	}
	for _, contact := range known.Contacts {
		b.noteContact(contact)
	}
	for _, ruling := range known.Rulings {
		b.rulings[event.Key{Namespace: ruling.Namespace, ID: ruling.MessageID}] = ruling
	}
	for _, held := range slices.Concat(known.WaitingHolds, known.Holds) {
		b.holds[held.Event] = held
	}
	for _, filed := range known.Messages {
		b.index(filed)
	}
	for _, paid := range known.Payments {
		b.payments[paid.PaymentID] = append(b.payments[paid.PaymentID], paid)
	}
	for _, key := range known.Settled {
		b.settled[key] = true
	}
	return b
}

// KnownElsewhere reports whether another namespace has the arrival's message or payment ID. Only then do adoptions matter.
func (b *Books) KnownElsewhere(a *Arrival) bool {
	id := a.Delivery.SubjectID
	return slices.ContainsFunc(b.messages[id], func(filed *inbox.Message) bool { return filed.Namespace != a.Namespace }) ||
		slices.ContainsFunc(b.payments[id], func(paid *payment.Payment) bool { return paid.Namespace != a.Namespace })
}

// Adopt adds to what is known.
func (b *Books) Adopt(adoptions []Adoption) {
	for _, adoption := range adoptions {
		b.adopted[adoption] = true
	}
}

// Changes returns the rows to write for the decisions so far.
func (b *Books) Changes() Changes {
	changes := b.changes
	for _, record := range b.tried {
		if held := b.holds[record.ID]; held != nil {
			changes.Journal.Holds = append(changes.Journal.Holds, held)
		}
	}
	return changes
}

// firstChange marks a row as changed, and reports whether it was not marked yet.
func (b *Books) firstChange(id string) bool {
	first := !b.planned[id]
	b.planned[id] = true
	return first
}
