package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
)

// Enough accounts for each to fill its pages at the smaller size.
var spreadOut = shape{accounts: 20}

// longAgo is the first tenth of the events, from an account and a source that have none since.
var longAgo = shape{accounts: 1, first: spreadOut.accounts, mapped: true}

// lapsedReservations were never used, and one in a hundred was released. They hold no money, so they need no totals.
const lapsedReservations = `
	INSERT INTO reservations (id, account, reference, own_address, outside_address, channel, category, text, text_erased, amount, currency,
		segments, segments_assumed, rate, rate_prefix, rate_country, state, released_by, released_at, expires_at, created_at)
	SELECT shown_id('rsv', id), account, message_id, own_address, outside_address, channel, '', '', false, price, 'USD', 1, false, price, '1', '',
		CASE WHEN released THEN 'released' ELSE 'open' END, '', CASE WHEN released THEN filed_at END, filed_at, filed_at
	FROM messages, LATERAL (SELECT hashtext(message_id) % 1000 = 0 AS released) chance WHERE hashtext(message_id) % 10 = 0`

// measureSize loads two databases through the real endpoint, and then lets them take turns.
func measureSize(ctx context.Context, lab *lab, chosen options) error {
	small, err := loadConsole(ctx, lab, "small", chosen.events/10)
	if err != nil {
		return err
	}
	large, err := loadConsole(ctx, lab, "large", chosen.events)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nMedian\t%d events\t%d events\tRatio\n", chosen.events/10, chosen.events)
	if err := compareIntake(ctx, table, "intake", chosen, small, large); err != nil {
		return err
	}
	// What autovacuum and the checkpointer do in their own time, so that it does not fall into one side's turn.
	for _, at := range []*console{small, large} {
		for _, upkeep := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
			if _, err := at.db.ExecContext(ctx, upkeep); err != nil {
				return err
			}
		}
	}
	failedPages := comparePages(ctx, table, pages, small, large)
	// The first write to each page after a checkpoint logs the whole page, and a large index has many more of them.
	if err := compareIntake(ctx, table, "intake just after a checkpoint", chosen, small, large); err != nil {
		return err
	}
	_ = table.Flush()
	fmt.Println()
	if err := printStoredBytes(ctx, large.server); err != nil {
		return err
	}
	return errors.Join(failedPages, large.measureStaffTasks(ctx))
}

func compareIntake(ctx context.Context, table io.Writer, name string, chosen options, small, large *console) error {
	var speeds [2][]turn
	for range chosen.rounds {
		for size, at := range []*console{small, large} {
			speed, err := at.drive(ctx, connections, at.newEvents(spreadOut), lasting(chosen.duration))
			if err != nil {
				return err
			}
			speeds[size] = append(speeds[size], speed)
		}
	}
	few, many := medianTurn(speeds[0]).perSecond, medianTurn(speeds[1]).perSecond
	fmt.Fprintf(table, "%s\t%.0f/s\t%.0f/s\t%.2f×\n", name, few, many, many/few)
	return nil
}

func loadConsole(ctx context.Context, lab *lab, name string, events int) (*console, error) {
	loaded, err := lab.start(ctx, name, "")
	if err != nil {
		return nil, err
	}
	fmt.Printf("Loading %d events… ", events)
	if _, err := loaded.drive(ctx, connections, loaded.newEvents(longAgo), func() bool { return loaded.sent.Load() < int64(events/10) }); err != nil {
		return nil, err
	}
	speed, err := loaded.drive(ctx, connections, loaded.newEvents(spreadOut), func() bool { return loaded.sent.Load() < int64(events) })
	if err != nil {
		return nil, err
	}
	fmt.Printf("%.0f/s\n", speed.perSecond)
	if _, err := loaded.db.ExecContext(ctx, lapsedReservations); err != nil {
		return nil, err
	}
	at := &console{server: loaded}
	return at, at.prepare(ctx)
}
