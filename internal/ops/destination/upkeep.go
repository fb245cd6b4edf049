package destination

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// Few enough that the sender never waits long for a row.
	upkeepBatch = 2000
	// overdueHours ends what a down or disabled destination's back-off never reaches.
	overdueHours = 7 * 24
)

// Backlog is what waits for the destinations that no admin has disabled.
type Backlog struct {
	Waiting int `db:"waiting"`
	// Oldest is when the oldest of them was queued, or nil.
	Oldest *time.Time `db:"oldest"`
}

// TotalBacklog counts the Backlog.
func TotalBacklog(ctx context.Context, q postgres.Querier) (Backlog, error) {
	return postgres.Get[Backlog](ctx, q, `
		SELECT count(*) AS waiting, min(occurred_at) AS oldest FROM notifications
		WHERE state = 'waiting' AND destination IN (SELECT id FROM destinations WHERE `+outbox.QueuesSQL+`)`)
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

// GiveUpOverdue fails the notifications that have been due for a week without a try. Call it each hour.
// It counts the hours for which a destination has been stalled, and takes ages as of the call before.
// So neither a step of the clock nor a week with the server off gives anything up.
func GiveUpOverdue(ctx context.Context, db *sqlx.DB) error {
	stalled, err := postgres.Select[struct {
		ID     outbox.DestinationID `db:"id"`
		Before time.Time            `db:"before"`
	}](ctx, db, `
		WITH previous AS (
			SELECT id, checked_at FROM destinations WHERE now() NOT BETWEEN checked_at AND checked_at + interval '50 minutes' FOR NO KEY UPDATE SKIP LOCKED
		), checked AS (
			UPDATE destinations d SET checked_at = now(), stalled_hours = CASE WHEN disabled OR failures > 0 THEN stalled_hours + 1 ELSE 0 END
			FROM previous WHERE previous.id = d.id RETURNING d.id, stalled_hours, least(previous.checked_at, now()) AS as_of
		)
		SELECT id, as_of - make_interval(hours => $1) AS before FROM checked WHERE stalled_hours >= $1`, overdueHours)
	for _, each := range stalled {
		for count := upkeepBatch; err == nil && count == upkeepBatch; {
			count, err = giveUpBatch(ctx, db, each.ID, each.Before)
		}
	}
	return err
}

func giveUpBatch(ctx context.Context, db *sqlx.DB, id outbox.DestinationID, before time.Time) (count int, err error) {
	err = postgres.InTx(ctx, db, "giving up notifications to destination "+id.String(), func(tx *postgres.Tx) error {
		count, err = postgres.Affected(ctx, tx, `
			UPDATE notifications SET state = 'failed' WHERE id = ANY (ARRAY(
				SELECT id FROM notifications WHERE destination = $1 AND state = 'waiting' AND due_at < $2
				ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED))`, id, before, upkeepBatch)
		if err != nil || count == 0 {
			return err
		}
		return reportGivenUp(ctx, tx, id)
	})
	return count, err
}

// RemoveOrphans removes the notifications of deleted destinations, with any that were being queued or sent at the time.
func RemoveOrphans(ctx context.Context, db *sqlx.DB) error {
	// This steps from one destination to the next in the index, and so reads one notification of each.
	deleted, err := postgres.Select[outbox.DestinationID](ctx, db, `
		WITH RECURSIVE named (id) AS (
			SELECT min(destination) FROM notifications
			UNION ALL SELECT (SELECT min(destination) FROM notifications WHERE destination > named.id) FROM named WHERE id IS NOT NULL
		)
		SELECT id FROM named WHERE id IS NOT NULL EXCEPT SELECT id FROM destinations`)
	for _, id := range deleted {
		for count := upkeepBatch; err == nil && count == upkeepBatch; {
			count, err = removeBatch(ctx, db, id)
		}
	}
	return err
}

// removeBatch waits for no row, as a sender may hold some while it waits for their destination.
func removeBatch(ctx context.Context, q postgres.Querier, id outbox.DestinationID) (int, error) {
	return postgres.Affected(ctx, q, `
		DELETE FROM notifications WHERE id = ANY (ARRAY(
			SELECT id FROM notifications WHERE destination = $1 ORDER BY id LIMIT $2 FOR UPDATE SKIP LOCKED))`, id, upkeepBatch)
}

// inBatches repeats a statement that takes a range of IDs and a limit, and returns the IDs it changed.
func inBatches(ctx context.Context, db *sqlx.DB, before time.Time, statement string) (total int, err error) {
	for after := ident.Floor[outbox.NotificationID](time.Time{}); ; {
		done, err := postgres.Select[outbox.NotificationID](ctx, db, statement, after, ident.Floor[outbox.NotificationID](before), upkeepBatch)
		if err != nil || len(done) == 0 {
			return total, err
		}
		total, after = total+len(done), slices.Max(done)
	}
}
