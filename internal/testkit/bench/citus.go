package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/migrations"
)

var citusPages = strings.Fields(`/ /inbox /ledger /deliveries /search?q=PROVIDER_MESSAGE /events/EVENT /messages/MESSAGE`)

// layout is one primary, or a coordinator with two workers. Each kind of traffic has a database, so that its books can be checked.
type layout struct {
	hot   *console
	mix   *mix
	turns map[string][]turn
}

// measureCitus lets the two layouts take turns. All nodes share this machine, so it shows what distributing costs and not what more machines give.
func measureCitus(ctx context.Context, lab *lab, chosen options) error {
	primary, err := openLayout(ctx, lab, func(name string) (*server, error) { return lab.start(ctx, name, "") })
	if err != nil {
		return err
	}
	cluster, err := openLayout(ctx, lab, func(string) (*server, error) { return lab.startOnCitus(ctx) })
	if err != nil {
		return err
	}
	works := []string{hotWork, mixWork, aloneWork}
	// The first round only warms up.
	for round := range chosen.rounds + 1 {
		for _, name := range works {
			for _, at := range []*layout{primary, cluster} {
				duration := chosen.duration
				if round == 0 {
					duration /= 4
				}
				result, err := at.run(ctx, name, lasting(duration))
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				at.turns[name] = append(at.turns[name], result)
			}
		}
	}
	if err := errors.Join(primary.settle(ctx), cluster.settle(ctx)); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Median\tOne primary\tCoordinator and two workers\tRatio")
	for _, name := range works {
		one, many := medianTurn(primary.turns[name][1:]), medianTurn(cluster.turns[name][1:])
		if name == aloneWork {
			fmt.Fprintf(table, "%s\t%s\t%s\t%.2f×\n", name, milliseconds(one.p50), milliseconds(many.p50), many.p50.Seconds()/one.p50.Seconds())
		} else {
			fmt.Fprintf(table, "%s\t%.0f/s\t%.0f/s\t%.2f×\n", name, one.perSecond, many.perSecond, many.perSecond/one.perSecond)
		}
	}
	failedPages := comparePages(ctx, table, citusPages, primary.hot, cluster.hot)
	_ = table.Flush()
	fmt.Printf("\nThe pages had %d events behind them on one primary, and %d on the cluster.\n", primary.hot.sent.Load(), cluster.hot.sent.Load())
	return errors.Join(failedPages, printShare(ctx, "One hot account", cluster.hot.server), printShare(ctx, "Twilio's statuses", cluster.mix.target))
}

func (l *lab) startOnCitus(ctx context.Context) (*server, error) {
	cluster, err := pgtest.StartCitus(ctx, 2, databaseSettings...)
	if err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, func() { _ = cluster.Close() })
	if err := cluster.Distribute(ctx); err != nil {
		return nil, err
	}
	return l.serve(ctx, cluster.URL(), "")
}

func openLayout(ctx context.Context, lab *lab, start func(name string) (*server, error)) (*layout, error) {
	hot, err := start("hot")
	if err != nil {
		return nil, err
	}
	mixed, err := start("mixed")
	if err != nil {
		return nil, err
	}
	twilio, err := newMix(ctx, lab, mixed)
	return &layout{&console{server: hot}, twilio, map[string][]turn{}}, err
}

func (l *layout) run(ctx context.Context, work string, more func() bool) (turn, error) {
	switch work {
	case mixWork:
		return l.mix.run(ctx, more)
	case aloneWork:
		return l.hot.drive(ctx, 1, l.hot.newEvents(hot), more)
	default:
		return l.hot.drive(ctx, connections, l.hot.newEvents(hot), more)
	}
}

// settle checks the books, and makes ready for the pages.
func (l *layout) settle(ctx context.Context) error {
	return errors.Join(l.hot.checkBooks(ctx), l.mix.check(ctx), postgres.ExecAlone(ctx, l.hot.db, "VACUUM ANALYZE"), l.hot.prepare(ctx))
}

func printShare(ctx context.Context, name string, loaded *server) error {
	fmt.Printf("%s, %d events. ", name, loaded.sent.Load())
	return migrations.ReportShare(ctx, loaded.db, os.Stdout)
}
