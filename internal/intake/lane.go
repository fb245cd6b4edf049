package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// errLocked means that a group gave up waiting for a lock, and wrote nothing.
var errLocked = errors.New("another transaction has locked what it needs")

// lane commits one group at a time, each in a transaction of its own.
type lane struct {
	db       *sqlx.DB
	prepared *postgres.Prepared
	log      *slog.Logger
	metrics  *metrics
	last     journal.Mark
}

func newLane(db *sqlx.DB, prepared *postgres.Prepared, log *slog.Logger, metrics *metrics) *lane {
	return &lane{db: db, prepared: prepared, log: log, metrics: metrics, last: journal.Mark{Committer: ident.New[journal.CommitterID]()}}
}

// wait names an account that is known to be locked. A group waits for it before it locks any other.
type wait struct {
	account ident.Account
	maxWait time.Duration
	// timedOut is set by the lane.
	timedOut bool
}

// answer commits a group and answers its members, but for those that a lock stopped.
func (l *lane) answer(group []*submission, first *wait) (stopped []*submission) {
	// Never a request's context: a cancelled COMMIT can succeed without its standby.
	decisions := applyGroup(context.Background(), l.log, arrivalsOf(group), func(ctx context.Context, keys keySet) (*plan, error) {
		return l.commit(ctx, keys, first)
	})
	for _, member := range group {
		own := decisions[:len(member.arrivals)]
		decisions = decisions[len(own):]
		if !slices.ContainsFunc(own, func(one decision) bool { return !errors.Is(one.err, errLocked) }) {
			stopped = append(stopped, member)
			continue
		}
		member.results, member.err = resultsOf(own)
		close(member.done)
	}
	return stopped
}

// commit tries once more on a fresh connection.
func (l *lane) commit(ctx context.Context, keys keySet, first *wait) (decided *plan, err error) {
	keys.maxWait = ledger.BriefWait
	for range 2 {
		l.last.Number++
		err = l.prepared.InTx(ctx, func(tx *postgres.Tx) (err error) {
			if first != nil {
				_, err = ledger.LockWithin(ctx, tx, first.maxWait, first.account)
				first.timedOut = postgres.GaveUpLock(err)
			}
			if err == nil {
				decided, err = apply(ctx, tx, keys, l.last)
			}
			return err
		})
		if postgres.GaveUpLock(err) && !errors.Is(err, postgres.ErrUnclearCommit) {
			return nil, fmt.Errorf("%w: %w", errLocked, err)
		}
		if postgres.Unavailable(err) {
			postgres.DropIdle(l.db)
		}
		if errors.Is(err, postgres.ErrUnclearCommit) {
			landed, askErr := journal.Landed(ctx, l.db, l.last)
			if askErr != nil {
				return nil, errors.Join(err, askErr)
			}
			if landed {
				err = nil
			}
		}
		if !postgres.Unavailable(err) {
			break
		}
	}
	if err == nil {
		l.metrics.observe(decided)
	}
	return decided, err
}

// findLocks returns the group's keys that belong to an account which is locked now.
func (l *lane) findLocks(group []*submission) (found keyAccounts, err error) {
	ctx := context.Background()
	err = l.prepared.InTx(ctx, func(tx *postgres.Tx) (err error) {
		if found, err = keysOf(arrivalsOf(group)).accountsByKey(ctx, tx); err != nil {
			return err
		}
		locked, err := ledger.LockedElsewhere(ctx, tx, found.accounts())
		found.keep(setOf(locked))
		return err
	})
	return found, err
}

// findFree returns those of the accounts that are not locked now.
func (l *lane) findFree(accounts []ident.Account) (free map[ident.Account]bool, err error) {
	if free = setOf(accounts); len(free) == 0 {
		return free, nil
	}
	ctx := context.Background()
	return free, l.prepared.InTx(ctx, func(tx *postgres.Tx) error {
		locked, err := ledger.LockedElsewhere(ctx, tx, accounts)
		for _, id := range locked {
			delete(free, id)
		}
		return err
	})
}

func setOf[T comparable](values []T) map[T]bool {
	set := make(map[T]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}
