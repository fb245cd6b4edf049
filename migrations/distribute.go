package migrations

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3/lock"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// distributedTable is a table that lives on the workers. All of its unique keys hold its column, so each shard can enforce them alone.
// So our own IDs of events, deliveries and messages are unique there only by being random.
type distributedTable struct {
	name, column string
	// colocateWith is the table whose shards it shares, or "none".
	colocateWith string
}

var distributedTables = []distributedTable{
	{"requests", "id", "none"},
	{"threads", "id", "none"},
	{"messages", "message_id", "none"},
	{"events", "provider_event_id", "none"},
	// So that each worker can answer for the view of deliveries by itself.
	{"delivery_rows", "provider_event_id", "events"},
}

// Distribute migrates a database, and moves its large tables to the workers of its Citus cluster. Each table moves in one
// transaction, so an interrupted run resumes at that table. It writes a line of progress for each step.
func Distribute(ctx context.Context, db *sqlx.DB, progress io.Writer) error {
	found, err := inspectCluster(ctx, db)
	if err != nil {
		return err
	}
	if err := Upgrade(ctx, db, progress); err != nil {
		return err
	}
	if err := found.checkOwner(ctx, db); err != nil {
		return err
	}
	if err := found.speedUpRecovery(ctx, db, progress); err != nil {
		return err
	}
	if err := withMigrationLock(ctx, db, "preparing the cluster", guardCommits); err != nil {
		return err
	}
	for i, table := range distributedTables {
		say := func(what string) {
			fmt.Fprintf(progress, "%d/%d %s: %s\n", i+1, len(distributedTables), table.name, what)
		}
		if err := table.distribute(ctx, db, found.shards(), say); err != nil {
			return err
		}
	}
	return ReportShare(ctx, db, progress)
}

// withMigrationLock runs a step while no other process migrates or distributes.
func withMigrationLock(ctx context.Context, db *sqlx.DB, doing string, step func(context.Context, *postgres.Tx) error) error {
	return postgres.InTx(ctx, db, doing, func(tx *postgres.Tx) error {
		if err := execAll(ctx, tx,
			// If this process is killed, the server stops copying and lets go of the table.
			`SELECT set_config('client_connection_check_interval', '1s', true), set_config('citus.shard_replication_factor', '1', true)`,
			fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d)`, lock.DefaultLockID),
		); err != nil {
			return err
		}
		return step(ctx, tx)
	})
}

func execAll(ctx context.Context, tx *postgres.Tx, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func isDistributed(ctx context.Context, tx *postgres.Tx, table string) (bool, error) {
	return postgres.Get[bool](ctx, tx, `
		SELECT EXISTS (SELECT FROM pg_dist_partition JOIN pg_class ON oid = logicalrelid WHERE relname = $1 AND pg_table_is_visible(oid))`, table)
}

func guardCommits(ctx context.Context, tx *postgres.Tx) error {
	if done, err := isDistributed(ctx, tx, "two_phases"); err != nil || done {
		return err
	}
	return execAll(ctx, tx, commitGuards...)
}

func (t distributedTable) distribute(ctx context.Context, db *sqlx.DB, shards int, say func(string)) error {
	began, outcome := time.Now(), "already on the workers"
	err := withMigrationLock(ctx, db, "moving "+t.name+" to the workers", func(ctx context.Context, tx *postgres.Tx) error {
		if done, err := isDistributed(ctx, tx, t.name); err != nil || done {
			return err
		}
		size, err := postgres.Get[string](ctx, tx, `SELECT pg_size_pretty(pg_total_relation_size($1::regclass))`, t.name)
		if err != nil {
			return err
		}
		say("moving " + size)
		err = t.move(ctx, tx, shards)
		outcome = fmt.Sprintf("moved in %s", time.Since(began).Round(100*time.Millisecond))
		return err
	})
	if err == nil {
		say(outcome)
	}
	return err
}

func (t distributedTable) move(ctx context.Context, tx *postgres.Tx, shards int) error {
	key, err := postgres.Get[struct{ Name, Options string }](ctx, tx, `
		SELECT quote_ident(conname) AS name, coalesce('WITH (' || array_to_string(reloptions, ', ') || ')', '') AS options
		FROM pg_constraint JOIN pg_class ON pg_class.oid = conindid WHERE conrelid = $1::regclass AND contype = 'p'`, t.name)
	if err != nil {
		return err
	}
	statements := []string{
		fmt.Sprintf(`SELECT set_config('citus.shard_count', '%d', true)`, shards),
		fmt.Sprintf(`SELECT create_distributed_table('%s', '%s', colocate_with => '%s')`, t.name, t.column, t.colocateWith),
		fmt.Sprintf(`SELECT truncate_local_data_after_distributing_table('%s')`, t.name),
	}
	if t.column != "id" {
		// The wider key comes last, so that only the workers build it.
		statements = slices.Concat([]string{fmt.Sprintf(`ALTER TABLE %s DROP CONSTRAINT %s`, t.name, key.Name)}, statements,
			[]string{fmt.Sprintf(`ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (id, %s) %s`, t.name, key.Name, t.column, key.Options)})
	}
	// The lock is taken at once, as one that grew stronger on the way could deadlock with a running server.
	return execAll(ctx, tx, slices.Concat([]string{`LOCK TABLE ` + t.name}, statements, []string{`ANALYZE ` + t.name})...)
}

// ReportShare says how much of a distributed database is on its workers.
func ReportShare(ctx context.Context, db *sqlx.DB, progress io.Writer) error {
	share, err := postgres.Get[struct {
		Percent     int
		Spread, All string
	}](ctx, db, `
		SELECT floor(100 * spread / (spread + kept)) AS percent, pg_size_pretty(spread) AS spread, pg_size_pretty(spread + kept) AS "all"
		FROM (SELECT sum(citus_total_relation_size(logicalrelid)) FROM pg_dist_partition WHERE pg_table_is_visible(logicalrelid)) workers (spread),
			(SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))) coordinator (kept)`)
	if err == nil {
		fmt.Fprintf(progress, "The workers hold %d%% of the data: %s of %s.\n", share.Percent, share.Spread, share.All)
	}
	return err
}
