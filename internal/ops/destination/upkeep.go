package destination

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// Few enough that the sender never waits long for a row.
	upkeepBatch = 2000
	// overdueLimit ends what a down or disabled destination's back-off never reaches.
	overdueLimit = 7 * 24 * time.Hour
)

// Backlog is what waits for the destinations that are enabled.
type Backlog struct {
	Waiting int `db:"waiting"`
	// Oldest is when the oldest of them was queued, or nil.
	Oldest *time.Time `db:"oldest"`
}

// TotalBacklog counts it.
func TotalBacklog(ctx context.Context, q postgres.Querier) (Backlog, error) {
	return postgres.Get[Backlog](ctx, q, `
		SELECT count(*) AS waiting, min(occurred_at) AS oldest FROM notifications
		WHERE state = 'waiting' AND destination IN (SELECT id FROM destinations WHERE NOT disabled)`)
}

// Prune removes the sent and failed notifications that were queued before a time.
func Prune(ctx context.Context, db *sqlx.DB, before time.Time) (int, error) {
	return inBatches(ctx, db, before, `
		DELETE FROM notifications WHERE state <> 'waiting' AND id = ANY (ARRAY(
			SELECT id FROM notifications WHERE id > $1 AND id < $2 AND state <> 'waiting' ORDER BY id LIMIT $3))
		RETURNING id`)
}

// EraseText removes message text and attachments from the notifications queued
// before a time, sent or not, and the destinations' replies, which may quote them.
func EraseText(ctx context.Context, db *sqlx.DB, before time.Time) (int, error) {
	return inBatches(ctx, db, before, `
		UPDATE notifications SET has_text = false,
			data = `+withoutText+`::json, attempts = `+withoutReplies+`
		WHERE id = ANY (ARRAY(SELECT id FROM notifications WHERE id > $1 AND id < $2 AND has_text ORDER BY id LIMIT $3))
		RETURNING id`)
}

// A receiver's reply may quote what it was sent.
const (
	withoutText    = `(data::jsonb || '{"text": "", "text_erased": true, "attachments": []}')`
	withoutReplies = `(SELECT coalesce(jsonb_agg(attempt - 'reply'), '[]') FROM jsonb_array_elements(attempts) attempt)`
)

// Erased is an event whose outside person has been erased.
type Erased struct {
	Event   ident.Event     `json:"event"`
	StandIn address.Address `json:"stand_in"`
}

// Erase takes the person and the text out of the events' notifications. Call it once their messages are in their new threads.
func Erase(ctx context.Context, q postgres.Querier, events []Erased) error {
	_, err := q.ExecContext(ctx, `
		UPDATE notifications SET has_text = false, attempts = `+withoutReplies+`, data = (`+withoutText+` || jsonb_build_object(
			CASE data ->> 'direction' WHEN 'inbound' THEN 'from' ELSE 'to' END, stand_in,
			'reference', (SELECT reference FROM reservations WHERE id = data ->> 'reservation' COLLATE "C"),
			'thread', (SELECT thread FROM messages WHERE id = data ->> 'id' COLLATE "C")))::json
		FROM json_to_recordset($1) erased (event id, stand_in text) WHERE notifications.event = erased.event AND starts_with(type, 'message.')`, postgres.Rows(events))
	return err
}

// GiveUpOverdue fails the notifications that have been due for a week without a try.
func GiveUpOverdue(ctx context.Context, db *sqlx.DB) error {
	for {
		count, err := postgres.Affected(ctx, db, `
			UPDATE notifications SET state = 'failed' WHERE id = ANY (ARRAY(
				SELECT overdue.id FROM destinations d, LATERAL (
					SELECT id FROM notifications WHERE destination = d.id AND state = 'waiting' AND due_at < $1
					ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED
				) overdue LIMIT $2))`, time.Now().Add(-overdueLimit), upkeepBatch)
		if err != nil || count == 0 {
			return err
		}
	}
}

// inBatches repeats a statement that takes a range of IDs and a limit, and returns the IDs it changed.
func inBatches(ctx context.Context, db *sqlx.DB, before time.Time, statement string) (total int, err error) {
	for after := ""; ; {
		done, err := postgres.Select[string](ctx, db, statement, after, ident.Floor[outbox.NotificationID](before), upkeepBatch)
		if err != nil || len(done) == 0 {
			return total, err
		}
		total, after = total+len(done), slices.Max(done)
	}
}
