package outage

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const beatEvery = 2 * time.Second

// Pool is the heartbeat's own connection, so that a busy console is not taken for an outage.
var Pool = postgres.Pool{Name: "heartbeat", Connections: 1, Patience: 10 * time.Second, Settings: map[string]string{"lock_timeout": "2s"}}

// Why a server is not ready. These are shown without signing in.
var (
	errFull       = errors.New("the database's disk is full")
	errReadOnly   = errors.New("the database is read-only")
	errUnwritable = errors.New("the database is not taking writes")
)

// Watcher knows whether this server can store webhooks. Every server has one, so only the silence of all of them is an outage.
type Watcher struct {
	db  *sqlx.DB
	log *slog.Logger
	// clockStepped is used only by Run, so it needs no lock.
	clockStepped bool

	mutex   sync.Mutex
	trouble error
	// refused is the span of refused webhooks that is not yet recorded as a gap.
	refused span
	// fullAt is the last time that a webhook found the disk full, until there is room again.
	fullAt time.Time
}

// NewWatcher takes a pool opened from Pool.
func NewWatcher(db *sqlx.DB, log *slog.Logger) *Watcher { return &Watcher{db: db, log: log} }

// Ready returns why nothing can be stored, if that is so.
func (w *Watcher) Ready() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.fullAt.IsZero() {
		return errFull
	}
	return w.trouble
}

// Refused notes a webhook that could not be stored. Not every provider sends it again, so even one makes a gap.
func (w *Watcher) Refused(cause error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.refused.last = time.Now(); w.refused.first.IsZero() {
		w.refused.first = w.refused.last
	}
	switch {
	case postgres.OutOfSpace(cause):
		w.fullAt = time.Now()
	case postgres.ReadOnly(cause):
		w.trouble = errReadOnly
	}
}

// Run beats until ctx ends, and once more if that would leave a refusal unrecorded.
func (w *Watcher) Run(ctx context.Context) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for {
		w.tick(ctx)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			if refused, _ := w.pending(); refused != (span{}) {
				w.tick(context.WithoutCancel(ctx))
			}
			return
		}
	}
}

func (w *Watcher) pending() (refused span, fullAt time.Time) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.refused, w.fullAt
}

func (w *Watcher) tick(ctx context.Context) {
	refused, fullAt := w.pending()
	// The heartbeat's row needs no new space. It stays silent on a full disk all the same, so that the gap is recorded even if this process dies.
	if !fullAt.IsZero() && (time.Since(fullAt) < beatEvery || probeDiskSpace(ctx, w.db) != nil) {
		return
	}
	gap := refused
	if !fullAt.IsZero() {
		// A load balancer has kept webhooks away until now.
		gap.last = time.Now()
	}
	now, err := beat(ctx, w.db, gap)
	if ctx.Err() != nil || postgres.GaveUpLock(err) {
		// Another server's stalled beat says nothing of this one.
		return
	}
	if err == nil {
		w.warnOfClockStep(now.Off)
	}
	w.noteBeat(refused, fullAt, err)
}

func (w *Watcher) warnOfClockStep(off time.Duration) {
	if off != 0 && !w.clockStepped {
		w.log.Warn("the database's clock has stepped; entries keep the earlier time until the step has lasted", "by", off.Round(time.Second).String())
	}
	w.clockStepped = off != 0
}

func (w *Watcher) noteBeat(recorded span, fullAt time.Time, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err != nil && w.trouble == nil {
		w.log.Warn("the heartbeat cannot be written", "error", err)
	}
	if w.fullAt.Equal(fullAt) {
		w.fullAt = time.Time{}
	}
	switch {
	case postgres.ReadOnly(err):
		w.trouble = errReadOnly
	case postgres.OutOfSpace(err):
		w.trouble = errFull
	case err != nil:
		w.trouble = errUnwritable
	case w.refused == recorded:
		w.trouble, w.refused = nil, span{}
	default:
		w.trouble = nil
	}
}

// probeDiskSpace writes about a megabyte of new pages, and gives them back.
func probeDiskSpace(ctx context.Context, db *sqlx.DB) error {
	return postgres.InTx(ctx, db, "probing for disk space", func(tx *postgres.Tx) error {
		_, err := tx.ExecContext(ctx, `CREATE TEMPORARY TABLE room ON COMMIT DROP AS SELECT repeat('x', 1000) FROM generate_series(1, 1000)`)
		return err
	})
}
