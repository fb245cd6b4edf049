package pgtest

import (
	"context"
	"errors"
	"sync"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/embedded/cluster"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// sharedNode holds a migrated template and one clone of it for each test.
type sharedNode struct {
	box    *sandbox
	socket *cluster.Socket
	admin  *sqlx.DB
}

var (
	// shared is one server, or on Citus a coordinator and then two workers.
	shared          = sync.OnceValues(startShared)
	sharedSandboxes sync.Map
)

func startShared() ([]sharedNode, error) {
	ctx := context.Background()
	if onCitus() {
		return startSharedCluster(ctx)
	}
	var node sharedNode
	if err := node.start(ctx); err != nil {
		return nil, err
	}
	return []sharedNode{node}, migrate(ctx, node.template())
}

func startSharedCluster(ctx context.Context) ([]sharedNode, error) {
	nodes := make([]sharedNode, 3)
	// Citus keeps a background process in each database.
	common := append([]string{"max_worker_processes=128", "citus.shard_count=4"}, citusSettings...)
	if err := inParallel(len(nodes), func(i int) error {
		own := []string{"citus.recover_2pc_interval=2s"}
		if i > 0 {
			// A worker's would keep calling the coordinator, whose database then cannot be dropped.
			own = []string{"citus.recover_2pc_interval=-1", "citus.distributed_deadlock_detection_factor=-1"}
		}
		if err := nodes[i].start(ctx, append(own, common...)...); err != nil {
			return err
		}
		return execute(ctx, nodes[i].template(), `CREATE EXTENSION citus`)
	}); err != nil {
		return nil, err
	}
	// Migrating before there are workers spares them every step of it.
	url := nodes[0].template()
	if err := migrate(ctx, url); err != nil {
		return nil, err
	}
	if err := execute(ctx, url, nodes[0].box.asNode("citus_set_coordinator_host"), nodes[1].box.asNode("citus_add_node"), nodes[2].box.asNode("citus_add_node")); err != nil {
		return nil, err
	}
	if err := distribute(ctx, url); err != nil {
		return nil, err
	}
	// Only a restart gets that process out of the template, which cannot be cloned while it is there.
	if err := inParallel(len(nodes), func(i int) error { return nodes[i].box.Stop(ctx, cluster.Fast) }); err != nil {
		return nil, err
	}
	return nodes, inParallel(len(nodes), func(i int) error {
		postgres.DropIdle(nodes[i].admin)
		return nodes[i].box.Start(ctx)
	})
}

func (n *sharedNode) start(ctx context.Context, settings ...string) (err error) {
	if n.box, err = newSandbox(); err != nil {
		return err
	}
	sharedSandboxes.Store(n.box, nil)
	n.box.Settings = append([]string{
		"fsync=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0",
		"max_connections=500", "shared_buffers=64MB",
	}, settings...)
	if err := n.box.Start(ctx); err != nil {
		return err
	}
	if n.socket, err = n.box.Socket(); err != nil {
		return err
	}
	if n.admin, err = postgres.General.Open(n.socket.URL("postgres")); err != nil {
		return err
	}
	_, err = n.admin.ExecContext(ctx, "CREATE DATABASE migrated STRATEGY file_copy")
	return err
}

func (n *sharedNode) template() string { return n.socket.URL("migrated") }

func removeShared() (err error) {
	for box := range sharedSandboxes.Range {
		err = errors.Join(err, box.(*sandbox).remove()) //nolint:forcetypeassert // Only start adds to it.
	}
	return err
}
