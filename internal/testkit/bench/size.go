package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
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
	{"threads", func(probe) string { return "/threads" }},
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
	for _, page := range pages {
		var took [2][]time.Duration
		for n := range min(len(small.probes), len(large.probes)) {
			for size, at := range []*desk{small, large} {
				started := time.Now()
				if err := at.call(ctx, http.MethodGet, page.path(at.probes[n]), "", io.Discard); err != nil {
					return err
				}
				took[size] = append(took[size], time.Since(started))
			}
		}
		few, many := slices.Sorted(slices.Values(took[0]))[len(took[0])/2], slices.Sorted(slices.Values(took[1]))[len(took[1])/2]
		fmt.Fprintf(table, "%s\t%s\t%s\t%.2f×\n", page.name, milliseconds(few), milliseconds(many), many.Seconds()/few.Seconds())
	}
	// The first write to each page after a checkpoint logs the whole page, and a large index has many more of them.
	if err := compareIntake(ctx, table, "intake just after a checkpoint", chosen, small, large); err != nil {
		return err
	}
	_ = table.Flush()
	fmt.Println()
	if err := printStoredBytes(ctx, large.server); err != nil {
		return err
	}
	return large.measureChores(ctx)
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
	speed, err := loaded.drive(ctx, connections, loaded.newEvents(spreadOut), func() bool { return loaded.sent.Load() < int64(events) })
	if err != nil {
		return nil, err
	}
	fmt.Printf("%.0f/s\n", speed.perSecond)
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
