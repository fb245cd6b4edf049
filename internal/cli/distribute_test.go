package cli_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/migrations"
)

var distribute = []string{"migrate", "--distribute"}

func value[T any](t *testing.T, db *sqlx.DB, query string) T {
	t.Helper()
	found, err := postgres.Get[T](t.Context(), db, query)
	require.NoError(t, err)
	return found
}

func largeTables(t *testing.T, db *sqlx.DB) map[string][]string {
	tables := map[string][]string{}
	for _, table := range []string{"requests", "threads", "messages", "events", "deliveries"} {
		rows, err := postgres.Select[string](t.Context(), db, `SELECT to_jsonb(t)::text FROM `+table+` t ORDER BY id`)
		require.NoError(t, err)
		require.NotEmpty(t, rows, table)
		tables[table] = rows
	}
	return tables
}

func TestDistributingKeepsEveryRowAndResumesAfterAKill(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Citus(t, 2)
	pgtest.Load(t, cluster.URL(), "../../migrations/testdata/release-1.sql.gz")
	env, db := apptest.Env(cluster.URL()), pgtest.Open(t, cluster.URL())
	succeed(t, env, "migrate")
	before := largeTables(t, db)

	// A reader of events stops the run there.
	reader := db.MustBegin()
	reader.MustExec(`SELECT FROM events`)
	killed := apptest.Command(t, env, distribute...)
	require.NoError(t, killed.Start())
	const waits = `SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'events'::regclass AND NOT granted)`
	apptest.Eventually(t, "the run to reach events", func() bool { return value[bool](t, db, waits) })
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	apptest.Eventually(t, "the killed run to let go", func() bool { return !value[bool](t, db, waits) })
	require.NoError(t, reader.Rollback())
	assert.Equal(t, before, largeTables(t, db))

	assert.Regexp(t, `(?s)3/5 messages: already on the workers\n4/5 events: moving \d+ kB\n4/5 events: moved in .*\nThe workers hold \d+% of the data`, succeed(t, env, distribute...))
	assert.Equal(t, before, largeTables(t, db))
	assert.NotContains(t, succeed(t, env, distribute...), "moving")
	assert.Contains(t, succeed(t, env, "migrate"), "up to date")

	assert.Zero(t, value[int](t, db, `SELECT sum(pg_relation_size(logicalrelid)) FROM pg_dist_partition`), "the coordinator's copies")
	assert.Equal(t, "{3,3}", value[string](t, db, `
		SELECT array_agg(count) FROM (SELECT count(*) FROM pg_dist_shard JOIN pg_dist_placement USING (shardid) WHERE logicalrelid = 'events'::regclass GROUP BY groupid) workers`))
	assert.Equal(t, "2s", value[string](t, db, `SHOW citus.recover_2pc_interval`))
	for table, key := range map[string]string{"events": "events_key", "messages": "messages_key"} {
		// The same row, under other IDs of ours.
		_, err := db.Exec(`INSERT INTO `+table+` SELECT * FROM jsonb_populate_record(NULL::`+table+`,
			$1::jsonb || jsonb_build_object('id', gen_random_uuid(), 'thread', gen_random_uuid()))`, before[table][0])
		require.ErrorContains(t, err, key)
		assert.True(t, postgres.LostRace(err), err)
	}

	// A later migration can do all of this in its one transaction. Citus refuses a constraint that comes with its column.
	upgrader, err := migrations.Pool.Open(cluster.URL())
	require.NoError(t, err)
	defer upgrader.Close()
	migration := upgrader.MustBegin()
	for statement := range strings.SplitSeq(`
		CREATE TABLE notes (id uuid PRIMARY KEY, note text NOT NULL);
		ALTER TABLE messages ADD note text NOT NULL DEFAULT '';
		CREATE INDEX messages_noted ON messages (note) WHERE note <> '';
		UPDATE messages SET note = status;
		ALTER TABLE messages ADD CONSTRAINT messages_short_note CHECK (length(note) < 100);
		INSERT INTO notes SELECT id, note FROM messages;
		CREATE FUNCTION one() RETURNS integer LANGUAGE sql IMMUTABLE RETURN 1;
		CREATE VIEW delivery_ids AS SELECT id FROM deliveries`, ";") {
		migration.MustExec(statement)
	}
	require.NoError(t, migration.Commit())
	assert.Equal(t, len(before["messages"]), value[int](t, db, `SELECT count(*) FROM notes WHERE note <> ''`))
}

