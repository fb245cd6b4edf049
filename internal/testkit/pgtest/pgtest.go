// Package pgtest gives tests real PostgreSQL databases. Each test binary starts
// one server when it first needs it, and that server ends with the binary.
// With HOOKLEDGER_TEST_CITUS=true it is a Citus cluster, and migrated databases are distributed.
package pgtest

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/migrations"
)

var databases atomic.Int64

func migrate(ctx context.Context, url string) error {
	db, err := postgres.General.Open(url)
	if err != nil {
		return err
	}
	return errors.Join(migrations.Apply(ctx, db), db.Close())
}

// Main runs a package's tests and waits until their server is gone. Without it
// the server goes a moment after the test binary.
func Main(m *testing.M) {
	code := m.Run()
	if err := removeShared(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		code = 1
	}
	os.Exit(code)
}

// URL names a new, migrated database, which is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	return createDatabase(t, "TEMPLATE migrated")
}

// EmptyURL is URL without the migrations.
func EmptyURL(t testing.TB) string {
	t.Helper()
	return createDatabase(t, "TEMPLATE template0")
}

// DB is a pool on a new, migrated database.
func DB(t testing.TB) *sqlx.DB {
	t.Helper()
	return Open(t, URL(t))
}

// Open makes a pool that is closed when the test ends.
func Open(t testing.TB, url string) *sqlx.DB {
	t.Helper()
	db, err := postgres.General.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Load runs a gzipped SQL dump.
func Load(t testing.TB, databaseURL, path string) {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	dump, err := io.ReadAll(unzipped)
	require.NoError(t, err)

	// The dump changes its session's settings, so that session is not used again.
	loader := Open(t, databaseURL)
	_, err = loader.ExecContext(t.Context(), string(dump))
	require.NoError(t, err)
	require.NoError(t, loader.Close())
}

// SetDefaults changes settings, each as "name = value", for the database's future sessions.
func SetDefaults(t testing.TB, url string, settings ...string) {
	t.Helper()
	db := Open(t, url)
	require.NoError(t, postgres.InTx(t.Context(), db, "setting defaults", func(tx *postgres.Tx) error {
		name, err := postgres.Get[string](t.Context(), tx, `SELECT quote_ident(current_database())`)
		for _, setting := range settings {
			tx.MustExec(`ALTER DATABASE ` + name + ` SET ` + setting)
		}
		return err
	}))
	require.NoError(t, db.Close())
}

func createDatabase(t testing.TB, options string) string {
	t.Helper()
	nodes, err := shared()
	require.NoError(t, err, "starting PostgreSQL")
	name := fmt.Sprintf("test_%d", databases.Add(1))
	require.NoError(t, inParallel(len(nodes), func(i int) error {
		_, err := nodes[i].admin.Exec("CREATE DATABASE " + name + " STRATEGY file_copy " + options)
		return err
	}))
	t.Cleanup(func() {
		drop := "DROP DATABASE " + name + " WITH (FORCE)"
		if len(nodes) > 1 {
			go dropFromCluster(nodes, drop)
		} else if _, err := nodes[0].admin.Exec(drop); err != nil {
			t.Errorf("dropping the test's database: %v", err)
		}
	})
	return nodes[0].socket.URL(name)
}

// dropFromCluster can take seconds, so no test waits for it. A commit that it cuts short keeps a worker's database until the server goes.
func dropFromCluster(nodes []sharedNode, drop string) {
	for _, node := range nodes {
		_, _ = node.admin.Exec(drop)
	}
}
