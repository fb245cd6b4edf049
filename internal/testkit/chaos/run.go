package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
)

const minEventsPerFault = 100

type settings struct {
	seed           uint64
	events, faults int
	limit          time.Duration
	mutant, citus  bool
	progress       io.Writer
}

// result is what a run did and found.
type result struct {
	settings
	// took includes examined.
	took, examined time.Duration
	// growth tells how a cluster got its third worker.
	growth string
	// acknowledged counts copies too.
	acknowledged, failedTries, notifications, reservations int
	tallies                                                map[string]*tally
	findings                                               []string
}

// tally is about one kind of fault.
type tally struct {
	times, failedTries int
	// broken is the time until it was repaired, and rounds includes the traffic before and after.
	broken, rounds time.Duration
}

// run returns an error only if it could not be carried through. What the program did wrong is in the findings.
func run(ctx context.Context, config settings) (_ *result, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, config.limit, fmt.Errorf("not finished within %s", config.limit))
	defer cancel()
	dir, err := os.MkdirTemp("", "hookledger-chaos-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program, err := build(ctx, dir, config.mutant)
	if err != nil {
		return nil, err
	}
	site := &site{}
	defer func() {
		if err != nil {
			err = errors.Join(err, context.Cause(ctx), errors.New(site.outputTail()))
		}
		err = errors.Join(err, site.close())
	}()
	if err := site.open(ctx, program, config.citus); err != nil {
		return nil, err
	}

	started := time.Now()
	random := rand.New(rand.NewPCG(config.seed, 0))
	traffic := newTraffic(random, config.events)
	if err := site.openAccount(ctx, shortAccount, segments(traffic.shortFunds())); err != nil {
		return nil, err
	}
	client := newClient(site, traffic.bookings)
	outcome := &result{settings: config, tallies: map[string]*tally{}}
	if err := outcome.play(ctx, site, client, traffic.schedule(random), random); err != nil {
		return nil, err
	}
	played := time.Now()
	if outcome.findings, err = examine(ctx, site, traffic, client); err != nil {
		return nil, err
	}
	outcome.acknowledged, outcome.failedTries = int(client.acknowledged.Load()), int(client.failedTries.Load())
	outcome.notifications, outcome.reservations, outcome.took = site.destination.count(), len(client.grants), time.Since(started)
	outcome.examined = time.Since(played)
	return outcome, nil
}

// play cuts the schedule into a round for each fault, so that each strikes in full traffic however fast the machine is.
func (r *result) play(ctx context.Context, site *site, client *client, schedule []*sample, random *rand.Rand) error {
	plan := planFaults(random, r.kinds(), r.faults)
	rounds, forGrowth := max(len(plan), 1), 0
	if r.citus {
		forGrowth = len(schedule) / 3
	}
	take := func(count int) (batch []*sample) {
		batch, schedule = schedule[:count], schedule[count:]
		return batch
	}
	for round := range rounds {
		if forGrowth > 0 && round == rounds/2 {
			if err := r.growUnderLoad(ctx, site, client, take(forGrowth)); err != nil {
				return err
			}
			forGrowth = 0
		}
		batch := take((len(schedule) - forGrowth) / (rounds - round))
		before, failedBefore, started := client.acknowledged.Load(), client.failedTries.Load(), time.Now()
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return client.deliver(ctx, batch) })
		if round == rounds/2 {
			group.Go(func() error { return site.openAccount(ctx, lateAccount, segments(0)) })
		}
		if len(plan) == 0 {
			return group.Wait()
		}
		next := plan[round]
		sum := cmp.Or(r.tallies[next.name], &tally{})
		r.tallies[next.name] = sum
		group.Go(func() error {
			due := before + int64(next.share*float64(len(batch)))
			if err := await(ctx, time.Millisecond, func() bool { return client.acknowledged.Load() >= due }); err != nil {
				return err
			}
			defer func(struck time.Time) { sum.broken += time.Since(struck) }(time.Now())
			return next.cause(ctx, site, next)
		})
		if err := errors.Join(group.Wait(), site.checkServersRunning()); err != nil {
			return fmt.Errorf("fault %d (%s): %w", round+1, next.name, err)
		}
		failed := int(client.failedTries.Load() - failedBefore)
		sum.times, sum.failedTries, sum.rounds = sum.times+1, sum.failedTries+failed, sum.rounds+time.Since(started)
		fmt.Fprintf(r.progress, "%3d/%d  %-30s %5.1f s  %5d failed tries\n", round+1, rounds, next.name, time.Since(started).Seconds(), failed)
	}
	return nil
}

func (r *result) print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nFault\tTimes\tFailed tries\tBroken for\tWith its rounds")
	for _, kind := range r.kinds() {
		if sum := r.tallies[kind.name]; sum != nil {
			fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\n", kind.name, sum.times, sum.failedTries, sum.broken.Round(time.Second), sum.rounds.Round(time.Second))
		}
	}
	_ = table.Flush()
	fmt.Fprintf(out, "\nSeed %d: %d events, %d reservations, %d faults, %d requests acknowledged, %d failed tries, %d notifications heard, in %s (%s to examine).\n",
		r.seed, r.events, r.reservations, r.faults, r.acknowledged, r.failedTries, r.notifications, r.took.Round(time.Second), r.examined.Round(time.Second))
	if r.citus {
		fmt.Fprintln(out, r.growth)
	}
	for _, finding := range r.findings {
		fmt.Fprintln(out, "FAIL:", finding)
	}
	if len(r.findings) == 0 {
		fmt.Fprintln(out, "PASS: every event and reservation is there once, the balances are the sender's, verify and smoke pass, and the destination heard of each change.")
	}
}

func await(ctx context.Context, every time.Duration, done func() bool) error {
	for !done() {
		if err := pause(ctx, every); err != nil {
			return err
		}
	}
	return nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
