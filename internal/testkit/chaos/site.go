package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const actor audit.Actor = "chaos"

// site is an installation on loopback: two servers, each with its own network to a primary that has a synchronous standby.
// The second server is behind PgBouncer, in transaction mode. With a cluster, the primary is its coordinator and has no standby.
type site struct {
	primary, standby *pgtest.Server
	cluster          *pgtest.Cluster
	relays           []*pgtest.Relay
	pooler           *pgtest.Pooler
	servers          []*process
	// db reaches the primary through a relay of its own, the last, which only follows it.
	db          *sqlx.DB
	destination *listener
	sender      sender.Sender
	senderKey   secret.Text
}

// With synchronous_commit off by default, a crash loses every recent commit that did not ask to be durable.
var databaseSettings = []string{"max_wal_size=256MB", "synchronous_commit=off"}

func (s *site) startPrimary(ctx context.Context) (err error) {
	if s.primary, err = pgtest.StartFragileServer(ctx, databaseSettings...); err == nil {
		s.standby, err = s.primary.Standby(ctx)
	}
	return err
}

// open needs a close even if it fails.
func (s *site) open(ctx context.Context, program string, citus bool) (err error) {
	start := s.startPrimary
	if citus {
		start = s.startCluster
	}
	if err := start(ctx); err != nil {
		return err
	}
	for range 3 {
		relay, err := pgtest.NewRelay(s.primary.URL())
		if err != nil {
			return err
		}
		s.relays = append(s.relays, relay)
	}
	if s.db, err = postgres.General.Open(s.relays[2].URL()); err != nil {
		return err
	}
	s.destination = listen()
	key := secret.Random()
	if err := s.seed(ctx, key); err != nil {
		return err
	}
	// By default it would sit out the 15 seconds after each crash, and so most of the run.
	if s.pooler, err = pgtest.StartPooler(ctx, s.relays[1].URL(), pgtest.TransactionMode, "server_login_retry = 0.01"); err != nil {
		return err
	}
	for i, url := range []string{s.relays[0].URL(), s.pooler.URL()} {
		s.servers = append(s.servers, &process{program: program, env: []string{
			"DATABASE_URL=" + url, "HOOKLEDGER_SECRET_KEY=" + key.Reveal(), "HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS=true",
		}})
		if err := s.servers[i].start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) seed(ctx context.Context, key secret.Text) error {
	box, err := secret.NewBox(key)
	if err != nil {
		return err
	}
	for _, id := range accounts {
		if err := s.openAccount(ctx, id, segments(1e9)); err != nil {
			return err
		}
	}
	if _, err := rates.Set(ctx, s.db, actor, rates.Form{Direction: "outbound", Channel: "sms", Price: segments(1).String(), Currency: "USD"}); err != nil {
		return err
	}
	if _, s.senderKey, err = auth.CreateKey(ctx, s.db, actor, auth.NewKey{Name: "platform", Roles: auth.Roles{auth.Sender}}); err != nil {
		return err
	}
	signing := standard.Provider{}.NewKey()
	created, err := source.Create(ctx, s.db, box, actor, source.Draft{Name: "relay", Provider: string(standard.Name), Secret: signing.Verifying})
	if err != nil {
		return err
	}
	s.sender = sender.Sender{Source: created.Source, Key: signing.Signing}
	_, _, err = destination.Create(ctx, s.db, box, actor, destination.Draft{
		URL: s.destination.URL, AllowPrivate: true,
		Types: []string{string(outbox.MessageReceived), string(outbox.MessageStatus), string(outbox.LedgerPosted)},
	})
	return err
}

// openAccount tries until the database is there to take it.
func (s *site) openAccount(ctx context.Context, id ident.Account, credit money.Amount) error {
	for {
		_, err := account.Create(ctx, s.db, actor, account.Draft{ID: id.String(), Currency: "USD", CreditLimit: credit.String()})
		if err == nil || fault.Is(err, fault.KindConflict) {
			return nil
		}
		if !postgres.Unavailable(err) || pause(ctx, maxBackOff) != nil {
			return err
		}
	}
}

func (s *site) redirectTo(database *pgtest.Server) error {
	for _, relay := range s.relays {
		if err := relay.Redirect(database.URL()); err != nil {
			return err
		}
	}
	return nil
}

// checkServersRunning reports a server that ended by itself.
func (s *site) checkServersRunning() error {
	for i, server := range s.servers {
		if !server.running() {
			return fmt.Errorf("server %d exited by itself", i+1)
		}
	}
	return nil
}

func (s *site) outputTail() string {
	var words strings.Builder
	for i, server := range s.servers {
		fmt.Fprintf(&words, "The end of server %d's output:\n%s", i+1, server.outputTail())
	}
	return words.String()
}

func (s *site) close() (err error) {
	for _, server := range s.servers {
		server.kill()
	}
	if s.pooler != nil {
		err = s.pooler.Close()
	}
	for _, relay := range s.relays {
		relay.Close()
	}
	if s.destination != nil {
		err = errors.Join(err, s.db.Close())
		s.destination.Close()
	}
	if s.cluster != nil {
		return errors.Join(err, s.cluster.Close())
	}
	for _, database := range []*pgtest.Server{s.primary, s.standby} {
		if database != nil {
			err = errors.Join(err, database.Close())
		}
	}
	return err
}

// awaitReady waits until the last fault's effects have passed.
func (s *site) awaitReady(ctx context.Context) error {
	postgres.DropIdle(s.db)
	ctx, cancel := context.WithTimeout(ctx, stalledAfter)
	defer cancel()
	for i, server := range s.servers {
		if err := await(ctx, 50*time.Millisecond, func() bool { return isReady(ctx, server.url()) }); err != nil {
			return fmt.Errorf("server %d did not become ready: %w", i+1, err)
		}
	}
	return nil
}

func isReady(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// drain waits until a count reaches zero, or has not fallen for the given time.
func (s *site) drain(ctx context.Context, count string, patience time.Duration) error {
	least, fellAt := -1, time.Now()
	return await(ctx, 250*time.Millisecond, func() bool {
		asked := time.Now()
		left, err := postgres.Get[int](ctx, s.db, count)
		if left > 0 {
			// Counting a large backlog must not take the processor from those who work it off.
			_ = pause(ctx, 10*time.Since(asked))
		}
		if err == nil && (least < 0 || left < least) {
			least, fellAt = left, time.Now()
		}
		return least == 0 || time.Since(fellAt) > patience
	})
}
