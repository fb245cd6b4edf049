package intake

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/account"
	"github.com/hookledger/hookledger/internal/address"
	"github.com/hookledger/hookledger/internal/event"
	"github.com/hookledger/hookledger/internal/ident"
	"github.com/hookledger/hookledger/internal/inbox"
	"github.com/hookledger/hookledger/internal/journal"
	"github.com/hookledger/hookledger/internal/ledger"
	"github.com/hookledger/hookledger/internal/payment"
	"github.com/hookledger/hookledger/internal/postgres"
	"github.com/hookledger/hookledger/internal/rates"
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
	card     rates.Card
}

// surroundings is read before any lock is taken, and says which accounts to lock.
type surroundings struct {
	Sources map[ident.Source]sourceState      `json:"sources"`
	Mends   map[event.Reason]int64            `json:"mends"`
	Owners  map[address.Address]ident.Account `json:"owners"`
	Payers  map[string]ident.Account          `json:"payers"`
	// Concerned own the messages and payments that the group tells of, or were assigned its held events.
	Concerned []ident.Account        `json:"concerned"`
	Refusals  []journal.RefusalSpend `json:"refusals"`
}

type sourceState struct {
	Revision int64         `json:"revision"`
	Paused   bool          `json:"paused"`
	Pricing  event.Pricing `json:"pricing"`
}

type settledKey struct {
	SubjectID string          `json:"subject_id"`
	Namespace event.Namespace `json:"namespace"`
	Kind      string          `json:"kind"`
}

// wanted is the keys that a group's arrivals mention.
type wanted struct {
	sources                        []ident.Source
	named                          []ident.Account
	own                            []address.Address
	eventIDs, retriedIDs           []string
	messageIDs, paymentIDs, payers []string
	earliest                       time.Time
}

func want(arrivals []*arrival) wanted {
	keys := wanted{earliest: arrivals[0].delivery.ReceivedAt}
	for _, a := range arrivals {
		keys.sources = append(keys.sources, a.delivery.Source)
		if a.delivery.ReceivedAt.Before(keys.earliest) {
			keys.earliest = a.delivery.ReceivedAt
		}
		if a.facts == nil {
			continue
		}
		keys.eventIDs = append(keys.eventIDs, a.delivery.ProviderEventID)
		if a.retries {
			keys.retriedIDs = append(keys.retriedIDs, a.delivery.ProviderEventID)
		}
		named := namedAccount(a.namespace, nil, a.facts)
		keys.named = append(keys.named, named)
		if paid := a.facts.Payment; paid != nil {
			keys.paymentIDs = append(keys.paymentIDs, paid.ID, paid.TopUp, paid.Reversal)
			keys.payers = append(keys.payers, paid.Payer)
			continue
		}
		keys.messageIDs = append(keys.messageIDs, a.facts.Message.ID)
		if own, _ := a.facts.Message.Addresses(); named == "" {
			keys.own = append(keys.own, own)
		}
	}
	keys.sources = distinct(keys.sources)
	return keys
}

func distinct[T ~string](values []T) []T {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value T) bool { return value == "" })
}

// lockAndLoad locks every account that the group may touch, and only then reads its keys.
func lockAndLoad(ctx context.Context, tx *postgres.Tx, arrivals []*arrival) (*known, ledger.Locked, error) {
	var locked ledger.Locked
	k, err := load(ctx, tx, arrivals, func(ids []ident.Account) (accounts []account.Account, err error) {
		locked, err = ledger.Lock(ctx, tx, ids...)
		for _, held := range locked {
			accounts = append(accounts, held.Account)
		}
		return accounts, err
	})
	return k, locked, err
}

func load(ctx context.Context, q postgres.Querier, arrivals []*arrival, loadAccounts func([]ident.Account) ([]account.Account, error)) (*known, error) {
	keys := want(arrivals)
	k := &known{
		accounts: map[ident.Account]account.Account{},
		events:   map[event.Key]*journal.Event{}, holds: map[ident.Event]*journal.Hold{},
		messages: map[string][]*inbox.Message{}, payments: map[string][]*payment.Payment{},
		settled: map[settledKey]bool{},
	}
	if err := k.loadSurroundings(ctx, q, keys); err != nil || len(keys.eventIDs) == 0 {
		return k, err
	}
	ids := distinct(slices.Concat(keys.named, k.Concerned, slices.Collect(maps.Values(k.Owners)), slices.Collect(maps.Values(k.Payers))))
	accounts, err := loadAccounts(ids)
	if err != nil {
		return nil, err
	}
	for _, found := range accounts {
		k.accounts[found.ID] = found
	}
	if err := k.loadKeys(ctx, q, keys); err != nil {
		return nil, err
	}
	if outside := k.needingRates(arrivals); len(outside) > 0 {
		k.card, err = rates.LoadCard(ctx, q, ids, outside)
	}
	return k, err
}