func TestDistributingWithoutCitusSaysSoAndChangesNothing(t *testing.T) {
	t.Parallel()
	empty := pgtest.EmptyURL(t)
	assert.Regexp(t, "Citus, which is not installed|has not loaded Citus|lacks the Citus extension", refusal(t, apptest.Env(empty), distribute...))
	assert.Zero(t, value[int](t, pgtest.Open(t, empty), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`))
}

func TestDistributingSaysWhatAClusterLacks(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), pgtest.Citus(t, 0)
	admin := pgtest.Open(t, cluster.URL())
	at := func(server *pgtest.Server, role, database string) []string {
		parsed, err := url.Parse(server.URL())
		require.NoError(t, err)
		if parsed.Path = database; role != "" {
			parsed.User = url.UserPassword(role, "secret")
		}
		return apptest.Env(parsed.String())
	}
	refused := func(env []string, because string) {
		t.Helper()
		require.Contains(t, refusal(t, env, distribute...), because)
	}
	refused(at(cluster.Coordinator, "", "template1"), "run: CREATE EXTENSION citus")
	admin.MustExec(`CREATE ROLE builder LOGIN PASSWORD 'secret'; CREATE ROLE runner LOGIN PASSWORD 'secret'; GRANT CREATE ON SCHEMA public TO builder`)
	builder := at(cluster.Coordinator, "builder", "postgres")
	succeed(t, builder, "migrate")
	refused(builder, "has no workers")

	require.NoError(t, cluster.AddWorker(ctx))
	worker := cluster.Workers[0]
	refused(at(worker, "", "postgres"), "must lead to their coordinator")
	const keepShards = `SELECT citus_set_node_property(nodename, nodeport, 'shouldhaveshards', $1) FROM pg_dist_node WHERE groupid = 0`
	admin.MustExec(keepShards, true)
	refused(builder, "would keep shards for itself")
	admin.MustExec(keepShards, false)

	require.NoError(t, worker.Stop(ctx))
	refused(builder, "cannot reach the worker")
	require.NoError(t, worker.Start(ctx))
	const setLocale = `UPDATE pg_database SET datcollate = $1 WHERE datname = current_database()`
	pgtest.Open(t, worker.URL()).MustExec(setLocale, "POSIX")
	refused(builder, "LC_COLLATE POSIX")
	pgtest.Open(t, worker.URL()).MustExec(setLocale, "C")

	admin.MustExec(`ALTER ROLE builder SET lc_messages = 'C.UTF-8'`)
	// PostgreSQL's translations are not installed everywhere.
	if _, err := pgtest.Open(t, builder[0][len("DATABASE_URL="):]).Exec(`SELECT 1 / 0`); strings.Contains(err.Error(), "durch Null") {
		refused(builder, "set lc_messages = 'C' on every node")
	} else {
		t.Log("the nodes speak only English:", err)
	}
	admin.MustExec(`ALTER ROLE builder RESET lc_messages`)

	admin.MustExec(`GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO runner; GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO runner`)
	runner := at(cluster.Coordinator, "runner", "postgres")
	refused(runner, "as its owner, builder")
	refused(builder, "run: ALTER SYSTEM SET citus.recover_2pc_interval")
	admin.MustExec(`ALTER SYSTEM SET citus.recover_2pc_interval = '5s'`)
	admin.MustExec(`SELECT pg_reload_conf()`)
	apptest.Eventually(t, "the setting", func() bool { return value[string](t, admin, `SHOW citus.recover_2pc_interval`) == "5s" })

	admin.MustExec(`ALTER ROLE builder SET citus.shard_count = 2`)
	assert.Contains(t, succeed(t, builder, distribute...), "The workers hold")
	assert.Equal(t, 2, value[int](t, admin, `SELECT count(*) FROM pg_dist_shard WHERE logicalrelid = 'messages'::regclass`))
	assert.Equal(t, "5s", value[string](t, admin, `SHOW citus.recover_2pc_interval`))
	// The role that serves keeps its rights on the workers.
	pgtest.Open(t, runner[0][len("DATABASE_URL="):]).MustExec(`DELETE FROM messages`)
}
