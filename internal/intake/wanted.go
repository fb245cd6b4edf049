package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// wanted is the keys that a group's arrivals mention.
type wanted struct {
	arrivals                       []*arrival
	sources                        []ident.Source
	named                          []ident.Account
	own, userIDs                   []address.Address
	eventIDs, retriedIDs           []string
	messageIDs, paymentIDs, payers []string
	// invoices are those whose events name no payment, and links what is known of who paid them.
	invoices []string
	links    []payment.InvoiceLink
	// unnamedIDs are the messages whose held events may tell what an arrival does not.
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
	// patience, unless it is zero, bounds the wait for each account.
	patience time.Duration
}

func want(arrivals []*arrival) wanted {
	keys := wanted{arrivals: arrivals}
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

func (w *wanted) addOrder(a *arrival) {
	if ask := a.Order.Ask; ask != nil {
		w.named, w.references = append(w.named, ask.Account), append(w.references, ask.Key)
		return
	}
	w.reservations, w.searchAccounts = append(w.reservations, a.Order.Reservation), true
	if a.Order.Links {
		w.messageIDs, w.unnamedIDs = append(w.messageIDs, a.Delivery.SubjectID), append(w.unnamedIDs, a.Delivery.SubjectID)
	}
}

func (w *wanted) addEvent(a *arrival) {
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

// withInvoices adds the payments that the invoices lead to.
func (w wanted) withInvoices(ctx context.Context, q postgres.Querier) (_ wanted, err error) {
	w.links, err = payment.InvoiceLinks(ctx, q, w.invoices)
	for _, link := range w.links {
		w.paymentIDs = append(w.paymentIDs, link.PaymentID)
	}
	return w, err
}

// storedKeys is the rows that a group's keys lead to.
type storedKeys struct {
	rules.Known
	groupRows
	Refusals []journal.RefusalSpend `json:"refusals"`
	// Appeared are accounts that were created after the locks were taken.
	Appeared []ident.Account `json:"appeared"`
}

var (
	readRefusals   = rowsAsJSON[journal.RefusalSpend]("refusal_budgets", `hour >= ?`)
	readEvents     = rowsAsJSON[journal.Event]("events", `provider_event_id = ANY (?)`)
	readHolds      = rowsAsJSON[journal.Hold]("holds", `event = ANY (ARRAY(SELECT id FROM events WHERE provider_event_id = ANY (?)))`)
	readWaiting    = rowsAsJSON[journal.Event]("events", `id = ANY (ARRAY(SELECT event FROM holds WHERE waits_for = ANY (?)))`)
	readUnapplied  = rowsAsJSON[journal.Event]("events", `subject_id = ANY (?) AND state <> 'applied' AND starts_with(type, 'payment.')`)
	readTheirHolds = rowsAsJSON[journal.Hold]("holds", `waits_for = ANY (?)`)
	readRulings    = rowsAsJSON[journal.Ruling]("rulings", `message_id = ANY (?)`)
	readTenures    = rowsAsJSON[account.Tenure]("tenures", `address = ANY (?)`)
	readContacts   = rowsAsJSON[inbox.Contact]("contacts", `user_id = ANY (?)`)
	readSettled    = rowsAsJSON[rules.Settled]("settled", `subject_id = ANY (?)`)
	readMessages   = asJSON(inbox.SelectToChange + `WHERE message_id = ANY (?)`)
	readLinks      = rowsAsJSON[reservation.Link]("reservation_links", `message_id = ANY (?)`)
	readPayments   = rowsAsJSON[payment.Payment]("payments", `payment_id = ANY (?)`)
)

func rowsAsJSON[Row any](table, condition string) string {
	return asJSON(postgres.SelectFrom[Row](table) + `WHERE ` + condition)
}

// asJSON has the rows gathered first, or Citus would lose their columns' names.
func asJSON(query string) string {
	return `WITH found AS MATERIALIZED (` + query + `) SELECT json_agg(found) FROM found`
}

// read takes one round trip, and a second where the keys lead to reservations. It asks only for the parts
// that the group needs, because each costs PostgreSQL time even when it finds nothing.
func (w wanted) read(ctx context.Context, q postgres.Querier, locked ledger.Locked, missing []ident.Account) (storedKeys, error) {
	var parts []string
	var parameters postgres.Where
	ask := func(needed bool, name, query string, value any) {
		if needed {
			parts = append(parts, "'"+name+"', ("+strings.ReplaceAll(query, "?", parameters.Arg(value))+")")
		}
	}
	keyed := len(w.eventIDs) > 0
	parts = append(parts, `'now', statement_timestamp()`)
	// The accounts are locked by now, and other waits are short. Saying so here spares a round trip.
	ask(w.patience > 0, "lock_timeout", `SELECT set_config('lock_timeout', ?, true)`, lockTimeout)
	ask(len(w.references) == 0, "sources", readSources+`name = ANY (?)`, postgres.Array(w.sources))
	ask(len(w.references) > 0, "sources", readSources+`name > ?`, "")
	ask(!w.firstRefusal.IsZero(), "refusals", readRefusals, w.firstRefusal.Truncate(time.Hour))
	ask(keyed, "mends", `SELECT json_object_agg(reason, revision) FROM mends WHERE reason > ?`, "")
	ask(keyed, "events", readEvents, postgres.Array(w.eventIDs))
	ask(len(w.messageIDs)+len(w.paymentIDs) > 0, "settled", readSettled, postgres.Array(slices.Concat(w.messageIDs, w.paymentIDs)))
	ask(len(missing) > 0, "appeared", `SELECT json_agg(id) FROM accounts WHERE id = ANY (?)`, postgres.Array(missing))
	ask(len(w.retriedIDs) > 0, "holds", readHolds, postgres.Array(w.retriedIDs))
	ask(len(w.messageIDs) > 0, "messages", readMessages, postgres.Array(w.messageIDs))
	ask(len(w.messageIDs) > 0, "rulings", readRulings, postgres.Array(w.messageIDs))
	ask(len(w.messageIDs) > 0, "links", readLinks, postgres.Array(w.messageIDs))
	ask(len(w.own) > 0, "tenures", readTenures, postgres.Array(w.own))
	ask(len(w.unnamedIDs) > 0, "waiting", readWaiting, postgres.Array(w.unnamedIDs))
	ask(len(w.unnamedIDs) > 0, "waiting_holds", readTheirHolds, postgres.Array(w.unnamedIDs))
	ask(len(w.userIDs) > 0, "contacts", readContacts, postgres.Array(w.userIDs))
	ask(len(w.groups) > 0, "participants", readParticipants, postgres.Array(w.groups))
	ask(len(w.groups) > 0, "erased_participants", readErasedParticipants, postgres.Array(w.groups))
	ask(len(w.groups) > 0, "contacts_of_rows", readContactsOfRows, postgres.Array(w.groups))
	ask(len(w.groups) > 0, "contacts_of_numbers", readContactsOfNumbers, postgres.Array(w.participants))
	ask(len(w.paymentIDs) > 0, "payments", readPayments, postgres.Array(w.paymentIDs))
	ask(len(w.paymentIDs) > 0, "unapplied", readUnapplied, postgres.Array(w.paymentIDs))
	ask(len(w.payers) > 0, "payers", `SELECT json_object_agg(payer, account) FROM payers WHERE payer = ANY (?)`, postgres.Array(w.payers))

	rows, err := postgres.Select[postgres.JSON[storedKeys]](ctx, q, "SELECT json_build_object("+strings.Join(parts, ", ")+")", parameters.Args...)
	if err != nil {
		return storedKeys{}, err
	}
	stored := rows[0].V
	stored.Invoices = w.links
	stored.addParticipants()
	for name, from := range stored.Sources {
		stored.Sources[name] = withMessaging(from)
	}
	stored.Reserved, err = reservation.Load(ctx, q, locked, distinct(append(stored.reservations(), w.reservations...)), w.references)
	return stored, err
}

// reservations returns those that the rows lead to.
func (s storedKeys) reservations() (ids []ident.Reservation) {
	for _, link := range s.Links {
		ids = append(ids, link.Reservation)
	}
	for _, filed := range s.Messages {
		ids = append(ids, filed.Reservation)
	}
	for _, keyed := range s.Events {
		if stated := keyed.Facts.V.Message; stated != nil && keyed.State == event.StateHeld {
			ids = append(ids, stated.Reservation)
		}
	}
	return ids
}

const sourceAsJSON = `json_build_object('revision', revision, 'paused', paused, 'pricing', pricing, 'provider', provider, 'mapping', mapping)`

const readSources = `SELECT json_object_agg(name, ` + sourceAsJSON + `) FROM sources WHERE `

func withMessaging(from rules.Source) rules.Source {
	if format := catalog.Of(from.Provider, from.Mapping); format != nil {
		from.Messaging = format.Traits().Messaging
	}
	return from
}

// accounts returns those that the rows lead to.
func (s storedKeys) accounts() []ident.Account {
	concerned := slices.Concat(s.Appeared, slices.Collect(maps.Values(s.Payers)))
	for _, filed := range s.Messages {
		concerned = append(concerned, filed.Account)
	}
	for _, tenure := range s.Tenures {
		concerned = append(concerned, tenure.Account)
	}
	for _, ruling := range s.Rulings {
		concerned = append(concerned, ruling.Account)
	}
	for _, paid := range s.Payments {
		concerned = append(concerned, paid.Account)
	}
	for _, held := range s.Holds {
		concerned = append(concerned, held.Assigned)
	}
	for _, reserved := range s.Reserved.Reservations {
		concerned = append(concerned, reserved.Account)
	}
	return distinct(concerned)
}
