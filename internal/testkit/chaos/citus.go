package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

// A cluster here has no standbys.
var clusterFaults = slices.Concat(networkFaults, []faultKind{
	{"coordinator crashed", crashDatabase},
	{"worker crashed", crashWorker},
	{"worker crashed again and again", crashWorkerRepeatedly},
	{"links to a worker cut", cutWorkerLinks},
})

func (s *site) startCluster(ctx context.Context) (err error) {
	if s.cluster, err = pgtest.StartCitus(ctx, 2, databaseSettings...); err != nil {
		return err
	}
	s.primary = s.cluster.Coordinator
	return s.cluster.Distribute(ctx)
}

func (s *site) worker(f plannedFault) *pgtest.Server {
	return s.cluster.Workers[f.node%len(s.cluster.Workers)]
}

func crashWorker(ctx context.Context, s *site, f plannedFault) error {
	if err := errors.Join(s.worker(f).Crash(ctx), pause(ctx, f.length)); err != nil {
		return err
	}
	return s.worker(f).Start(ctx)
}

// crashWorkerRepeatedly gives the servers no time to notice, and often meets a commit that the last crash left unfinished.
func crashWorkerRepeatedly(ctx context.Context, s *site, f plannedFault) error {
	for range 3 {
		if err := errors.Join(s.worker(f).Crash(ctx), s.worker(f).Start(ctx), pause(ctx, f.length/2)); err != nil {
			return err
		}
	}
	return nil
}

// cutWorkerLinks aims at the sessions that are between the two phases of a commit. Their worker stays up.
func cutWorkerLinks(ctx context.Context, s *site, f plannedFault) error {
	worker, err := postgres.General.Open(s.worker(f).URL())
	if err != nil {
		return err
	}
	defer worker.Close()
	for ends := time.Now().Add(f.length); time.Now().Before(ends) && err == nil; {
		err = errors.Join(pause(ctx, time.Millisecond), postgres.ExecAlone(ctx, worker,
			`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE starts_with(query, 'PREPARE TRANSACTION')`))
	}
	return err
}

// grow adds a worker and moves shards to it, as the manual says to.
func (s *site) grow(ctx context.Context) error {
	if err := errors.Join(s.awaitReady(ctx), s.cluster.AddWorker(ctx)); err != nil {
		return err
	}
	return s.cluster.Rebalance(ctx)
}

// growUnderLoad sends a batch while the cluster grows. It holds some of it back for as long as that takes, so every move meets traffic.
func (r *result) growUnderLoad(ctx context.Context, site *site, client *client, batch []*sample) error {
	before, failedBefore, started := client.acknowledged.Load(), client.failedTries.Load(), time.Now()
	group, ctx := errgroup.WithContext(ctx)
	growing, grown := context.WithCancel(ctx)
	group.Go(func() error {
		defer grown()
		err := site.grow(ctx)
		r.growth = fmt.Sprintf("A third worker joined and took its shards in %s, while %d requests were acknowledged and %d tries failed.",
			time.Since(started).Round(time.Second), client.acknowledged.Load()-before, client.failedTries.Load()-failedBefore)
		return err
	})
	group.Go(func() error {
		for growing.Err() == nil {
			if len(batch) == 0 {
				return errors.New("the traffic ran out before the shards had moved; give more events")
			}
			part, next := 1+len(batch)/100, time.Now().Add(250*time.Millisecond)
			if err := errors.Join(client.deliver(ctx, batch[:part]), pause(ctx, time.Until(next))); err != nil {
				return err
			}
			batch = batch[part:]
		}
		return client.deliver(ctx, batch)
	})
	if err := errors.Join(group.Wait(), site.checkServersRunning()); err != nil {
		return fmt.Errorf("adding a worker: %w", err)
	}
	fmt.Fprintln(r.progress, "        a third worker added")
	return nil
}

// checkThirdWorker wants rows of each large table there. Threads are left out, as the traffic has few.
func (e *examiner) checkThirdWorker(ctx context.Context) {
	var absent []string
	for _, table := range []string{"requests", "events", "delivery_rows", "messages"} {
		held := e.read(ctx, `
			SELECT shardid, result FROM run_command_on_placements('`+table+`', 'SELECT count(*) FROM %s')
			WHERE success AND result <> '0' AND nodeport = (SELECT nodeport FROM pg_dist_node WHERE groupid > 0 ORDER BY nodeid OFFSET 2)`)
		if len(held) == 0 {
			absent = append(absent, table)
		}
	}
	e.report("tables have no rows on the third worker", absent)
}
