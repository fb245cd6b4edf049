package inbox

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Changes is what one transaction does to the inbox. Its caller holds the locks of their accounts.
type Changes struct {
	// Updated messages were read by SelectToChange.
	Filed, Updated []*Message
	// LeftThreads are those that an updated message moved out of, with its account or address.
	LeftThreads []ident.Thread
	// Contacts are new. The threads under their user IDs join those under their numbers.
	Contacts []Contact
	// News becomes notifications, in this order.
	News []News
}

// News is a new inbound message, or an outbound message's new status.
type News struct {
	// Event brought the news, and Message is its state just afterwards.
	Event   ident.Event
	Message Message
}

// A thread is written through its last message, in one order so that two processes cannot deadlock.
const touchThreads = `
	INSERT INTO threads (id, account, own_address, outside_address, last_message)
	SELECT DISTINCT ON (thread) thread, account, own_address, outside_address, id FROM saved ORDER BY thread, id DESC
	ON CONFLICT (id) DO UPDATE SET last_message = excluded.last_message WHERE threads.last_message < excluded.last_message`

// Save writes the changes, and queues their news.
func Save(ctx context.Context, tx *postgres.Tx, changes Changes, audience Audience) error {
	if err := announce(ctx, tx, changes.News, audience); err != nil {
		return err
	}
	if len(changes.Updated) > 0 {
		if err := update(ctx, tx, changes); err != nil {
			return err
		}
	}
	if len(changes.Filed) > 0 {
		if err := file(ctx, tx, changes.Filed); err != nil {
			return err
		}
	}
	return saveContacts(ctx, tx, changes.Contacts)
}

func file(ctx context.Context, tx *postgres.Tx, messages []*Message) error {
	args, err := insertMessages.Args(nil, messages)
	if err == nil {
		_, err = tx.ExecContext(ctx, fileMessages, args...)
	}
	return err
}

var (
	insertMessages = postgres.NewInsert[Message]("messages")
	fileMessages   = `WITH saved AS (` + insertMessages.SQL(0) + ` RETURNING id, thread, account, own_address, outside_address)` + touchThreads
)

// SelectToChange begins a query for messages that Save may be asked to update.
var SelectToChange = `SELECT ` + postgres.Columns[Message]() + `, xmin AS version FROM messages `

// The account's lock does not prove that a row is as it was read. Retention erases text without it,
// and on Citus a worker that has not applied a commit yet shows the row from before.
var updateMessages = `
	UPDATE messages stored SET
		account = changed.account, account_inferred = changed.account_inferred, thread = changed.thread,
		own_address = changed.own_address, outside_address = changed.outside_address, occurred_at = changed.occurred_at,
		sent_at = changed.sent_at, repriced = changed.repriced, stand_in = changed.stand_in, channel_assumed = changed.channel_assumed,
		text = changed.text, attachments = changed.attachments,
		channel = changed.channel, segments = changed.segments, status = changed.status, statuses = changed.statuses, error_code = changed.error_code,
		failure = changed.failure, reservation = changed.reservation,
		billing = changed.billing, terms = changed.terms, price = changed.price, event = changed.event, entry = changed.entry,
		debited_at = changed.debited_at, cost = changed.cost, cost_currency = changed.cost_currency, other_amount = changed.other_amount
	FROM (` + insertMessages.Select(1) + `, unnest($1::xid[]) AS version) changed WHERE stored.id = changed.id AND stored.xmin = changed.version`

var moveMessages = `WITH saved AS (` + updateMessages + `
	RETURNING stored.id, stored.thread, stored.account, stored.own_address, stored.outside_address),
	touched AS (` + touchThreads + `) SELECT 1 FROM saved`

func update(ctx context.Context, tx *postgres.Tx, changes Changes) error {
	versions := make([]string, len(changes.Updated))
	for i, message := range changes.Updated {
		versions[i] = message.Version
	}
	args, err := insertMessages.Args([]any{postgres.Array(versions)}, changes.Updated)
	if err != nil {
		return err
	}
	statement := updateMessages
	if len(changes.LeftThreads) > 0 {
		statement = moveMessages
	}
	saved, err := postgres.Affected(ctx, tx, statement, args...)
	if err == nil && saved < len(changes.Updated) {
		return postgres.ErrRowChanged
	}
	if err != nil || len(changes.LeftThreads) == 0 {
		return err
	}
	return leaveThreads(ctx, tx, changes.LeftThreads)
}

// leaveThreads updates the threads that messages have moved out of, and removes those that are empty.
func leaveThreads(ctx context.Context, tx *postgres.Tx, left []ident.Thread) error {
	_, err := tx.ExecContext(ctx, `
		WITH remaining AS MATERIALIZED (SELECT thread, max(id) AS last_message FROM messages WHERE thread = ANY ($1) GROUP BY thread),
		emptied AS (DELETE FROM threads WHERE id = ANY ($1) AND id <> ALL (ARRAY(SELECT thread FROM remaining)))
		UPDATE threads SET last_message = remaining.last_message FROM remaining WHERE id = thread AND id = ANY ($1)`, postgres.Array(left))
	return err
}
