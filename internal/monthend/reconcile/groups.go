package reconcile

import (
	"context"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
)

// keyGroups gives a row its recipient's own key, where the books or the log show its bare ID to be a group's.
// It marks a row of a known group that names no recipient.
func keyGroups(ctx context.Context, tx *postgres.Tx, namespace event.Namespace) error {
	if err := findKnownGroups(ctx, tx, namespace); err != nil {
		return err
	}
	const known = `EXISTS (SELECT FROM known_groups WHERE message_id = s.message_id)`
	if _, err := tx.ExecContext(ctx, `
		UPDATE staged_log s SET message_id = alias
		WHERE alias <> '' AND (`+known+`
			OR EXISTS (SELECT FROM settled WHERE subject_id = s.alias AND namespace = $1)
			OR EXISTS (SELECT FROM staged_log other WHERE other.message_id = s.message_id AND other.alias NOT IN ('', s.alias)))`, namespace); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE staged_log s SET flaw = $2 WHERE flaw = $1 AND alias = '' AND `+known, unpostable, wholeGroup)
	return err
}

// findKnownGroups fills the table known_groups with the log's IDs for whose recipients the namespace has events.
func findKnownGroups(ctx context.Context, tx *postgres.Tx, namespace event.Namespace) error {
	if _, err := tx.ExecContext(ctx, `CREATE TEMPORARY TABLE known_groups (message_id id PRIMARY KEY) ON COMMIT DROP`); err != nil {
		return err
	}
	return query.InBatches(ctx, tx, func(ids []string) error {
		recipients, err := journal.Recipients(ctx, tx, ids)
		if err != nil {
			return err
		}
		var groups []string
		for _, recipient := range recipients {
			if recipient.Namespace == namespace {
				groups = append(groups, recipient.Bare)
			}
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO known_groups (message_id) SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`, postgres.Array(groups))
		return err
	}, `SELECT DISTINCT message_id FROM staged_log WHERE alias <> '' OR flaw = $1`, unpostable)
}
