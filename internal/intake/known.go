package intake

import (
	"context"
	"errors"
	"slices"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// known is what the database holds about a group's keys. Deciding keeps it
// current, so each arrival sees what those before it in the group did.
type known struct {
	surroundings
	accounts map[ident.Account]account.Account
	events   map[event.Key]*journal.Event
	holds    map[ident.Event]*journal.Hold
	// Messages and payments are by the provider's ID, in every namespace.
	messages map[string][]*inbox.Message
	payments map[string][]*payment.Payment
	settled  map[settledKey]bool
	// adopted holds the messages and payments of one namespace that another has had an event of, and so knows as its own.
	adopted map[adoption]bool
	card    rates.Card
}

// surroundings is what the rules need besides keys and accounts.
type surroundings struct {
	Sources  map[ident.Source]sourceState      `json:"sources"`
	Mends    map[event.Reason]int64            `json:"mends"`
	Owners   map[address.Address]ident.Account `json:"owners"`
	Payers   map[string]ident.Account          `json:"payers"`
	Refusals []journal.RefusalSpend            `json:"refusals"`
}

type sourceState struct {
	Revision int64         `json:"revision"`
	Paused   bool          `json:"paused"`
	Pricing  event.Pricing `json:"pricing"`
}

type settledKey struct {
	SubjectID string          `db:"subject_id" json:"subject_id"`
	Namespace event.Namespace `db:"namespace" json:"namespace"`
	Kind      string          `db:"kind" json:"kind"`
}

type adoption struct {
	Namespace event.Namespace `db:"namespace"`
	// ID is ours, of the message or payment.
	ID string `db:"id"`
}

// errUnlockedAccount means that the group's keys lead to an account that was not expected, and so not locked.
var errUnlockedAccount = errors.New("the group concerns an account that it did not lock")

type accountLoader func([]ident.Account) ([]account.Account, error)

// lockAndLoad locks every account that the group may touch, and only then reads its keys.
func lockAndLoad(ctx context.Context, tx *postgres.Tx, keys wanted) (*known, ledger.Locked, error) {
	var locked ledger.Locked
	k, err := load(ctx, tx, keys, func(ids []ident.Account) (accounts []account.Account, err error) {
		locked, err = ledger.Lock(ctx, tx, ids...)
		for _, held := range locked {
			accounts = append(accounts, held.Account)
		}
		return accounts, err
	})
	return k, locked, err
}

func load(ctx context.Context, q postgres.Querier, keys wanted, loadAccounts accountLoader) (*known, error) {
	ids, err := keys.accounts(ctx, q)
	if err != nil {
		return nil, err
	}
	accounts, err := loadAccounts(ids)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(ids), func(id ident.Account) bool {
		return slices.ContainsFunc(accounts, func(found account.Account) bool { return found.ID == id })
	})
	stored, err := keys.read(ctx, q, missing)
	if err != nil {
		return nil, err
	}
	k := index(accounts, stored)
	for _, concerned := range stored.accounts() {
		if _, locked := k.accounts[concerned]; !locked {
			return nil, errUnlockedAccount
		}
	}
	if err := k.loadAdoptions(ctx, q, keys.arrivals); err != nil {
		return nil, err
	}
	if outside := k.needingRates(keys.arrivals); len(outside) > 0 {
		k.card, err = rates.LoadCard(ctx, q, ids, outside)
	}
	return k, err
}

func index(accounts []account.Account, stored storedKeys) *known {
	k := &known{
		surroundings: stored.surroundings, accounts: map[ident.Account]account.Account{},
		events: map[event.Key]*journal.Event{}, holds: map[ident.Event]*journal.Hold{},
		messages: map[string][]*inbox.Message{}, payments: map[string][]*payment.Payment{}, settled: map[settledKey]bool{},
		adopted: map[adoption]bool{},
	}
	for _, found := range accounts {
		k.accounts[found.ID] = found
	}
	for _, keyed := range stored.Events {
		k.events[keyed.Key()] = keyed
	}
	for _, held := range stored.Holds {
		k.holds[held.Event] = held
	}
	for _, filed := range stored.Messages {
		k.messages[filed.MessageID] = append(k.messages[filed.MessageID], filed)
	}
	for _, paid := range stored.Payments {
		k.payments[paid.PaymentID] = append(k.payments[paid.PaymentID], paid)
	}
	for _, key := range stored.Settled {
		k.settled[key] = true
	}
	return k
}

// loadAdoptions asks only where an ID is known in another namespace, which is rare.
func (k *known) loadAdoptions(ctx context.Context, q postgres.Querier, arrivals []*arrival) error {
	var shared []string
	for _, a := range arrivals {
		id := a.delivery.SubjectID
		if slices.ContainsFunc(k.messages[id], func(filed *inbox.Message) bool { return filed.Namespace != a.namespace }) ||
			slices.ContainsFunc(k.payments[id], func(paid *payment.Payment) bool { return paid.Namespace != a.namespace }) {
			shared = append(shared, id)
		}
	}
	if len(shared) == 0 {
		return nil
	}
	adoptions, err := postgres.Select[adoption](ctx, q,
		`SELECT namespace, coalesce(message, payment, '') AS id FROM events WHERE subject_id = ANY ($1)`, postgres.Array(shared))
	for _, found := range adoptions {
		k.adopted[found] = true
	}
	return err
}

// needingRates returns the outside addresses of the messages that the card may have to price.
func (k *known) needingRates(arrivals []*arrival) []address.Address {
	var addresses []address.Address
	for _, a := range arrivals {
		if a.facts == nil || a.facts.Message == nil || (k.events[a.key()] != nil && !a.retries) {
			continue
		}
		payer := k.accounts[namedAccount(a.namespace, nil, a.facts)]
		if a.retries || !statesPrice(k.Sources[a.delivery.Source], a.facts, payer) {
			_, outside := a.facts.Message.Addresses()
			addresses = append(addresses, outside)
			for _, filed := range k.messages[a.facts.Message.ID] {
				addresses = append(addresses, filed.Outside)
			}
		}
	}
	return addresses
}
