// Bench drives the real server over HTTP, beside two baselines, and prints ratios from that one run.
//
// It has four modes: the default (speed.go), -size (size.go), -backlogs (backlog.go) and -citus (citus.go).
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"syscall"
	"time"
)

type options struct {
	size     bool
	backlogs bool
	citus    bool
	events   int
	rounds   int
	duration time.Duration
	only     string
	baseline string
}

const connections = 64

func main() {
	var chosen options
	flag.BoolVar(&chosen.size, "size", false, "compare a small and a large database instead of measuring against the baselines")
	flag.BoolVar(&chosen.backlogs, "backlogs", false, "measure only the bulk replay and the release of held events, beside live webhooks")
	flag.BoolVar(&chosen.citus, "citus", false, "compare one primary with a Citus coordinator and two workers")
	flag.IntVar(&chosen.events, "events", 1_000_000, "with -size, the events in the large database; the small one has a tenth")
	flag.IntVar(&chosen.rounds, "rounds", 5, "how often each kind of work takes its turn; the median turn is reported")
	flag.DurationVar(&chosen.duration, "duration", 2*time.Second, "the length of a turn")
	flag.StringVar(&chosen.only, "only", "", "run only the work whose name matches this regular expression")
	flag.StringVar(&chosen.baseline, "baseline", "", "serve this baseline (the benchmark starts itself this way)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, chosen options) error {
	if chosen.baseline != "" {
		return serveBaseline(ctx, chosen.baseline)
	}
	if chosen.rounds < 1 || chosen.events < 1000 {
		return fmt.Errorf("-rounds must be at least 1, and -events at least 1000")
	}
	only, err := regexp.Compile(chosen.only)
	if err != nil {
		return err
	}
	lab, err := openLab(ctx)
	if err != nil {
		return err
	}
	defer lab.close()
	fmt.Printf("%d cores shared by the sender, the server and PostgreSQL %s; durable commits.\n", runtime.NumCPU(), lab.version)
	if chosen.backlogs {
		return measureBacklogs(ctx, lab, only)
	}
	fmt.Printf("Each figure is the median of %d turns of %s.\n\n", chosen.rounds, chosen.duration)
	if chosen.citus {
		return measureCitus(ctx, lab, chosen)
	}
	if chosen.size {
		return measureSize(ctx, lab, chosen)
	}
	if err := measureSpeed(ctx, lab, chosen, only); err != nil {
		return err
	}
	return measureBacklogs(ctx, lab, only)
}
