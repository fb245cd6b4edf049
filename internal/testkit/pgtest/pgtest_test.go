package pgtest_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestDatabasesAreMigratedAndIsolated(t *testing.T) {
	t.Parallel()
	first, second := pgtest.DB(t), pgtest.DB(t)
	first.MustExec("DROP TABLE river_job CASCADE")

	var jobs int
	require.NoError(t, second.Get(&jobs, "SELECT count(*) FROM river_job"))
	require.Error(t, first.Get(&jobs, "SELECT count(*) FROM river_job"))
}

func TestKilledTestBinaryLeavesNothing(t *testing.T) {
	t.Parallel()
	const asVictim = "PGTEST_VICTIM"
	if os.Getenv(asVictim) != "" {
		fmt.Println(pgtest.URL(t))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), asVictim+"=1")
	_, err := victim.StdinPipe()
	require.NoError(t, err)
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	url, _, err := bufio.NewReader(output).ReadLine()
	require.NoError(t, err)
	config, err := pq.NewConfig(string(url))
	require.NoError(t, err)
	session, err := pgtest.Open(t, string(url)).Conn(t.Context())
	require.NoError(t, err)
	defer session.Close()

	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())

	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Dir(config.Host))
		return os.IsNotExist(err)
	}, time.Minute, 20*time.Millisecond)
	require.Error(t, session.PingContext(t.Context()))
}

func TestPrivateServerKeepsCommitsAcrossStopAndCrash(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	db := pgtest.Open(t, server.URL())
	db.MustExec("CREATE TABLE marks ()")

	for round, halt := range []func(){server.Stop, server.Crash} {
		db.MustExec("INSERT INTO marks DEFAULT VALUES")
		halt()
		require.True(t, postgres.Unavailable(db.Ping()))
		server.Start()

		var marks int
		require.NoError(t, db.Get(&marks, "SELECT count(*) FROM marks"))
		require.Equal(t, round+1, marks)
	}
}

func TestProxyCutsOpenConnections(t *testing.T) {
	t.Parallel()
	proxy := pgtest.Proxy(t, pgtest.EmptyURL(t))
	db := pgtest.Open(t, proxy.URL())
	tx := db.MustBegin()

	proxy.Cut()

	require.Error(t, tx.Commit())
	require.NoError(t, db.Ping())
}

func TestProxyGoesSilentAndHeals(t *testing.T) {
	t.Parallel()
	proxy := pgtest.Proxy(t, pgtest.EmptyURL(t))
	db := pgtest.Open(t, proxy.URL())
	require.NoError(t, db.Ping())

	proxy.Silence()
	answered := make(chan error, 1)
	go func() { answered <- db.Ping() }()
	select {
	case err := <-answered:
		t.Fatalf("the silence was broken: %v", err)
	case <-time.After(200 * time.Millisecond):
	}

	proxy.Heal()
	require.NoError(t, <-answered)
}

func TestProxyLosesTheReplyToACommitThatLanded(t *testing.T) {
	t.Parallel()
	proxy := pgtest.Proxy(t, pgtest.EmptyURL(t))
	db := pgtest.Open(t, proxy.URL())
	db.MustExec("CREATE TABLE marks ()")
	mark := func(tx *postgres.Tx) error {
		_, err := tx.ExecContext(t.Context(), "INSERT INTO marks DEFAULT VALUES")
		return err
	}

	cut := proxy.CutAfterCommit()
	require.ErrorIs(t, postgres.InTx(t.Context(), db, "testing", mark), postgres.ErrUnclearCommit)
	<-cut
	require.NoError(t, postgres.InTx(t.Context(), db, "testing", mark))

	var marks int
	require.NoError(t, db.Get(&marks, "SELECT count(*) FROM marks"))
	require.Equal(t, 2, marks)
}
