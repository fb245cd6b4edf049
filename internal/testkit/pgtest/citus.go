package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/migrations"
)

// Nodes reach each other by their sockets, which need no password.
var citusSettings = []string{"shared_preload_libraries=citus", "citus.node_conninfo=sslmode=disable"}

// onCitus reports whether URL and DB give distributed databases. Private servers stay plain.
func onCitus() bool { return os.Getenv("HOOKLEDGER_TEST_CITUS") == "true" }

// Cluster is a Citus coordinator and its workers, each a Server that may be stopped and started.
type Cluster struct {
	Coordinator *Server
	Workers     []*Server
	settings    []string
}

// Citus starts a cluster for the length of a test, which it skips where Citus is not installed.
func Citus(t testing.TB, workers int, settings ...string) *Cluster {
	t.Helper()
	installed, err := postgres.Get[bool](t.Context(), Open(t, EmptyURL(t)), `SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'citus')`)
	require.NoError(t, err)
	if !installed {
		t.Skip("this needs Citus, which is not installed")
	}
	cluster, err := StartCitus(t.Context(), workers, settings...)
	require.NoError(t, err, "starting Citus")
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })
	return cluster
}

// StartCitus is Citus for programs. The database is empty until Distribute. Settings are for every node.
func StartCitus(ctx context.Context, workers int, settings ...string) (*Cluster, error) {
	c := &Cluster{settings: slices.Concat(privateSettings, citusSettings, []string{"wal_level=logical"}, settings)}
	nodes := make([]*Server, 1+workers)
	err := inParallel(len(nodes), func(i int) (err error) {
		nodes[i], err = c.startNode(ctx)
		return err
	})
	c.Coordinator, c.Workers = nodes[0], nodes[1:]
	if err == nil {
		err = execute(ctx, c.URL(), c.Coordinator.box.asNode("citus_set_coordinator_host"))
	}
	for i := 0; i < workers && err == nil; i++ {
		err = execute(ctx, c.URL(), c.Workers[i].box.asNode("citus_add_node"))
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) startNode(ctx context.Context) (*Server, error) {
	// Citus copies the coordinator's roles to its workers, with their passwords.
	return newServer(ctx, Server{password: clusterPassword()}, c.settings, func(node *Server) error {
		// The rebalancer connects to its own node.
		node.box.Settings = append(slices.Clip(c.settings), "citus.local_hostname="+node.box.Dir)
		// With lc_messages=C.UTF-8 the node then speaks German, though the system has no such locale.
		node.box.Env = []string{"LANGUAGE=de"}
		if err := node.create(ctx); err != nil {
			return err
		}
		return execute(ctx, node.URL(), `CREATE EXTENSION citus`)
	})
}

var clusterPassword = sync.OnceValue(rand.Text)

// URL is the coordinator's.
func (c *Cluster) URL() string { return c.Coordinator.URL() }

// Distribute migrates the database and spreads it over the workers.
func (c *Cluster) Distribute(ctx context.Context) error { return distribute(ctx, c.URL()) }

// AddWorker starts another worker, which gets no shards until they are rebalanced.
func (c *Cluster) AddWorker(ctx context.Context) error {
	worker, err := c.startNode(ctx)
	if err != nil {
		return err
	}
	c.Workers = append(c.Workers, worker)
	return execute(ctx, c.URL(), worker.box.asNode("citus_add_node"))
}

// Rebalance returns once the workers have even shares of the shards. Writes go on meanwhile.
func (c *Cluster) Rebalance(ctx context.Context) error {
	return execute(ctx, c.URL(), `SELECT citus_rebalance_start()`, `SELECT citus_rebalance_wait()`)
}

// Close stops every node and removes its files.
func (c *Cluster) Close() (err error) {
	for _, node := range append([]*Server{c.Coordinator}, c.Workers...) {
		if node != nil {
			err = errors.Join(err, node.Close())
		}
	}
	return err
}

// asNode calls one of Citus's functions with the server's address.
func (s *sandbox) asNode(function string) string {
	return fmt.Sprintf(`SELECT %s('%s', %d)`, function, s.Dir, s.Port)
}

func distribute(ctx context.Context, url string) error {
	db, err := migrations.Pool.Open(url)
	if err != nil {
		return err
	}
	return errors.Join(migrations.Distribute(ctx, db, io.Discard), db.Close())
}

func inParallel(count int, work func(i int) error) error {
	errs := make([]error, count)
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { errs[i] = work(i) })
	}
	all.Wait()
	return errors.Join(errs...)
}
