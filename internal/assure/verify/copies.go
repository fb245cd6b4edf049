package verify

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// On Citus, events, messages and threads lie on the workers, and cannot be joined with each other or with the ledger.
// So the rules read narrow copies of them. Each node has its own snapshot, so a commit may be visible on one node
// and not on another. A row that breaks a rule across tables is therefore only a suspect, until two rechecks find it too.
const rechecks = 2

const (
	messageColumns = `id, source, account, thread, channel, billing, price, event, entry, debited_at, reservation, terms ->> 'free' AS free`
	threadColumns  = `id, account`
	eventColumns   = `id, state, message, payment`
)

// copyTables begins with the smallest, as each worker takes its snapshot when it is first asked.
func copyTables(ctx context.Context, tx *postgres.Tx) error {
	for _, table := range [][2]string{
		{"seen_threads", `SELECT ` + threadColumns + ` FROM threads`},
		{"seen_messages", `SELECT ` + messageColumns + ` FROM messages`},
		// Parsing the facts of every event would be slow. This lets too many through, and a recheck parses theirs.
		{"seen_events", `SELECT ` + eventColumns + `, facts::text LIKE '%"due"%' AS due, NULL::text AS channel FROM events`},
		{"repeated_events", `SELECT id, provider_event_id, namespace FROM events
			WHERE provider_event_id IN (SELECT provider_event_id FROM events GROUP BY provider_event_id, namespace HAVING count(*) > 1)`},
		{"repeated_messages", `SELECT id, message_id, namespace, account, thread, direction, entry FROM messages
			WHERE message_id IN (SELECT message_id FROM messages GROUP BY message_id HAVING count(*) > 1)`},
	} {
		if err := postgres.Scratch(ctx, tx, table[0], table[1]); err != nil {
			return err
		}
	}
	return nil
}

// In a recheck these replace the copies, with only the rows of an array of IDs.

func seenMessages(ids string) string {
	return `seen_messages AS MATERIALIZED (SELECT ` + messageColumns + ` FROM messages WHERE id = ANY (` + ids + `))`
}

func seenEvents(ids string) string {
	return `seen_events AS MATERIALIZED (
		SELECT ` + eventColumns + `, facts -> 'message' ->> 'charge' = 'due' AS due, coalesce(facts -> 'message' ->> 'channel', '') AS channel
		FROM events WHERE id = ANY (` + ids + `))`
}

const seenThreads = `seen_threads AS MATERIALIZED (SELECT ` + threadColumns + ` FROM threads WHERE id = ANY (ARRAY(SELECT thread FROM seen_messages)))`

// suspect is a finding with its subject's ID as it is stored.
type suspect struct {
	Finding
	ID string `db:"id"`
}

// confirm returns those of the suspects that still break the rule, as the last recheck describes them.
func (r rule) confirm(ctx context.Context, db *sqlx.DB, ids []string) (found []suspect, err error) {
	for i := 0; i < rechecks && len(ids) > 0; i++ {
		// The commit that the last read saw in part must have reached every node.
		if err := ledger.AwaitPostings(ctx, db); err != nil {
			return nil, err
		}
		err = postgres.InSnapshot(ctx, db, "rechecking findings", func(tx *postgres.Tx) error {
			found, err = postgres.Select[suspect](ctx, tx,
				`WITH `+r.recheckCopies+` SELECT id, subject, account, detail FROM (`+r.breaches+`) breach WHERE id = ANY ($1)`, postgres.Array(ids))
			return err
		})
		if err != nil {
			return nil, err
		}
		ids = nil
		for _, still := range found {
			ids = append(ids, still.ID)
		}
	}
	return found, nil
}
