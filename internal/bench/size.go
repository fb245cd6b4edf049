package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/hookledger/hookledger/internal/auth"
	"github.com/hookledger/hookledger/internal/postgres"
)

// Enough accounts for each to fill its pages at the smaller size.
var spreadOut = shape{accounts: 20}

// desk is a loaded server, and a browser that is signed in to it.
type desk struct {
	*server
	client *http.Client
	key    string
	// probes are messages from all over its history.
	probes []probe
	speeds []turn
}

type probe struct {
	ProviderEventID string    `db:"provider_event_id"`
	MessageID       string    `db:"message_id"`
	Event           string    `db:"event"`
	Message         string    `db:"id"`
	Thread          string    `db:"thread"`
	Account         string    `db:"account"`
	Number          string    `db:"outside_address"`
	FiledAt         time.Time `db:"filed_at"`
}

func (p probe) before() string { return p.FiledAt.UTC().Format(time.RFC3339Nano) }

var pages = []struct {
	name string
	path func(probe) string
}{
	{"search by event ID", func(p probe) string { return "/search?q=" + p.ProviderEventID }},
	{"search by message ID", func(p probe) string { return "/search?q=" + p.MessageID }},
	{"search by number", func(p probe) string { return "/search?q=" + url.QueryEscape(p.Number) }},
	{"event page", func(p probe) string { return "/events/" + p.Event }},
	{"message page", func(p probe) string { return "/messages/" + p.Message }},
	{"overview", func(probe) string { return "/" }},
	{"ledger", func(probe) string { return "/ledger" }},
	{"ledger of an account, far back", func(p probe) string { return "/ledger?account=" + p.Account + "&to=" + p.before() }},
	{"ledger by event", func(p probe) string { return "/ledger?event=" + p.Event }},
	{"ledger by a rare kind", func(probe) string { return "/ledger?kind=refund" }},
	{"ledger by a rare status", func(probe) string { return "/ledger?status=undelivered" }},
	{"ledger, debited but failed", func(probe) string { return "/ledger?view=debited_but_failed" }},
	{"inbox", func(probe) string { return "/inbox" }},
	{"inbox of an account, far back", func(p probe) string { return "/inbox?account=" + p.Account + "&to=" + p.before() }},
	{"thread", func(p probe) string { return "/threads/" + p.Thread }},
	{"account", func(p probe) string { return "/accounts/" + p.Account }},
	{"deliveries", func(probe) string { return "/deliveries" }},
	{"deliveries by a rare outcome", func(probe) string { return "/deliveries?outcome=conflict" }},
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
	for _, page := range pages {
		var took [2][]time.Duration
		for n := range min(len(small.probes), len(large.probes)) {
			for size, at := range []*desk{small, large} {
				started := time.Now()
				if err := at.get(ctx, page.path(at.probes[n]), io.Discard); err != nil {
					return err
				}
				took[size] = append(took[size], time.Since(started))
			}
		}
		few, many := slices.Sorted(slices.Values(took[0]))[len(took[0])/2], slices.Sorted(slices.Values(took[1]))[len(took[1])/2]
		fmt.Fprintf(table, "%s\t%s\t%s\t%.2f×\n", page.name, milliseconds(few), milliseconds(many), many.Seconds()/few.Seconds())
	}
	for range chosen.rounds {
		for _, at := range []*desk{small, large} {
			speed, err := at.drive(ctx, connections, at.newEvents(spreadOut), lasting(chosen.duration))
			if err != nil {
				return err
			}
			at.speeds = append(at.speeds, speed)
		}
	}
	few, many := medianTurn(small.speeds).perSecond, medianTurn(large.speeds).perSecond
	fmt.Fprintf(table, "intake\t%.0f/s\t%.0f/s\t%.2f×\n\n", few, many, many/few)
	_ = table.Flush()
	if err := printStoredBytes(ctx, large.server); err != nil {
		return err
	}
	return large.measureExports(ctx)
}

func openDesk(ctx context.Context, lab *lab, name string, events int) (*desk, error) {
	loaded, err := lab.start(ctx, name, "")
	if err != nil {
		return nil, err
	}
	fmt.Printf("Loading %d events… ", events)
	speed, err := loaded.drive(ctx, connections, loaded.newEvents(spreadOut), func() bool { return loaded.sent.Load() < int64(events) })
	if err != nil {
		return nil, err
	}
	fmt.Printf("%.0f/s\n", speed.perSecond)
	// What autovacuum and the checkpointer do in their own time, so that it does not fall into one side's turn.
	for _, upkeep := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := loaded.db.ExecContext(ctx, upkeep); err != nil {
			return nil, err
		}
	}
	at := &desk{server: loaded}
	at.probes, err = postgres.Select[probe](ctx, loaded.db, `
		SELECT provider_event_id, message_id, event, m.id, thread, account, outside_address, filed_at
		FROM (SELECT * FROM messages ORDER BY message_id LIMIT 31) m JOIN events ON events.id = m.event`)
	if err != nil {
		return nil, err
	}
	return at, at.signIn(ctx)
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

func (d *desk) get(ctx context.Context, path string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.address+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.key)
	reply, err := d.client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || reply.Request.URL.Path == "/login" {
		return fmt.Errorf("GET %s led to %s with status %d", path, reply.Request.URL.Path, reply.StatusCode)
	}
	_, err = io.Copy(into, reply.Body)
	return err
}

type lineCounter struct{ lines, bytes int }

func (c *lineCounter) Write(chunk []byte) (int, error) {
	c.lines, c.bytes = c.lines+bytes.Count(chunk, []byte("\n")), c.bytes+len(chunk)
	return len(chunk), nil
}

// measureExports downloads the whole ledger while new events arrive.
func (d *desk) measureExports(ctx context.Context) error {
	for _, path := range []string{"/api/v1/ledger.csv", "/api/v1/ledger.xlsx"} {
		var file lineCounter
		ledgerRows, started := d.sent.Load(), time.Now()
		downloaded := make(chan error, 1)
		go func() { downloaded <- d.get(ctx, path, &file) }()
		beside, err := d.drive(ctx, connections, d.newEvents(spreadOut), func() bool { return len(downloaded) == 0 })
		if err != nil {
			return err
		}
		if err := <-downloaded; err != nil {
			return err
		}
		if path == "/api/v1/ledger.csv" && int64(file.lines) <= ledgerRows {
			return fmt.Errorf("the export has %d lines for a ledger of %d rows", file.lines, ledgerRows)
		}
		fmt.Printf("%s: %d rows, %d MB in %.0f s; intake beside it %.0f/s, p99 %s.\n",
			path, ledgerRows, file.bytes/1e6, time.Since(started).Seconds(), beside.perSecond, milliseconds(beside.p99))
	}
	fmt.Printf("Peak server memory, exports included: %s.\n", d.peakMemory())
	return d.checkBooks(ctx)
}