func (k *known) loadSurroundings(ctx context.Context, q postgres.Querier, keys wanted) error {
	return selectDocument(ctx, q, &k.surroundings, `
		SELECT json_build_object(
			'sources', (SELECT json_object_agg(name, json_build_object('revision', revision, 'paused', paused, 'pricing', pricing))
				FROM sources WHERE name = ANY ($1)),
			'mends', (SELECT json_object_agg(reason, revision) FROM mends WHERE reason > ''),
			'owners', (SELECT json_object_agg(address, account) FROM numbers WHERE address = ANY ($2)),
			'payers', (SELECT json_object_agg(payer, account) FROM payers WHERE payer = ANY ($3)),
			'concerned', ARRAY(
				SELECT account FROM messages WHERE message_id = ANY ($4)
				UNION ALL SELECT account FROM payments WHERE payment_id = ANY ($5)
				UNION ALL SELECT (SELECT assigned FROM holds WHERE event = events.id) FROM events WHERE provider_event_id = ANY ($6)),
			'refusals', (SELECT json_agg(refusal_budgets) FROM refusal_budgets WHERE hour >= $7 AND source = ANY ($1)))`,
		postgres.Array(keys.sources), postgres.Array(keys.own), postgres.Array(keys.payers), postgres.Array(keys.messageIDs),
		postgres.Array(keys.paymentIDs), postgres.Array(keys.retriedIDs), keys.earliest.Truncate(time.Hour))
}

func (k *known) loadKeys(ctx context.Context, q postgres.Querier, keys wanted) error {
	var found struct {
		Events   []*journal.Event   `json:"events"`
		Holds    []*journal.Hold    `json:"holds"`
		Messages []*inbox.Message   `json:"messages"`
		Payments []*payment.Payment `json:"payments"`
		Settled  []settledKey       `json:"settled"`
	}
	err := selectDocument(ctx, q, &found, `
		WITH keyed AS (SELECT * FROM events WHERE provider_event_id = ANY ($1))
		SELECT json_build_object(
			'events', (SELECT json_agg(keyed) FROM keyed),
			'holds', (SELECT json_agg(holds) FROM holds WHERE event = ANY (ARRAY(SELECT id FROM keyed WHERE state = 'held'))),
			'messages', (SELECT json_agg(messages) FROM messages WHERE message_id = ANY ($2)),
			'payments', (SELECT json_agg(payments) FROM payments WHERE payment_id = ANY ($3)),
			'settled', (SELECT json_agg(settled) FROM settled WHERE subject_id = ANY ($2 || $3)))`,
		postgres.Array(keys.eventIDs), postgres.Array(keys.messageIDs), postgres.Array(keys.paymentIDs))
	if err != nil {
		return err
	}
	var owners []ident.Account
	for _, stored := range found.Events {
		k.events[stored.Key()] = stored
	}
	for _, hold := range found.Holds {
		k.holds[hold.Event] = hold
	}
	for _, filed := range found.Messages {
		k.messages[filed.MessageID] = append(k.messages[filed.MessageID], filed)
		owners = append(owners, filed.Account)
	}
	for _, paid := range found.Payments {
		k.payments[paid.PaymentID] = append(k.payments[paid.PaymentID], paid)
		owners = append(owners, paid.Account)
	}
	for _, key := range found.Settled {
		k.settled[key] = true
	}
	for _, owner := range owners {
		if _, locked := k.accounts[owner]; !locked {
			return errAccountMoved
		}
	}
	return nil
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
		}
	}
	return addresses
}

// selectDocument reads several tables in one round trip, and so from one snapshot.
func selectDocument[T any](ctx context.Context, q postgres.Querier, into *T, query string, args ...any) error {
	type row struct {
		Document postgres.JSON[T] `db:"json_build_object"`
	}
	rows, err := postgres.Select[row](ctx, q, query, args...)
	if err == nil {
		*into = rows[0].Document.V
	}
	return err
}
