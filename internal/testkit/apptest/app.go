// Package apptest runs the whole program for a test, on a database of its own.
//
//	app := apptest.Start(t)
//	app.Account(apptest.Acme, apptest.Own)
//	reply := app.Source("hook", "standard").Deliver(apptest.Message("event-1", "message-1", event.Delivered))
//	require.Equal(t, event.Accepted, reply.Outcome)
//	app.RequireBalanced()
package apptest

import (
	"context"
	"encoding/hex"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/cli"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// SecretKey is every test server's, so that several can share a database.
var SecretKey = secret.Random()

// App is a running server. Its DB, Box and Intake are the server's own.
type App struct {
	*cli.Server
	// URL is where it listens, and its public URL unless the test set another.
	URL string
	// Stop drains the server. The end of the test does that too.
	Stop func()
	t    testing.TB
}

// Config is what a test may change before the server starts. Without a DatabaseURL it gets a fresh database.
type Config struct {
	cli.Settings
	cli.ServeOptions
	Log *slog.Logger
}

// On makes a server use an existing database.
func On(databaseURL string) func(*Config) {
	return func(config *Config) { config.DatabaseURL = databaseURL }
}

// Start runs a server in this process, on loopback.
func Start(t testing.TB, changes ...func(*Config)) *App {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	app := &App{URL: "http://" + listener.Addr().String(), t: t}
	config := Config{
		Settings: cli.Settings{PublicURL: app.URL, SecretKey: SecretKey.Reveal(), AllowPrivateDestinations: true},
		Log:      slog.New(slog.NewTextHandler(&testLog{t: t}, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	for _, change := range changes {
		change(&config)
	}
	if config.DatabaseURL == "" {
		config.DatabaseURL = pgtest.URL(t)
	}
	box, err := secret.NewBox(secret.Text(config.SecretKey))
	require.NoError(t, err)
	database := cli.Database{URL: config.DatabaseURL, DB: pgtest.Open(t, config.DatabaseURL), Box: box}
	app.Server, err = cli.NewServer(database, config.Settings, config.ServeOptions, config.Log)
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- app.Run(ctx, listener) }()
	app.Stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-stopped)
	})
	t.Cleanup(app.Stop)
	return app
}

// testLog shows the server's warnings with the test's own output, while the test lasts.
type testLog struct{ t testing.TB }

func (l *testLog) Write(line []byte) (int, error) {
	if l.t.Context().Err() == nil {
		l.t.Logf("server: %s", line)
	}
	return len(line), nil
}

// Exec runs SQL, to break or age something that the program never would.
func (a *App) Exec(query string, args ...any) {
	a.t.Helper()
	_, err := a.DB.ExecContext(a.t.Context(), query, args...)
	require.NoError(a.t, err)
}

// Count counts rows: Count("entries WHERE kind = $1", "debit").
func (a *App) Count(from string, args ...any) int {
	a.t.Helper()
	count, err := postgres.Get[int](a.t.Context(), a.DB, "SELECT count(*) FROM "+from, args...)
	require.NoError(a.t, err)
	return count
}

// TablesWith names the tables in whose dump the text would be, in a text or a binary column.
func (a *App) TablesWith(text string) (found []string) {
	a.t.Helper()
	tables, err := postgres.Select[string](a.t.Context(), a.DB, `SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1`)
	require.NoError(a.t, err)
	for _, table := range tables {
		if a.Count(table+` r WHERE strpos(r::text, $1) > 0 OR strpos(r::text, $2) > 0`, text, hex.EncodeToString([]byte(text))) > 0 {
			found = append(found, table)
		}
	}
	return found
}

// Eventually waits for background work. It is generous, because tests share the machine.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(25 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// AwaitCount waits until Count gives want.
func (a *App) AwaitCount(want int, from string, args ...any) {
	a.t.Helper()
	Eventually(a.t, "the count is right in "+from, func() bool { return a.Count(from, args...) == want })
}

// AwaitLockWaits waits until so many of the database's sessions are waiting for a lock.
func (a *App) AwaitLockWaits(want int) {
	a.t.Helper()
	a.AwaitCount(want, `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
}

// RequireBalanced ends a money test: every balance is the sum of its entries,
// and every debited message has exactly its one debit.
func (a *App) RequireBalanced() {
	a.t.Helper()
	require.Zero(a.t, a.Count(`accounts WHERE balance <> (SELECT coalesce(sum(amount), 0) FROM entries WHERE account = accounts.id)`), "balances")
	require.Zero(a.t, a.Count(`(SELECT balance_after, sum(amount) OVER (PARTITION BY account ORDER BY posted_at) FROM entries) running
		WHERE balance_after <> sum`), "running balances")
	require.Zero(a.t, a.Count(`(
		WITH m AS MATERIALIZED (SELECT id, entry, event, account FROM messages WHERE billing = 'debited')
		SELECT 1 FROM m FULL JOIN (SELECT id, message, event, account FROM entries WHERE kind = 'debit') e
		ON e.id = m.entry AND e.message = m.id AND e.event = m.event AND e.account = m.account WHERE m.id IS NULL OR e.id IS NULL) unmatched`), "debits")
	require.Zero(a.t, a.Count(`(
		WITH t AS MATERIALIZED (SELECT id, last_message FROM threads), m AS MATERIALIZED (SELECT thread, max(id) FROM messages GROUP BY thread)
		SELECT 1 FROM t FULL JOIN m ON m.thread = t.id WHERE last_message IS DISTINCT FROM max) unmatched`), "threads")
}
