package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"text/tabwriter"
)

// work is one row of the report.
type work struct {
	name  string
	run   func(more func() bool) (turn, error)
	turns []turn
}

const (
	plainWork            = "(a) one transaction per event"
	insertWork           = "(b) check and insert one row"
	hotWork              = "new events, one hot account"
	spreadWork           = "new events, 1,000 accounts"
	ratedWork            = "new events, priced by the card"
	mappedWork           = "new events, to a custom source"
	mixWork              = "three Twilio statuses a message, 200 accounts"
	stormWork            = "a storm of duplicates"
	floodWork            = "8 good connections beside a flood"
	alonePlainWork       = "one connection, (a)"
	aloneWork            = "one connection"
	notifiedWork         = "new events, with a destination"
	reservingWork        = "reservations, one hot account"
	settlingWork         = "new events that settle reservations"
	expiredHotWork       = "new events, beside 1,000,000 expired reservations"
	expiredReservingWork = "reservations, beside 1,000,000 expired"
)

// stormedEvents is how many events the storm repeats.
const stormedEvents = 20_000

var hot = shape{accounts: 1}

func measureSpeed(ctx context.Context, lab *lab, chosen options, only *regexp.Regexp) (err error) {
	servers := map[string]*server{}
	for name, baseline := range map[string]string{
		"plain": plainBaseline, "one_row": insertBaseline, "hot": "", "mapped": "", "stormed": "", "spread": "", "mixed": "",
		"flooded": "", "notified": "", "reserving": "", "expired": "",
	} {
		if servers[name], err = lab.start(ctx, name, baseline); err != nil {
			return err
		}
	}
	driving := func(name string, count int, load func(*server, shape) traffic, like shape) func(func() bool) (turn, error) {
		return func(more func() bool) (turn, error) {
			return servers[name].drive(ctx, count, load(servers[name], like), more)
		}
	}
	flood := &flood{target: servers["flooded"]}
	subscriber, err := subscribe(ctx, lab, servers["notified"])
	if err != nil {
		return err
	}
	twilio, err := newMix(ctx, lab, servers["mixed"])
	if err != nil {
		return err
	}
	// The storm has a database of its own, so that its requests do not count among the hot account's bytes.
	if stormed := servers["stormed"]; only.MatchString(stormWork) {
		if _, err := stormed.drive(ctx, connections, stormed.newEvents(hot), func() bool { return stormed.sent.Load() < stormedEvents }); err != nil {
			return err
		}
	}
	campaign, err := newReserver(ctx, servers["reserving"])
	if err != nil {
		return err
	}
	withExpired, err := newReserver(ctx, servers["expired"])
	if err == nil && (only.MatchString(expiredHotWork) || only.MatchString(expiredReservingWork)) {
		err = withExpired.addExpired(ctx, 1_000_000)
	}
	if err != nil {
		return err
	}
	works := slices.DeleteFunc([]*work{
		{name: plainWork, run: driving("plain", connections, (*server).newEvents, hot)},
		{name: insertWork, run: driving("one_row", connections, (*server).newEvents, hot)},
		{name: hotWork, run: driving("hot", connections, (*server).newEvents, hot)},
		{name: mappedWork, run: driving("mapped", connections, (*server).newEvents, shape{accounts: 1, mapped: true})},
		{name: stormWork, run: driving("stormed", connections, (*server).duplicates, hot)},
		{name: spreadWork, run: driving("spread", connections, (*server).newEvents, shape{accounts: accounts})},
		{name: ratedWork, run: driving("spread", connections, (*server).newEvents, shape{accounts: 1, rated: true})},
		{name: mixWork, run: func(more func() bool) (turn, error) { return twilio.run(ctx, more) }},
		{name: notifiedWork, run: func(more func() bool) (turn, error) { return subscriber.run(ctx, more) }},
		{name: reservingWork, run: func(more func() bool) (turn, error) { return campaign.reserve(ctx, more) }},
		{name: settlingWork, run: func(more func() bool) (turn, error) { return campaign.settle(ctx, more) }},
		{name: expiredHotWork, run: driving("expired", connections, (*server).newEvents, hot)},
		{name: expiredReservingWork, run: func(more func() bool) (turn, error) { return withExpired.reserve(ctx, more) }},
		{name: floodWork, run: func(more func() bool) (turn, error) { return flood.run(ctx, more) }},
		{name: alonePlainWork, run: driving("plain", 1, (*server).newEvents, hot)},
		{name: aloneWork, run: driving("hot", 1, (*server).newEvents, hot)},
	}, func(w *work) bool { return !only.MatchString(w.name) })

	// Taking turns spreads the machine's noise evenly over them. The first round only warms up.
	for round := range chosen.rounds + 1 {
		for _, next := range works {
			duration := chosen.duration
			if round == 0 {
				duration /= 4
			}
			result, err := next.run(lasting(duration))
			if err != nil {
				return fmt.Errorf("%s: %w", next.name, err)
			}
			if round > 0 {
				next.turns = append(next.turns, result)
			}
		}
	}
	for _, name := range []string{"plain", "hot", "mapped", "stormed", "spread", "flooded", "notified", "reserving", "expired"} {
		if err := servers[name].checkBooks(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := errors.Join(twilio.check(ctx), subscriber.check(ctx), campaign.check(ctx), withExpired.check(ctx)); err != nil {
		return err
	}
	printSpeeds(works)
	if err := flood.report(ctx); err != nil {
		return err
	}
	subscriber.report()
	fmt.Printf("Peak server memory: %s under new events, %s under the flood.\n", servers["hot"].peakMemory(), servers["flooded"].peakMemory())
	for _, stored := range [][2]string{{"hot", "One hot account"}, {"spread", "1,000 accounts"}, {"mixed", "Twilio's statuses"}} {
		if loaded := servers[stored[0]]; err == nil && loaded.sent.Load() > 0 {
			fmt.Printf("%s, %d events. ", stored[1], loaded.sent.Load())
			err = printStoredBytes(ctx, loaded)
		}
	}
	return err
}

func printSpeeds(works []*work) {
	medians := map[string]turn{}
	for _, done := range works {
		medians[done.name] = medianTurn(done.turns)
	}
	ratio := func(of, to float64) string {
		if to == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f×", of/to)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Work\tEvents/s\tp50\tp99\tCPU µs, server + database\tOf (a)\tOf (b)\t")
	for _, done := range works {
		median := medians[done.name]
		ofPlain, ofInsert, note := ratio(median.perSecond, medians[plainWork].perSecond), ratio(median.perSecond, medians[insertWork].perSecond), ""
		switch done.name {
		case mappedWork, mixWork, stormWork, notifiedWork, reservingWork, settlingWork, expiredHotWork:
			note = ratio(median.perSecond, medians[hotWork].perSecond) + " the hot account's speed"
		case expiredReservingWork:
			note = ratio(median.perSecond, medians[reservingWork].perSecond) + " the speed with none"
		case aloneWork:
			ofPlain, ofInsert, note = "", "", ratio(median.p50.Seconds(), medians[alonePlainWork].p50.Seconds())+" the median of (a)"
		case alonePlainWork, floodWork:
			ofPlain, ofInsert = "", ""
		}
		cpu := fmt.Sprintf("%d + %d", median.inServer.Microseconds(), median.inDatabase.Microseconds())
		if done.name == floodWork {
			// The flood's own time is in it.
			cpu = ""
		}
		fmt.Fprintf(table, "%s\t%.0f\t%s\t%s\t%s\t%s\t%s\t%s\n",
			done.name, median.perSecond, milliseconds(median.p50), milliseconds(median.p99), cpu, ofPlain, ofInsert, note)
	}
	_ = table.Flush()
	fmt.Println()
}

func printStoredBytes(ctx context.Context, loaded *server) error {
	events := loaded.sent.Load()
	if events == 0 {
		return nil
	}
	all, err := loaded.count(ctx, `SELECT sum(pg_total_relation_size(name))::bigint
		FROM unnest('{requests, delivery_rows, events, messages, threads, entries}'::regclass[]) name`)
	if err != nil {
		return err
	}
	raw, err := loaded.count(ctx, `SELECT pg_total_relation_size('requests')`)
	fmt.Printf("Stored per event, with indexes: %d bytes, of which %d are the raw request.\n", all/events, raw/events)
	return err
}
