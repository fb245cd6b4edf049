package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// The baselines. Both use prepared statements, as intake does.
const (
	// plainBaseline makes intake's writes, as one plain transaction per event.
	plainBaseline = "plain"
	// insertBaseline checks the signature and inserts one row.
	insertBaseline = "insert"
)

type storeFunc func(context.Context, provider.Request) error

func serveBaseline(ctx context.Context, name string) error {
	// As the server sets it.
	debug.SetGCPercent(400)
	// Transactions that queue on one row gain nothing from more connections.
	pool := postgres.Pool{Name: name, Connections: map[string]int{plainBaseline: 8, insertBaseline: 64}[name], Patience: time.Minute}
	db, err := pool.Open(os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	var store storeFunc
	if name == plainBaseline {
		store = plainStore(postgres.NewPrepared(db), pool.Connections-1)
	} else {
		if _, err := db.ExecContext(ctx, `CREATE TABLE webhooks (id text COLLATE "C" PRIMARY KEY, body bytea NOT NULL)`); err != nil {
			return err
		}
		insert, err := db.PrepareContext(ctx, `INSERT INTO webhooks VALUES ($1, $2) ON CONFLICT DO NOTHING`)
		if err != nil {
			return err
		}
		defer insert.Close()
		store = func(ctx context.Context, request provider.Request) error {
			_, err := insert.ExecContext(ctx, request.Header.Get("Webhook-Id"), request.Body)
			return err
		}
	}

	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	if err := http.Serve(listener, baselineEndpoint(store)); ctx.Err() == nil {
		return err
	}
	return nil
}

func baselineEndpoint(store storeFunc) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	engine, key := gin.New(), signingSecret()
	engine.POST("/webhooks/:source", func(g *gin.Context) {
		body, err := io.ReadAll(g.Request.Body)
		request := provider.Request{Header: g.Request.Header, Body: body}
		if _, refusal := (standard.Provider{}).Verify(request, key); refusal != nil {
			err = errors.New(refusal.Detail)
		}
		if err == nil {
			err = store(context.Background(), request)
		}
		if err != nil {
			g.String(http.StatusInternalServerError, "%v", err)
			return
		}
		g.Header("Hookledger-Outcome", string(event.Accepted))
		g.JSON(http.StatusOK, gin.H{"outcome": event.Accepted})
	})
	return engine
}

// plainStore leaves one of the pool's connections free to prepare statements on.
func plainStore(prepared *postgres.Prepared, atOnce int) storeFunc {
	turns := make(chan struct{}, atOnce)
	return func(ctx context.Context, request provider.Request) error {
		item := standard.Provider{}.Parse(request, provider.Settings{})[0]
		turns <- struct{}{}
		defer func() { <-turns }()
		return prepared.InTx(ctx, func(tx *postgres.Tx) error { return writePlainly(ctx, tx, request, item) })
	}
}

// writePlainly takes the account's lock as late as it can, and checks no key but by its constraint.
func writePlainly(ctx context.Context, tx *postgres.Tx, request provider.Request, item event.Item) (err error) {
	exec := func(query string, args ...any) {
		if err == nil {
			_, err = tx.ExecContext(ctx, query, args...)
		}
	}
	facts, stated := item.Facts, item.Facts.Message
	requestID, eventID, messageID, entryID := ident.New[ident.Request](), ident.New[ident.Event](), ident.New[ident.Message](), ident.New[ident.Entry]()
	thread := inbox.ThreadOf(facts.Account, stated.From, stated.To)

	exec(`INSERT INTO requests VALUES ($1, 'bench', now(), 'http://127.0.0.1', '/webhooks/bench', $2, $3, false)`,
		requestID, postgres.JSON[http.Header]{V: request.Header}, request.Body)
	exec(`INSERT INTO events VALUES ($1, 'bench', $2, 'bench', $3, $4, $5, 'applied', '', $6, NULL, now(), $7, 0)`,
		eventID, item.ID, facts.Type(), stated.ID, postgres.JSON[*event.Facts]{V: facts}, messageID, requestID)
	exec(`INSERT INTO messages VALUES ($1, 'bench', $2, 'bench', $3, false, $4, 'outbound', 'sms', $5, $6, $7, false, NULL, 0,
		'sent', '["sent"]', '', 'debited', NULL, $8, $9, $10, NULL, '', NULL, now(), now())`,
		messageID, stated.ID, facts.Account, thread, stated.From, stated.To, stated.Text, facts.Amount, eventID, entryID)
	exec(`INSERT INTO threads VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET last_message = excluded.last_message`,
		thread, facts.Account, stated.From, stated.To, messageID)
	if err != nil {
		return err
	}
	balances, err := postgres.Select[money.Amount](ctx, tx,
		`UPDATE accounts SET balance = balance - $2, last_posted_at = clock_timestamp() WHERE id = $1 RETURNING balance`, facts.Account, facts.Amount)
	if err != nil {
		return err
	}
	exec(`INSERT INTO entries VALUES ($1, $2, 'debit', $3, 'USD', $4, clock_timestamp(), $5, $6, NULL, NULL, '', '', '', 1, false, NULL, '')`,
		entryID, facts.Account, facts.Amount.Neg(), balances[0], eventID, messageID)
	exec(`INSERT INTO counters VALUES (date_trunc('minute', now()), 'bench', 'provider', 'accepted', 1)
		ON CONFLICT (minute, source, origin, outcome) DO UPDATE SET count = counters.count + 1`)
	return err
}
