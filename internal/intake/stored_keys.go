package intake

import (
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
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// storedKeys is the stored rows for a group's keys.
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

// read takes one round trip, and a second where reservations are involved. It asks only for the parts
// that the group needs, because each costs PostgreSQL time even when it finds nothing.
func (w keySet) read(ctx context.Context, q postgres.Querier, locked ledger.Locked, missing []ident.Account) (storedKeys, error) {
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
	ask(w.maxWait > 0, "lock_timeout", `SELECT set_config('lock_timeout', ?, true)`, lockTimeout)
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

// reservations returns those that the rows refer to.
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

// accounts returns those that the rows refer to.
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
