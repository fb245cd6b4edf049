package erasure

import (
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// A step holds its accounts' locks, and live webhooks wait for those.
const stepMessages = 200

// messageKey is one of the person's messages. Message and Account are set where it is filed.
type messageKey struct {
	MessageID string          `db:"message_id" json:"message_id"`
	Namespace event.Namespace `db:"namespace" json:"namespace"`
	Outside   address.Address `db:"outside" json:"outside"`
	Message   ident.Message   `db:"message" json:"message,omitempty"`
	Account   ident.Account   `db:"account" json:"-"`
	// Veiled is the key from now on.
	Veiled string `db:"-" json:"veiled"`
}

const (
	statedOwn     = `(facts -> 'message' ->> CASE facts -> 'message' ->> 'status' WHEN 'received' THEN 'to' ELSE 'from' END)`
	statedOutside = `(facts -> 'message' ->> CASE facts -> 'message' ->> 'status' WHEN 'received' THEN 'from' ELSE 'to' END)`

	unappliedOfPerson = `state <> 'applied' AND ` + journal.Parties + ` && $1::text[] AND ` + statedOutside + ` = ANY ($1)`

	filedKeys = `
		SELECT message_id, namespace, m.outside_address::text AS outside, m.id AS message, m.account
		FROM threads t, LATERAL (SELECT id, message_id, namespace, outside_address, account FROM messages WHERE thread = t.id) m
		WHERE t.outside_address = ANY ($1) AND t.account = coalesce($2, t.account)`
	// An event of a group's message may have its bare ID, or that with the recipient: on WhatsApp, with their number or their user ID.
	eventsOfKey = ` events e WHERE e.subject_id = ANY (ARRAY[k.message_id::text, split_part(k.message_id, ':', 1), k.message_id || ':' || k.outside] || ARRAY(
			SELECT subject_id::text FROM events WHERE k.message_id LIKE 'wamid.%:%'
				AND subject_id > split_part(k.message_id, ':', 1) || ':' AND subject_id < split_part(k.message_id, ':', 1) || ';'))
		AND (e.message = k.message OR ((e.subject_id, e.namespace) = (k.message_id, k.namespace) AND starts_with(e.type, 'message.'))) `
)

var unappliedKeys = `
	SELECT DISTINCT subject_id AS message_id, namespace, ` + statedOutside + ` AS outside, NULL::uuid AS message, NULL::id AS account
	FROM events LEFT JOIN holds ON holds.event = id
	WHERE ` + unappliedOfPerson + `
		AND NOT EXISTS (SELECT FROM messages WHERE message_id = subject_id AND namespace = events.namespace AND outside_address = ANY ($1))
		AND ` + within(statedOwn, "assigned", "facts ->> 'account'")

func (p person) countMessages(ctx context.Context, db *sqlx.DB, extent *Extent) (err error) {
	extent.Accounts, err = postgres.Select[Share](ctx, db, `
		SELECT account, count(*) AS threads, sum((SELECT count(*) FROM messages WHERE thread = threads.id)) AS messages FROM threads
		WHERE outside_address = ANY ($1) AND account = coalesce($2, account) GROUP BY account ORDER BY account`, p.args()...)
	if err == nil {
		extent.HeldMessages, err = postgres.Get[int](ctx, db, `SELECT count(*) FROM (`+unappliedKeys+`) k`, p.args()...)
	}
	return err
}

// eraseMessages looks again until it finds none, as a held one may be filed meanwhile.
func (p person) eraseMessages(ctx context.Context, db *sqlx.DB, _ Extent) error {
	for {
		keys, err := postgres.Select[messageKey](ctx, db, `(`+filedKeys+`) UNION ALL (`+unappliedKeys+`) LIMIT $3`, p.args(stepMessages)...)
		if err != nil || len(keys) == 0 {
			return err
		}
		err = postgres.InTx(ctx, db, "erasing messages", func(tx *postgres.Tx) error { return p.eraseStep(ctx, tx, keys) })
		if err != nil {
			return err
		}
	}
}

func (p person) eraseStep(ctx context.Context, tx *postgres.Tx, keys []messageKey) error {
	var accounts []ident.Account
	for _, key := range keys {
		if key.Account != "" {
			accounts = append(accounts, key.Account)
		}
	}
	if _, err := ledger.LockWhenFree(ctx, tx, accounts...); err != nil {
		return err
	}
	if err := p.rule(ctx, tx, keys); err != nil {
		return err
	}
	if err := p.eraseFiled(ctx, tx, keys); err != nil {
		return err
	}
	return p.eraseEvents(ctx, tx, keys)
}

func (p person) eraseFiled(ctx context.Context, tx *postgres.Tx, keys []messageKey) error {
	byID := map[ident.Message]messageKey{}
	var ids []ident.Message
	for _, key := range keys {
		byID[key.Message], ids = key, append(ids, key.Message)
	}
	messages, err := postgres.Select[inbox.Message](ctx, tx, postgres.SelectFrom[inbox.Message]("messages")+`WHERE id = ANY ($1)`, postgres.Array(ids))
	if err != nil {
		return err
	}
	for i, message := range messages {
		key := byID[message.ID]
		messages[i].MessageID, messages[i].Outside = key.Veiled, p.standIns[key.Outside]
		if count, assumed := rules.Segments(&message); message.Channel == event.SMS && !assumed && message.Reservation == "" {
			messages[i].Segments = count
		}
	}
	return inbox.Erase(ctx, tx, messages)
}

// keyColumns hold a provider's message ID, beside those of messages, events and deliveries.
var keyColumns = [][2]string{{"rulings", "message_id"}, {"logged_messages", "message_id"}, {"settled", "subject_id"}, {"reservation_links", "message_id"}}

// rule veils the keys that hold an address, and erases the messages' later events.
func (p person) rule(ctx context.Context, tx *postgres.Tx, keys []messageKey) error {
	var changed []messageKey
	rulings := make([]journal.Ruling, len(keys))
	for i := range keys {
		key := &keys[i]
		rulings[i] = journal.Ruling{
			MessageID: p.veil(key.MessageID, key.Outside), Namespace: key.Namespace, ErasedAs: p.standIns[key.Outside], Marks: address.MarksOf(p.sameAs(key.Outside)...),
		}
		if key.Veiled = rulings[i].MessageID; key.Veiled == key.MessageID {
			continue
		}
		// Two erased recipients of one message may share a mark. Both then retry as the first.
		taken, err := postgres.Get[bool](ctx, tx, `SELECT EXISTS (SELECT FROM rulings WHERE message_id = $1 AND namespace = $2)`, key.Veiled, key.Namespace)
		if err != nil {
			return err
		}
		if taken {
			key.Veiled += "-" + string(p.standIns[key.Outside])
			rulings[i].MessageID = key.Veiled
		}
		changed = append(changed, *key)
	}
	if len(changed) > 0 {
		const renamed = ` FROM json_to_recordset($1) k (message_id id, namespace id, veiled id) WHERE `
		for _, column := range keyColumns {
			statement := `UPDATE ` + column[0] + ` t SET ` + column[1] + ` = veiled` + renamed + `t.` + column[1] + ` = k.message_id AND t.namespace = k.namespace`
			if _, err := tx.ExecContext(ctx, statement, postgres.Rows(changed)); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `UPDATE incidents SET subject_id = veiled`+renamed+`subject_id = k.message_id`, postgres.Rows(changed)); err != nil {
			return err
		}
	}
	return journal.RuleErased(ctx, tx, rulings)
}

func (p person) eraseEvents(ctx context.Context, tx *postgres.Tx, keys []messageKey) error {
	found, err := postgres.Select[struct {
		journal.Event
		Outside address.Address
		Key     string
		Veiled  string
	}](ctx, tx, `
		SELECT DISTINCT ON (e.id) `+postgres.ColumnsOf[journal.Event]("e")+`, k.outside, k.message_id AS key, k.veiled
		FROM json_to_recordset($1) k (message_id id, namespace id, outside text, message uuid, veiled id), `+eventsOfKey, postgres.Rows(keys))
	if err != nil {
		return err
	}
	events, notices := make([]journal.ErasedEvent, len(found)), make([]destination.Erased, len(found))
	for i, row := range found {
		erased := journal.ErasedEvent{Event: row.Event, StandIn: p.standIns[row.Outside]}
		veil := func(id string) string { return p.veil(strings.ReplaceAll(id, row.Key, row.Veiled), row.Outside) }
		stated := erased.Facts.V.Message
		erased.ProviderEventID, erased.SubjectID = stated.Veil(veil(erased.ProviderEventID)), veil(erased.SubjectID)
		stated.ID, stated.Alias = veil(stated.ID), veil(stated.Alias)
		stated.Erase(erased.StandIn)
		events[i], notices[i] = erased, destination.Erased{Event: row.ID, StandIn: erased.StandIn}
	}
	if err := journal.Erase(ctx, tx, events, p.addresses); err != nil {
		return err
	}
	return destination.Erase(ctx, tx, notices)
}
