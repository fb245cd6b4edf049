package main

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/desk/bulkreplay"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/value/event"
)

// backlog is background work on the first account. build creates it, and clear processes it.
type backlog struct {
	name, database string
	build, clear   func(context.Context, *lab, *server) error
}

var backlogs = []backlog{
	{"replaying 50 refused requests of 1,000 events", "replaying", refuseBatches, replayRefused},
	{"releasing 20,000 held events", "releasing", holdEvents, releaseHeld},
}

const (
	refusedRequests, eventsInEach = 50, 1000
	heldEvents                    = 20_000
	businessNumber                = "13035550100"
	// Far longer than either takes, so that a run which is stuck ends by itself.
	clearWithin = 10 * time.Minute
)

// measureBacklogs gives each a server of its own, so that the peak memory is that work's.
func measureBacklogs(ctx context.Context, lab *lab, only *regexp.Regexp) error {
	var rows []string
	for _, next := range backlogs {
		if !only.MatchString(next.name) {
			continue
		}
		row, err := next.measure(ctx, lab)
		if err != nil {
			return fmt.Errorf("%s: %w", next.name, err)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nBeside live webhooks\tSeconds\tPeak memory\tSame account: p99\tslowest\tAnother: p99\tslowest\tLive events/s\t")
	fmt.Fprintln(table, strings.Join(rows, "\n"))
	return table.Flush()
}

func (b backlog) measure(ctx context.Context, lab *lab) (row string, err error) {
	target, err := lab.start(ctx, b.database, "")
	if err != nil {
		return "", err
	}
	if err := b.build(ctx, lab, target); err != nil {
		return "", err
	}
	var cleared atomic.Bool
	var live [2]turn
	all, running := errgroup.WithContext(ctx)
	for n := range live {
		all.Go(func() (err error) {
			live[n], err = target.drive(running, connections/2, target.newEvents(shape{first: n, accounts: 1}), func() bool { return !cleared.Load() })
			return err
		})
	}
	started := time.Now()
	all.Go(func() error {
		defer cleared.Store(true)
		clearing, cancel := context.WithTimeout(running, clearWithin)
		defer cancel()
		return b.clear(clearing, lab, target)
	})
	if err := all.Wait(); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s\t%.0f\t%s\t%s\t%s\t%s\t%s\t%.0f\t", b.name, time.Since(started).Seconds(), target.peakMemory(),
		milliseconds(live[0].p99), milliseconds(live[0].slowest), milliseconds(live[1].p99), milliseconds(live[1].slowest),
		live[0].perSecond+live[1].perSecond), target.checkBooks(ctx)
}

// send sends exactly so many requests.
func (s *server) send(ctx context.Context, senders, requests int, load traffic) error {
	var left atomic.Int64
	left.Store(int64(requests - senders))
	_, err := s.drive(ctx, senders, load, func() bool { return left.Add(-1) >= 0 })
	return err
}

func refuseBatches(ctx context.Context, l *lab, target *server) error {
	_, sourceErr := source.Create(ctx, target.db, l.box, actor, source.Draft{Name: "meta", Provider: "whatsapp", Secret: "a-mistyped-secret-of-the-app"})
	_, numberErr := account.AddNumber(ctx, target.db, actor, "+"+businessNumber, accountID(0), time.Time{})
	_, rateErr := rates.Set(ctx, target.db, actor, rates.Form{Direction: "outbound", Channel: "whatsapp", Prefix: "1", Price: "0.0075", Currency: "USD"})
	if err := errors.Join(sourceErr, numberErr, rateErr); err != nil {
		return err
	}
	return target.send(ctx, 1, refusedRequests, traffic{target.whatsAppBatch, "rejected_signature"})
}

// whatsAppBatch is as large as Meta sends. Each status is billable, and of a new message.
func (s *server) whatsAppBatch() []byte {
	statuses := make([]string, eventsInEach)
	for i := range statuses {
		n := s.sent.Add(1)
		statuses[i] = fmt.Sprintf(`{"id":"wamid.%s","status":"delivered","timestamp":"%d","recipient_id":%q,`+
			`"pricing":{"billable":true,"pricing_model":"PMP","type":"regular","category":"utility"}}`, messageID(n), time.Now().Unix(), recipient(n)[1:])
	}
	body := fmt.Appendf(nil, `{"object":"whatsapp_business_account","entry":[{"changes":[{"field":"messages","value":`+
		`{"metadata":{"display_phone_number":%q},"statuses":[%s]}}]}]}`, businessNumber, strings.Join(statuses, ","))
	return fmt.Appendf(nil, "POST /webhooks/meta HTTP/1.1\r\nHost: bench\r\nContent-Type: application/json\r\nContent-Length: %d\r\nX-Hub-Signature-256: sha256=%s\r\n\r\n%s",
		len(body), hex.EncodeToString(provider.MAC([]byte(token.Reveal()), "", body)), body)
}

// replayRefused asks for the preview and the run, which the server's jobs carry out.
func replayRefused(ctx context.Context, l *lab, target *server) error {
	if _, err := source.AddSecret(ctx, target.db, l.box, actor, "meta", source.Rotation{Secret: token}); err != nil {
		return err
	}
	const working = `SELECT count(*) FROM bulk_actions WHERE state IN ('previewing', 'running')`
	replay, err := bulkreplay.Preview(ctx, target.db, actor, journal.DeliveryFilter{Source: "meta", Outcome: event.RejectedSignature})
	if err == nil {
		err = target.awaitNone(ctx, working)
	}
	if err == nil {
		_, err = bulkreplay.Start(ctx, target.db, actor, replay.ID, "the secret was mistyped")
	}
	if err != nil {
		return err
	}
	return target.awaitNone(ctx, working)
}

func holdEvents(ctx context.Context, _ *lab, target *server) error {
	if _, err := target.db.ExecContext(ctx, `DELETE FROM rates`); err != nil {
		return err
	}
	unpriced := target.newEvents(shape{accounts: 1, rated: true})
	unpriced.outcome = "held"
	return target.send(ctx, connections, heldEvents, unpriced)
}

func releaseHeld(ctx context.Context, _ *lab, target *server) error {
	if _, err := rates.Set(ctx, target.db, actor, smsRate); err != nil {
		return err
	}
	return target.awaitNone(ctx, `SELECT count(*) FROM (SELECT FROM holds LIMIT 1) any_hold`)
}

func (s *server) awaitNone(ctx context.Context, counting string) error {
	for ; ; time.Sleep(200 * time.Millisecond) {
		if left, err := s.count(ctx, counting); err != nil || left == 0 {
			return err
		}
	}
}
