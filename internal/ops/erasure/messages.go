package erasure

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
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
	// Veiled is the message ID with the person's address masked. It replaces MessageID.
	Veiled string `db:"-" json:"veiled"`
}

const (
	statedOwn     = `(facts -> 'message' ->> CASE facts -> 'message' ->> 'status' WHEN 'received' THEN 'to' ELSE 'from' END)`
	statedOutside = `(facts -> 'message' ->> CASE facts -> 'message' ->> 'status' WHEN 'received' THEN 'from' ELSE 'to' END)`

	unappliedOfPerson = `state <> 'applied' AND ` + journal.Parties + ` && $1::text[] AND ` + statedOutside + ` = ANY ($1)`

	threadsOfPerson = ` threads WHERE outside_address = ANY ($1) AND account = coalesce($2, account) `

	filedKeys = `
		SELECT message_id, namespace, outside_address AS outside, id AS message, account
		FROM messages WHERE thread = ANY (ARRAY(SELECT id FROM` + threadsOfPerson + `))`
)

// unappliedKeys is a whole statement: as a subquery, it finds nothing on Citus.
var unappliedKeys = `
	WITH unapplied AS MATERIALIZED (
		SELECT id AS event, subject_id, namespace, ` + statedOutside + ` AS outside, ` + statedOwn + ` AS own, facts ->> 'account' AS named
		FROM events WHERE ` + unappliedOfPerson + `),
	filed AS MATERIALIZED (
		SELECT message_id, namespace FROM messages WHERE message_id = ANY (ARRAY(SELECT subject_id FROM unapplied)) AND outside_address = ANY ($1))
	SELECT DISTINCT subject_id AS message_id, namespace, outside, NULL::uuid AS message, NULL::id AS account
	FROM unapplied LEFT JOIN holds USING (event)
	WHERE NOT EXISTS (SELECT FROM filed WHERE message_id = subject_id AND namespace = unapplied.namespace) AND ` + within("own", "assigned", "named")

func (p person) countMessages(ctx context.Context, db *sqlx.DB, extent *Extent) (err error) {
	extent.Accounts, err = postgres.Select[Share](ctx, db, `
		WITH t AS MATERIALIZED (SELECT id, account FROM`+threadsOfPerson+`),
		m AS MATERIALIZED (SELECT thread, count(*) FROM messages WHERE thread = ANY (ARRAY(SELECT id FROM t)) GROUP BY thread)
		SELECT account, count(*) AS threads, coalesce(sum(m.count), 0) AS messages FROM t LEFT JOIN m ON thread = id GROUP BY account ORDER BY account`, p.args()...)
	if err != nil {
		return err
	}
	return query.Each(ctx, db, func(messageKey) error {
		extent.HeldMessages++
		return nil
	}, unappliedKeys, p.args()...)
}

// eraseMessages looks again until it finds none, and for the filed ones last, as a held one may be filed meanwhile.
func (p person) eraseMessages(ctx context.Context, db *sqlx.DB, _ Extent) error {
	for {
		keys, err := postgres.Select[messageKey](ctx, db, unappliedKeys+` LIMIT $3`, p.args(stepMessages)...)
		if err == nil && len(keys) == 0 {
			keys, err = postgres.Select[messageKey](ctx, db, filedKeys+` LIMIT $3`, p.args(stepMessages)...)
		}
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

// rule masks the address in each key that has it, and stores a ruling so that the message's later events are erased on arrival.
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
