package destination

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// overlap is how long a rotated secret goes on signing, for the receiver to take up the new one.
const overlap = 24 * time.Hour

// Disable stops queueing for a destination and sending to it. What is waiting stays.
func Disable(ctx context.Context, db *sqlx.DB, actor audit.Actor, id outbox.DestinationID, reason string) error {
	return setDisabled(ctx, db, actor, id, reason, true)
}

// Enable undoes Disable, and makes all that is waiting due.
func Enable(ctx context.Context, db *sqlx.DB, actor audit.Actor, id outbox.DestinationID, reason string) error {
	return setDisabled(ctx, db, actor, id, reason, false)
}

func setDisabled(ctx context.Context, db *sqlx.DB, actor audit.Actor, id outbox.DestinationID, reason string, disabled bool) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, db, "switching destination "+id.String(), func(tx *postgres.Tx) error {
		found, err := lock(ctx, tx, id)
		switch {
		case err != nil:
			return err
		case disabled && !found.Queues():
			return fault.Conflict("the destination is disabled already")
		case !disabled && !found.Disabled:
			return fault.Conflict("the destination is enabled already")
		}
		return switchTo(ctx, tx, actor, id, reason, disabled)
	})
}

func switchTo(ctx context.Context, tx *postgres.Tx, actor audit.Actor, id outbox.DestinationID, reason string, disabled bool) error {
	action, set := audit.Action("destination.enable"), `disabled = false, gone = false, paused_until = NULL, stalled_hours = 0, wake = 'all', `+endRest
	if disabled {
		action, set = "destination.disable", `disabled = true, gone = false`
	}
	if _, err := tx.ExecContext(ctx, `UPDATE destinations SET `+set+` WHERE id = $1`, id); err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, action, id.String(), reason)
}

// Rotate makes a new signing secret. The old one signs beside it for a day, unless dropOld is set.
func Rotate(ctx context.Context, db *sqlx.DB, box *secret.Box, actor audit.Actor, id outbox.DestinationID, dropOld bool) (secret.Text, error) {
	key, detail := newSecret(), "the old secret signs for another day"
	if dropOld {
		detail = "the old secret stops at once"
	}
	err := postgres.InTx(ctx, db, "rotating the secret of destination "+id.String(), func(tx *postgres.Tx) error {
		if _, err := Get(ctx, tx, id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			UPDATE destinations SET sealed_secret = $2, sealed_previous = CASE WHEN NOT $3 THEN sealed_secret END,
				previous_until = CASE WHEN NOT $3 THEN now() + make_interval(secs => $4) END
			WHERE id = $1`, id, box.Seal(key, id.String()), dropOld, overlap.Seconds())
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "destination.rotate", id.String(), detail)
	})
	if err != nil {
		return "", err
	}
	return key, nil
}

// SendTest queues a test notification, and makes all that is waiting due.
func SendTest(ctx context.Context, db *sqlx.DB, actor audit.Actor, id outbox.DestinationID) (test outbox.NotificationID, err error) {
	err = sendNow(ctx, db, id, func(tx *postgres.Tx) error {
		if test, err = outbox.QueueTest(ctx, tx, id); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE destinations SET next_up = $2, wake = 'all' WHERE id = $1`, id, test); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "destination.test", id.String(), test.String())
	})
	return test, err
}

const requeue = `UPDATE notifications SET state = 'waiting', due_at = now(), tries = 0, woken_try = 0 `

// Resend sends a notification again now, under the same ID, and starts its back-off afresh.
func Resend(ctx context.Context, db *sqlx.DB, actor audit.Actor, id outbox.NotificationID) (Notification, error) {
	found, err := GetNotification(ctx, db, id)
	if err != nil {
		return Notification{}, err
	}
	err = sendNow(ctx, db, found.Destination, func(tx *postgres.Tx) error {
		if _, err := tx.ExecContext(ctx, requeue+`WHERE id = $1`, id); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE destinations SET next_up = $2 WHERE id = $1`, found.Destination, id); err != nil {
			return err
		}
		if found, err = GetNotification(ctx, tx, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "notification.resend", id.String(), fmt.Sprintf("%s to %s", found.Type, found.Destination))
	})
	return found, err
}

// ResendFailed resends all that was given up on for a destination, and says how many that is.
func ResendFailed(ctx context.Context, db *sqlx.DB, actor audit.Actor, id outbox.DestinationID) (count int, err error) {
	err = sendNow(ctx, db, id, func(tx *postgres.Tx) error {
		if count, err = postgres.Affected(ctx, tx, requeue+`WHERE destination = $1 AND state = 'failed'`, id); err != nil {
			return err
		}
		if count == 0 {
			return fault.Conflict("none of this destination's notifications has failed")
		}
		return audit.Record(ctx, tx, actor, "destination.resend_failed", id.String(), fmt.Sprintf("%d resent", count))
	})
	return count, err
}

const endRest = `free_at = CASE WHEN lease IS NULL THEN now() ELSE free_at END`

// sendNow queues a test or a resend that a user is waiting for. It ends a down destination's wait between probes.
func sendNow(ctx context.Context, db *sqlx.DB, id outbox.DestinationID, queue func(*postgres.Tx) error) error {
	return postgres.InTx(ctx, db, "queueing for destination "+id.String(), func(tx *postgres.Tx) error {
		found, err := Get(ctx, tx, id)
		if err != nil {
			return err
		}
		if found.Disabled {
			return fault.Conflict("the destination is disabled; enable it first")
		}
		if err := queue(tx); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE destinations SET `+endRest+` WHERE id = $1`, id)
		return err
	})
}
