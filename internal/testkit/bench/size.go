package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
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

// desk is a loaded server, and a browser that is signed in to it.
type desk struct {
	*server
	client *http.Client
	key    string
	// probes are messages from all over its history.
	probes []probe
}

// measureSize loads two databases through the real endpoint, and then lets them take turns.
func measureSize(ctx context.Context, lab *lab, chosen options) error {
	small, err := openDesk(ctx, lab, "small", chosen.events/10)
	if err != nil {
		return err
	}
	large, err := openDesk(ctx, lab, "large", chosen.events)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nMedian\t%d events\t%d events\tRatio\n", chosen.events/10, chosen.events)
	if err := compareIntake(ctx, table, "intake", chosen, small, large); err != nil {
		return err
	}
	// What autovacuum and the checkpointer do in their own time, so that it does not fall into one side's turn.
	for _, at := range []*desk{small, large} {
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
	return errors.Join(failedPages, large.measureChores(ctx))
}

func compareIntake(ctx context.Context, table io.Writer, name string, chosen options, small, large *desk) error {
	var speeds [2][]turn
	for range chosen.rounds {
		for size, at := range []*desk{small, large} {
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

func openDesk(ctx context.Context, lab *lab, name string, events int) (*desk, error) {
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
	at := &desk{server: loaded}
	return at, at.sit(ctx)
}

// sit picks the probes, and signs in.
func (d *desk) sit(ctx context.Context) (err error) {
	d.probes, err = postgres.Select[probe](ctx, d.db, `
		WITH m AS MATERIALIZED (SELECT id, message_id, event, thread, account, own_address, outside_address, text, filed_at FROM messages ORDER BY message_id LIMIT 15)
		SELECT provider_event_id, message_id, shown_id('evt', event) AS event, shown_id('msg', m.id) AS id, shown_id('thr', thread) AS thread,
			account, own_address, outside_address, text, filed_at
		FROM m JOIN events ON events.id = m.event ORDER BY message_id`)
	if err != nil {
		return err
	}
	return d.signIn(ctx)
}

func (d *desk) signIn(ctx context.Context) error {
	const email, password = "bench@example.test", "a benchmark's password"
	if _, err := auth.CreateUser(ctx, d.db, actor, email, password, auth.Roles{auth.Admin}); err != nil {
		return err
	}
	_, key, err := auth.CreateKey(ctx, d.db, actor, auth.NewKey{Name: "bench", Roles: auth.Roles{auth.Admin}})
	if err != nil {
		return err
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return err
	}
	d.client, d.key = &http.Client{Jar: jar}, key.Reveal()
	reply, err := d.client.PostForm("http://"+d.address+"/login", url.Values{"email": {email}, "password": {password}})
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func (d *desk) call(ctx context.Context, method, path, body string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+d.address+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.key)
	reply, err := d.client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices || reply.Request.URL.Path == "/login" {
		return fmt.Errorf("%s %s led to %s with status %d", method, path, reply.Request.URL.Path, reply.StatusCode)
	}
	_, err = io.Copy(into, reply.Body)
	return err
}
