package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	var config settings
	flag.Uint64Var(&config.seed, "seed", 1, "fixes the traffic, its order and the faults, though not the system's timing")
	flag.BoolVar(&config.citus, "citus", false, "run on a Citus coordinator and two workers, and add a third under load")
	flag.IntVar(&config.events, "events", 0, "distinct events to send (default 100000, or 20000 with -citus)")
	flag.IntVar(&config.faults, "faults", -1, "faults to cause, whose kinds take turns; -1 is one for each 1000 events")
	flag.DurationVar(&config.limit, "limit", 90*time.Minute, "give up after this long")
	flag.BoolVar(&config.mutant, "mutant", false, "run a build that replies before it commits, which must fail")
	flag.Parse()
	config.progress = os.Stdout
	if config.citus {
		config.events = cmp.Or(config.events, 20_000)
	}
	if config.events = cmp.Or(config.events, 100_000); config.faults == -1 {
		config.faults = config.events / 1000
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	result, err := run(ctx, config)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(2)
	}
	result.print(os.Stdout)
	if len(result.findings) > 0 {
		os.Exit(1)
	}
}

func (s settings) kinds() []faultKind {
	if s.citus {
		return clusterFaults
	}
	return primaryFaults
}

func (s settings) check() error {
	if s.faults < 0 || s.events < minEventsPerFault*max(s.faults, 1) {
		return errors.New("give at least 100 events for each fault, so that every fault meets traffic")
	}
	return nil
}
