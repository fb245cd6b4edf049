package cli_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/platform/jobs"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// noteLaxCommits records each write to one of our tables that would not wait for the disk.
const noteLaxCommits = `
	CREATE SCHEMA spy;
	CREATE TABLE spy.lax (written name);
	CREATE FUNCTION spy.note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
		BEGIN INSERT INTO spy.lax SELECT TG_TABLE_NAME WHERE current_setting('synchronous_commit') <> 'on'; RETURN NULL; END $$;
	DO $$ DECLARE t name; BEGIN FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
		EXECUTE format('CREATE TRIGGER spy AFTER INSERT OR UPDATE OR DELETE ON %I EXECUTE FUNCTION spy.note()', t);
	END LOOP; END $$`

// doMainJob runs two servers on a database whose default is not durable: webhooks with copies, a hold, an import, a reservation and the checks.
func doMainJob(t *testing.T, url string, admin *sqlx.DB) {
	admin.MustExec(noteLaxCommits)
	app := apptest.Start(t, apptest.On(url))
	env := append(apptest.Env(url), "HOOKLEDGER_MIGRATE=false")
	second := apptest.Serve(t, env)
	hooks := app.Source("hooks", "standard")
	require.Equal(t, event.Held, hooks.Deliver(apptest.Message("early", "early", event.Sent)).Outcome)
	app.Account(apptest.Acme, apptest.Own)

	var samples []provider.Sample
	for i := range 100 {
		samples = append(samples, apptest.Message(fmt.Sprint("e", i), fmt.Sprint("m", i), event.Sent))
	}
	var senders errgroup.Group
	for _, via := range []*apptest.Source{hooks, hooks, hooks.Via(second.URL)} {
		senders.Go(func() error { via.DeliverAll(samples); return nil })
	}
	require.NoError(t, senders.Wait())
	app.AwaitCount(101, "entries")
	assert.Equal(t, 101, app.Count("messages"))
	assert.Equal(t, "-0.7575", app.Balance(apptest.Acme))

	_, err := rates.Import(t.Context(), app.DB, apptest.Actor, strings.NewReader("direction,channel,prefix,price,currency\noutbound,sms,1,0.01,USD\n"), rates.Options{})
	require.NoError(t, err)
	app.TopUp(apptest.Acme, "5")
	assert.Equal(t, 201, app.Platform().Reserve(apptest.Acme, "r1").Status)
	assert.Contains(t, succeed(t, append(env, "HOOKLEDGER_PUBLIC_URL="+second.URL), "smoke", "--source", "hooks"), "hooks is green")
	app.AwaitFirstCheck()
	assert.Contains(t, succeed(t, env, "verify"), "The books are clean")

	require.Zero(t, second.Stop())
	assert.NotRegexp(t, `"level":"(WARN|ERROR)"`, second.Output())
	lax, err := postgres.Select[string](t.Context(), admin, `SELECT DISTINCT written FROM spy.lax`)
	require.NoError(t, err)
	assert.Empty(t, lax)
}

func TestTheMainJobThroughPgBouncer(t *testing.T) {
	t.Parallel()
	// In session mode each of the two servers needs 20 connections, as the manual says.
	settings := map[pgtest.PoolMode][]string{pgtest.SessionMode: {"default_pool_size = 40"}}
	for _, mode := range []pgtest.PoolMode{pgtest.SessionMode, pgtest.TransactionMode} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			direct := pgtest.EmptyURL(t)
			pgtest.SetDefaults(t, direct, "synchronous_commit = off")
			pooled := pgtest.Pooled(t, direct, mode, settings[mode]...)
			var migrating errgroup.Group
			for range 3 {
				migrating.Go(apptest.Command(t, []string{"DATABASE_URL=" + pooled}, "migrate").Run)
			}
			require.NoError(t, migrating.Wait())
			admin := pgtest.Open(t, direct)
			twice, err := postgres.Select[int](t.Context(), admin, `SELECT version_id FROM goose_db_version GROUP BY 1 HAVING count(*) > 1`)
			require.NoError(t, err)
			require.Empty(t, twice)
			doMainJob(t, pooled, admin)
		})
	}
}

