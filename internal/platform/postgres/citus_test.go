package postgres_test

import (
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

var hurried = postgres.Pool{
	Name: "hurried", Connections: 3, Patience: time.Minute,
	Settings: map[string]string{"lock_timeout": "200ms", "plan_cache_mode": "force_generic_plan"},
}

// citusRig is a cluster with one worker, a table there and one on the coordinator.
type citusRig struct {
	*pgtest.Cluster
	// db was in use before the database was distributed.
	db, admin *sqlx.DB
}

// The steps share a cluster, which takes seconds to start.
func TestOnCitus(t *testing.T) {
	t.Parallel()
	// Recovery runs only when a step asks for it. The nodes speak German.
	cluster := pgtest.Citus(t, 1, "synchronous_commit=off", "timezone=Asia/Tokyo", "citus.recover_2pc_interval=1d", "citus.shard_count=2", "lc_messages=C.UTF-8")
	rig := citusRig{cluster, openHurried(t, cluster.URL()), pgtest.Open(t, cluster.URL())}
	require.NoError(t, rig.db.PingContext(t.Context()))
	require.NoError(t, cluster.Distribute(t.Context()))
	rig.admin.MustExec(`
		CREATE TABLE near (n integer); CREATE TABLE far (key integer PRIMARY KEY, n integer CHECK (n >= 0));
		SELECT create_distributed_table('far', 'key'); INSERT INTO far SELECT generate_series(1, 8), 0`)

	t.Run("a pool's settings reach the workers", rig.settingsReachWorkers)
	t.Run("a prepared statement can ask every shard", rig.preparedStatementsWork)
	t.Run("a worker's errors keep their meaning", rig.errorsKeepTheirMeaning)
	t.Run("updates of different rows do not wait for each other", rig.updatesPass)
	t.Run("a write to one shard commits with the coordinator's or not at all", rig.oneShardCommitsWhole)
	t.Run("a worker with an unfinished commit is not read", rig.unfinishedCommitIsNotRead)
}

func openHurried(t *testing.T, url string) *sqlx.DB {
	db, err := hurried.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func one[T any](t *testing.T, q postgres.Querier, query string) T {
	t.Helper()
	found, err := postgres.Get[T](t.Context(), q, query)
	require.NoError(t, err)
	return found
}

func (r citusRig) settingsReachWorkers(t *testing.T) {
	const onWorker = `SELECT concat_ws(' ', current_setting('timezone'), current_setting('lock_timeout'), current_setting('synchronous_commit')) FROM far LIMIT 1`
	assert.Equal(t, "UTC 200ms on", one[string](t, r.db, onWorker))
	require.NoError(t, postgres.InSnapshot(t.Context(), r.db, "reading", func(tx *postgres.Tx) error {
		assert.Contains(t, one[string](t, tx, onWorker), "UTC 200ms")
		return nil
	}))
	pooled := openHurried(t, pgtest.Pooled(t, r.URL(), pgtest.TransactionMode))
	assert.Equal(t, "UTC 200ms on", one[string](t, pooled, onWorker))
}

func (r citusRig) preparedStatementsWork(t *testing.T) {
	prepared := postgres.NewPrepared(r.db)
	// PostgreSQL tries a generic plan from the sixth run on.
	for range 8 {
		require.NoError(t, prepared.InTx(t.Context(), func(tx *postgres.Tx) error {
			found, err := postgres.Select[int](t.Context(), tx, `SELECT (SELECT count(*) FROM far WHERE key = ANY ($1)) + (SELECT count(*) FROM near)`, "{1,2,3}")
			assert.Equal(t, []int{3}, found)
			return err
		}))
	}
}

func (r citusRig) errorsKeepTheirMeaning(t *testing.T) {
	insert := func(key, n int) error {
		_, err := r.db.Exec(`INSERT INTO far SELECT unnest(ARRAY[$1::int]), $2`, key, n)
		require.Error(t, err)
		return err
	}
	twice, bad := insert(1, 0), insert(9, -1)
	assert.True(t, postgres.LostRace(twice) && !postgres.Unavailable(twice), twice)
	assert.False(t, postgres.LostRace(bad) || postgres.Unavailable(bad), bad)

	rival := r.admin.MustBegin()
	rival.MustExec(`INSERT INTO far VALUES (9, 0)`)
	waited := insert(9, 0)
	require.NoError(t, rival.Rollback())
	assert.True(t, postgres.GaveUpLock(waited) && postgres.Unavailable(waited), waited)

	require.NoError(t, r.Workers[0].Crash(t.Context()))
	// The first of each finds its connection broken, and the second can make none.
	for range 2 {
		_, read := r.admin.Exec(`SELECT count(*) FROM far`)
		for _, err := range []error{read, insert(9, 0)} {
			assert.True(t, postgres.Unavailable(err), err)
		}
	}
	assert.Zero(t, one[int](t, r.db, `SELECT count(*) FROM near`), "the coordinator's tables need no worker")
	require.NoError(t, r.Workers[0].Start(t.Context()))
	r.reconnect()
}

func (r citusRig) reconnect(others ...*sqlx.DB) {
	for _, db := range append(others, r.db, r.admin) {
		postgres.DropIdle(db)
	}
}

func (r citusRig) updatesPass(t *testing.T) {
	require.NoError(t, postgres.InTx(t.Context(), r.admin, "updating", func(tx *postgres.Tx) error {
		tx.MustExec(`UPDATE far SET n = 0 WHERE key + 0 = 1`)
		_, err := r.db.Exec(`UPDATE far SET n = 0 WHERE key + 0 = 2`)
		return err
	}))
}

// crashWorkerDuringCommit stops a commit on one node, where it is on disk but waits for a standby that is not there.
// It calls meanwhile, crashes and restarts the worker, and returns what the commit did.
func (r citusRig) crashWorkerDuringCommit(t *testing.T, stoppedOn *pgtest.Server, statements string, meanwhile func()) error {
	ctx, node := t.Context(), pgtest.Open(t, stoppedOn.URL())
	require.NoError(t, postgres.ExecAlone(ctx, node, `ALTER SYSTEM SET synchronous_standby_names = 'absent'`))
	// After a restart the setting surely holds.
	require.NoError(t, stoppedOn.Stop(ctx))
	require.NoError(t, stoppedOn.Start(ctx))
	r.reconnect(node)
	committed := make(chan error, 1)
	go func() {
		_, err := r.db.Exec(statements)
		committed <- err
	}()
	require.Eventually(t, func() bool {
		waits, err := postgres.Get[bool](ctx, node, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND backend_type = 'client backend')`)
		return err == nil && waits
	}, time.Minute, 10*time.Millisecond)
	meanwhile()

	require.NoError(t, postgres.ExecAlone(ctx, node, `ALTER SYSTEM RESET synchronous_standby_names`))
	require.NoError(t, r.Workers[0].Crash(ctx))
	r.admin.MustExec(`SELECT pg_reload_conf()`)
	outcome := <-committed
	require.NoError(t, r.Workers[0].Start(ctx))
	r.reconnect()
	return outcome
}

const readFar = `SELECT n FROM far WHERE key = 1`

func (r citusRig) oneShardCommitsWhole(t *testing.T) {
	err := r.crashWorkerDuringCommit(t, r.Workers[0], `INSERT INTO near VALUES (1); UPDATE far SET n = 1 WHERE key = 1`, func() {})
	assert.True(t, postgres.Unavailable(err), err)
	r.admin.MustExec(`SELECT recover_prepared_transactions()`)
	assert.Zero(t, one[int](t, r.db, `SELECT count(*) FROM near`))
	assert.Zero(t, one[int](t, r.db, readFar))
}

func (r citusRig) unfinishedCommitIsNotRead(t *testing.T) {
	err := r.crashWorkerDuringCommit(t, r.Coordinator, `INSERT INTO near VALUES (1); UPDATE far SET n = 7 WHERE key = 1`, func() {
		assert.NotEqual(t, 7, one[int](t, r.admin, readFar), "a commit that is under way stops no one")
	})
	require.NoError(t, err, "the coordinator has decided, and the worker has it on disk")
	for _, statement := range []string{readFar, `INSERT INTO far SELECT generate_series(20, 30), 0`} {
		_, err := r.db.Exec(statement)
		assert.True(t, postgres.Unavailable(err), "%s: %v", statement, err)
	}
	r.admin.MustExec(`SELECT recover_prepared_transactions()`)
	assert.Equal(t, 7, one[int](t, r.db, readFar))
}
