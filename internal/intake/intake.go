// Package intake receives webhooks, and gives each message one debit and one inbox row.
//
// A webhook goes through these steps:
//
//  1. Receive (intake.go) passes the request to the gate (gate.go), which checks its
//     signature and age and parses it into arrivals, one for each event.
//  2. The committer (committer.go) takes all waiting arrivals as one group.
//  3. One transaction (apply.go) locks the group's accounts, loads the rows for its keys
//     (load.go), asks package rules for each outcome (decide.go) and writes the result (plan.go).
//
// Arrivals whose account another transaction has locked wait in a queue (lock_queue.go).
// Reservations (reserve.go) and retries of held events (worker.go) join the same groups.
// Replays (replay.go) and lost messages (reconcile.go) run step 3 in their own transactions.
package intake

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/singleflight"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// MaxBodyBytes is the limit on a webhook's body.
const MaxBodyBytes = 4 << 20

// SmokeHeader carries a smoke run's token, which is its sandbox's ID, so that
// the run's refused requests are counted apart from the provider's.
const SmokeHeader = "Hookledger-Smoke"

// SendAgent is the User-Agent of a test event that we signed ourselves.
// Such a request passes under a mistyped secret too, so it does not prove that the secret is the provider's.
const SendAgent = "hookledger-send"

// ErrUnavailable means that nothing was confirmed, and the sender should try again.
var ErrUnavailable = errors.New("intake is unavailable")

// ErrChallenge means that the request is to be sent again with its Basic credentials. Nothing was stored or counted.
var ErrChallenge = errors.New("this source takes HTTP Basic credentials; send the request again with them")

// Shorter than the pool's network time-out, so that a long wait for a lock does not cost the connection.
const lockTimeout = "6s"

// Pool is intake's own connections: one each to commit, wait for locked accounts,
// prepare statements, read sources, find due holds and answer health checks.
var Pool = postgres.Pool{
	Name: "intake", Connections: 6, Patience: 10 * time.Second,
	Settings: map[string]string{
		"lock_timeout": lockTimeout,
		// Every statement here reads by key. A plan made while the tables were
		// empty would otherwise scan them, and be kept as they grow.
		"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off",
		"enable_hashjoin": "off", "enable_mergejoin": "off", "enable_bitmapscan": "off",
	},
}

// Config is what intake needs.
type Config struct {
	// DB is opened from Pool. General serves replays, which are the console's work.
	DB, General *sqlx.DB
	Box         *secret.Box
	PublicURL   string
	Log         *slog.Logger
}

// Intake is safe for concurrent use. It holds no state that matters, so any number can share a database.
type Intake struct {
	config    Config
	sources   *sourceCache
	committer *committer
	metrics   *metrics
	pings     singleflight.Group
}

// New makes an intake. Nothing commits until Run.
func New(config Config) *Intake {
	metrics := newMetrics()
	return &Intake{
		config:    config,
		sources:   newSourceCache(config.DB, config.Box),
		committer: newCommitter(config.DB, config.Log, metrics),
		metrics:   metrics,
	}
}

// Run commits groups and retries held events until ctx ends. End it after the last request has been answered.
func (in *Intake) Run(ctx context.Context) {
	go in.releaseHolds(ctx)
	in.committer.run(ctx)
}

// Inbound is a webhook as it reached us.
type Inbound struct {
	Source ident.Source
	// Target is the path and query, as sent.
	Target string
	Header http.Header
	Body   []byte
}

// Receipt is the answer to a request: a result for each event in it.
type Receipt struct {
	Results []rules.Result
	format  provider.Provider
}

// Status is the HTTP status that the provider needs to hear. A request with many
// events succeeds whatever their outcomes, as sending it again would change none.
func (r Receipt) Status() int {
	if len(r.Results) > 1 {
		return r.format.Status(event.Accepted, "")
	}
	return r.format.Status(r.Results[0].Outcome, r.Results[0].Reason)
}

// Body is what the provider must hear in place of our own reply, or nil.
func (r Receipt) Body() *string {
	if r.Status() >= http.StatusMultipleChoices {
		return nil
	}
	return r.format.Traits().Reply
}

// Receive answers a live request, once its outcome is durable. The error is a
// fault.NotFound for an unknown source, or ErrChallenge; any other means "try again".
func (in *Intake) Receive(inbound Inbound) (Receipt, error) {
	began, receivedAt := time.Now(), now()
	defer func() { in.metrics.latency.Observe(time.Since(began).Seconds()) }()
	// Not the request's context: some providers hang up early and never retry.
	ctx, cancel := context.WithTimeout(context.Background(), answerWithin)
	defer cancel()
	for {
		keyed, err := in.sources.get(ctx, inbound.Source)
		if err != nil {
			return Receipt{}, err
		}
		results, err := in.receiveAs(ctx, keyed, inbound, receivedAt)
		if !errors.Is(err, errStaleSource) {
			return Receipt{Results: results, format: keyed.format}, err
		}
		in.sources.forget(keyed)
	}
}

func (in *Intake) receiveAs(ctx context.Context, keyed *keyedSource, inbound Inbound, receivedAt time.Time) ([]rules.Result, error) {
	if asker, asks := keyed.format.(provider.Concealer); asks && asker.Challenges(inbound.Header) {
		return nil, cmp.Or(in.sources.confirm(ctx, keyed), ErrChallenge)
	}
	kept := keyed.storedForm(inbound, in.config)
	request := &journal.Request{
		ID: ident.At[ident.Request](receivedAt), Source: keyed.Name, ReceivedAt: receivedAt,
		PublicURL: in.config.PublicURL, Target: text.Text(kept.URL), Body: kept.Body, WindowSeconds: keyed.WindowSeconds,
	}
	request.Headers.V = journal.Headers(kept.Header)
	arrivals := keyed.admit(request, in.config.PublicURL, event.OriginProvider, receivedAt)
	request.Refused = true
	mentions := mentionsOf(request, arrivals)
	for _, arrival := range arrivals {
		arrival.request, arrival.cachedSource, arrival.mentions = request, keyed, mentions
		request.Refused = request.Refused && arrival.Delivery.Outcome.Refused()
	}
	results, err := in.committer.submit(ctx, arrivals)
	if err == nil && !request.Refused && arrivals[0].proves != nil {
		in.prove(ctx, arrivals[0].proves)
	}
	return results, err
}

// TakesGET reports whether a GET to the source is an event, and not a handshake. That never changes for a source.
func (in *Intake) TakesGET(ctx context.Context, name ident.Source) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	keyed, err := in.sources.get(ctx, name)
	return err == nil && keyed.format.Traits().TakesGET, err
}

// Handshake answers the GET with which some providers prove an endpoint.
func (in *Intake) Handshake(ctx context.Context, name ident.Source, query url.Values) (string, error) {
	keyed, err := loadKeyed(ctx, in.config.General, in.config.Box, name, 0)
	if err != nil {
		return "", err
	}
	handshaker, ok := keyed.format.(provider.Handshaker)
	if !ok {
		return "", fault.Invalid("", "the source %s takes POST requests only", name)
	}
	for _, key := range keyed.keys {
		if key.Purpose != source.Handshake {
			continue
		}
		if answer, ok := handshaker.Handshake(query, key.Text); ok {
			return answer, nil
		}
	}
	return "", fault.Forbidden("the verify token is not this source's")
}

// now is to the microsecond, as PostgreSQL keeps it.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