func TestAServerFitsInPgBouncersDefaultPool(t *testing.T) {
	t.Parallel()
	const scrape = 1
	assert.LessOrEqual(t, intake.Pool.Connections+outage.Pool.Connections+postgres.General.Share+jobs.Pool.Share+scrape, 20)

	app := apptest.Start(t, apptest.On(pgtest.Pooled(t, pgtest.URL(t), pgtest.SessionMode)))
	app.Account(apptest.Acme)
	hooks := app.Source("hooks", "standard")
	require.Equal(t, postgres.General.Share, app.DB.Stats().MaxOpenConnections)
	for range postgres.General.Share {
		busy, err := app.DB.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		t.Cleanup(func() { _ = busy.Rollback() })
	}
	assert.Equal(t, event.Accepted, hooks.Deliver(apptest.Message("e1", "m1", event.Sent)).Outcome)
}

func TestRolesThatDoNotOwnTheDatabase(t *testing.T) {
	t.Parallel()
	direct := pgtest.EmptyURL(t)
	pgtest.SetDefaults(t, direct, "synchronous_commit = off")
	admin := pgtest.Open(t, direct)
	newRole := func() (roleURL string) {
		role := "role_" + strings.ToLower(rand.Text())
		admin.MustExec(`CREATE ROLE ` + role + ` LOGIN`)
		parsed, err := url.Parse(direct)
		require.NoError(t, err)
		parsed.RawQuery += "&user=" + role
		return parsed.String()
	}
	// follow does what a refusal says to do.
	follow := func(said, about string) {
		require.Contains(t, said, about)
		_, statements, _ := strings.Cut(said, "run: ")
		admin.MustExec(statements)
	}
	builder, runner := []string{"DATABASE_URL=" + newRole()}, newRole()
	admin.MustExec(`DO $$ BEGIN EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC', current_database()); END $$`)

	follow(refusal(t, builder, "migrate"), "temporary tables")
	follow(refusal(t, builder, "migrate"), "may not create tables")
	follow(refusal(t, apptest.Env(runner), "serve", "--addr", "127.0.0.1:0"), "temporary tables")
	assert.Contains(t, refusal(t, append(apptest.Env(runner), "HOOKLEDGER_MIGRATE=false"), "serve", "--addr", "127.0.0.1:0"), "run: hookledger migrate")
	tables, err := postgres.Get[int](t.Context(), admin, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`)
	require.NoError(t, err)
	require.Zero(t, tables, "HOOKLEDGER_MIGRATE=false must leave the schema alone")

	assert.Contains(t, succeed(t, builder, "migrate"), "up to date")
	admin.MustExec(`CREATE TABLE of_another_program ()`)
	follow(refusal(t, apptest.Env(runner), "serve", "--addr", "127.0.0.1:0"), "may not use")
	admin.MustExec(`REVOKE ALL ON of_another_program FROM ` + runner[strings.LastIndex(runner, "=")+1:])
	doMainJob(t, runner, admin)

	admin.MustExec(`DELETE FROM goose_db_version WHERE version_id = (SELECT max(version_id) FROM goose_db_version)`)
	assert.Contains(t, refusal(t, apptest.Env(runner), "serve", "--addr", "127.0.0.1:0"), "run hookledger migrate as the role that owns the tables")
}

func TestASecondSecretKeyIsRefusedBeforeAnySecretIsStored(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	apptest.Serve(t, apptest.Env(url))
	other := append(apptest.Env(url), "HOOKLEDGER_SECRET_KEY="+secret.Random().Reveal())
	assert.Contains(t, refusal(t, other, "serve", "--addr", "127.0.0.1:0"), "HOOKLEDGER_SECRET_KEY is not the key")
}
