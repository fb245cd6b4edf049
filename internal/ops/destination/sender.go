package destination

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/jobs"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	queue = "destinations"
	// How soon a notification for an idle destination is noticed.
	dispatchEvery = 250 * time.Millisecond
	// How long a killed process keeps its destinations. River would take a minute to rescue their jobs.
	leaseFor   = 6 * time.Second
	renewEvery = time.Second
)

// Config is what sending needs.
type Config struct {
	Box *secret.Box
	// PublicURL starts the links in Slack messages.
	PublicURL    string
	AllowPrivate bool
	// Saturated reports whether this process's intake has more webhooks than it can take at once.
	Saturated func() bool
}

// sender runs one River job for each destination that has something due. With a
// job per notification, a dead destination's backlog would delay
// everyone else's, and intake would have to write River's wide table too.
type sender struct {
	river.WorkerDefaults[jobArgs]
	Config
	db           *sqlx.DB
	client       *http.Client
	backpressure backpressure

	mutex sync.Mutex
	// leases are those of this process's running jobs.
	leases map[leaseID]holder
}

type holder struct {
	destination outbox.DestinationID
	stop        context.CancelFunc
}

type (
	leaseID   = ident.ID[leaseKind]
	leaseKind struct{}
)

func (leaseKind) Prefix() string { return "" }

type jobArgs struct {
	Destination outbox.DestinationID `db:"id" json:"destination"`
	Lease       leaseID              `db:"lease" json:"lease"`
}

func (jobArgs) Kind() string { return "notify" }

// AddWorker lets the runner send notifications.
func AddWorker(runner *jobs.Runner, config Config) {
	s := &sender{Config: config, db: runner.DB, client: newClient(config.AllowPrivate), leases: map[leaseID]holder{}}
	s.backpressure.saturated = config.Saturated
	// A destination takes one worker at most, and a waiting worker is only a goroutine.
	runner.Config.Queues[queue] = river.QueueConfig{MaxWorkers: river.QueueNumWorkersMax}
	river.AddWorker(runner.Config.Workers, s)
	runner.Poll(dispatchEvery, "dispatching notifications", s.dispatch)
	runner.Poll(renewEvery, "renewing destinations' leases", s.renew)
	runner.Poll(renewEvery, "checking destinations' times against the clock", s.followClock)
	runner.Every(time.Minute, "removing deleted destinations' notifications", func(ctx context.Context) error { return RemoveOrphans(ctx, runner.DB) })
}

// dispatch leases each free destination that has something due to a new job.
func (s *sender) dispatch(ctx context.Context) error {
	return postgres.InTx(ctx, s.db, "dispatching notifications", func(tx *postgres.Tx) error {
		leased, err := postgres.Select[jobArgs](ctx, tx, `
			UPDATE destinations SET lease = $1 || id, free_at = now() + make_interval(secs => $2)
			WHERE id = ANY (ARRAY(
				SELECT id FROM destinations d WHERE NOT disabled AND free_at <= now() AND (next_up IS NOT NULL OR wake <> ''
					OR (paused_until > now()) IS NOT TRUE
						AND (SELECT due_at FROM notifications WHERE destination = d.id AND state = 'waiting' ORDER BY due_at LIMIT 1) <= now())
				FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING id, lease`, ident.New[leaseID](), leaseFor.Seconds())
		if err != nil {
			return err
		}
		inserts := make([]river.InsertManyParams, len(leased))
		for i, args := range leased {
			// A job that fails is not retried: its lease ends, and the next dispatch makes another.
			inserts[i] = river.InsertManyParams{Args: args, InsertOpts: &river.InsertOpts{Queue: queue, MaxAttempts: 1}}
		}
		return jobs.Insert(ctx, tx, inserts...)
	})
}

// renew extends all of this process's leases in one statement, and stops each job that has lost its own.
func (s *sender) renew(ctx context.Context) error {
	s.mutex.Lock()
	held := maps.Clone(s.leases)
	s.mutex.Unlock()
	if len(held) == 0 {
		return nil
	}
	var destinations []outbox.DestinationID
	for _, each := range held {
		destinations = append(destinations, each.destination)
	}
	renewed, err := postgres.Select[leaseID](ctx, s.db, `
		UPDATE destinations SET free_at = now() + make_interval(secs => $3) WHERE id = ANY ($1) AND lease = ANY ($2) RETURNING lease`,
		postgres.Array(destinations), postgres.Array(slices.Collect(maps.Keys(held))), leaseFor.Seconds())
	if err != nil {
		return err
	}
	for _, lease := range renewed {
		delete(held, lease)
	}
	for _, lost := range held {
		lost.stop()
	}
	return nil
}

func (*sender) Timeout(*river.Job[jobArgs]) time.Duration { return turn + 4*requestTimeout }

func (s *sender) Work(ctx context.Context, job *river.Job[jobArgs]) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.mutex.Lock()
	s.leases[job.Args.Lease] = holder{job.Args.Destination, stop}
	s.mutex.Unlock()
	defer func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.leases, job.Args.Lease)
	}()
	return (&lane{sender: s, jobArgs: job.Args}).run(ctx)
}
