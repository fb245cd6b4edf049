package ledger

import (
	"context"
	"strconv"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Locked is the accounts that a transaction has locked, with their current balances.
type Locked map[ident.Account]*LockedAccount

// LockedAccount is an account that entries can be posted to.
type LockedAccount struct {
	account.Account
	// LockedAt is the time of the books when the lock was taken.
	LockedAt time.Time `db:"locked_at"`
	// PostsAt is the time of its next entry: LockedAt, but after its last entry and after every closed period.
	PostsAt time.Time `db:"posts_at"`
	// LowNotified is set from a notification of its low balance until it recovers.
	LowNotified bool `db:"told_low"`
	// ExhaustedNotifiedAt is set from a notification that its funds ran out until it has some again.
	ExhaustedNotifiedAt *time.Time `db:"told_exhausted_at"`
	exhaustionChanged   bool
	// Subscribers are the destinations that subscribe to it.
	Subscribers postgres.JSON[[]outbox.Subscriber] `db:"subscribers"`
}

var lockAccounts = `
	SELECT ` + postgres.Columns[account.Account]() + `, clock_timestamp() AS locked_at,
		greatest(last_posted_at + interval '1 microsecond', (SELECT not_before FROM posting_floor WHERE only_row)) AS posts_at,
		told_low, told_exhausted_at, ` + outbox.SubscribersSQL + ` AS subscribers
	FROM (SELECT ` + postgres.Columns[account.Account]() + `, told_low, told_exhausted_at FROM accounts WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE) accounts`

// Lock locks those of the accounts that exist. Take all that a transaction needs in
// one call, whose one order rules out deadlock, and commit soon: intake waits meanwhile.
func Lock(ctx context.Context, tx *postgres.Tx, ids ...ident.Account) (Locked, error) {
	if len(ids) == 0 {
		return Locked{}, nil
	}
	return lockBy(ctx, tx, lockAccounts, postgres.Array(ids))
}

func lockBy(ctx context.Context, tx *postgres.Tx, query string, args ...any) (Locked, error) {
	locked, err := postgres.SelectBy(ctx, tx, func(row *LockedAccount) ident.Account { return row.ID }, query, args...)
	for _, row := range locked {
		if row.LockedAt = clock.ReadFrom(row.LockedAt).Time; row.LockedAt.After(row.PostsAt) {
			row.PostsAt = row.LockedAt
		}
	}
	return locked, err
}

// At is the time of the books when the last lock was taken, or zero if there is none.
func (l Locked) At() (at time.Time) {
	for _, row := range l {
		if row.LockedAt.After(at) {
			at = row.LockedAt
		}
	}
	return at
}

const (
	// BriefWait is how long work on many accounts waits for one of them. It is enough for one of intake's groups to commit.
	BriefWait = 100 * time.Millisecond
	// PostgreSQL cannot see a deadlock through brief waits, so they must end by themselves.
	longestWait = 30 * time.Second
)

// PostgreSQL runs the subquery once, before it reads a row, so the limit costs no round trip.
var lockAccountsWithin = `SELECT ` + postgres.Columns[LockedAccount]() + ` FROM (` + lockAccounts + `) locked
	WHERE (SELECT set_config('lock_timeout', $2, true)) <> ''`

// LockWithin is Lock, but gives up on a row after patience. That stays the transaction's lock_timeout.
func LockWithin(ctx context.Context, tx *postgres.Tx, patience time.Duration, ids ...ident.Account) (Locked, error) {
	if len(ids) == 0 {
		return Locked{}, nil
	}
	return lockBy(ctx, tx, lockAccountsWithin, postgres.Array(ids), strconv.FormatInt(patience.Milliseconds(), 10))
}

// LockWhenFree is Lock for background work. It lets go of the others while one account stays locked, so that their webhooks do not wait too.
func LockWhenFree(ctx context.Context, tx *postgres.Tx, ids ...ident.Account) (locked Locked, err error) {
	if len(ids) < 2 {
		return Lock(ctx, tx, ids...)
	}
	usual, err := postgres.Get[string](ctx, tx, `SELECT current_setting('lock_timeout')`)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ; time.Sleep(2 * BriefWait) {
		err = tx.Try(ctx, func() (err error) {
			if locked, err = LockWithin(ctx, tx, BriefWait, ids...); err == nil {
				_, err = tx.ExecContext(ctx, `SELECT set_config('lock_timeout', $1, true)`, usual)
			}
			return err
		})
		if !postgres.GaveUpLock(err) || time.Since(began) > longestWait {
			return locked, err
		}
	}
}

// LockedElsewhere returns those of the accounts that another transaction has locked. It waits for none.
func LockedElsewhere(ctx context.Context, tx *postgres.Tx, ids []ident.Account) ([]ident.Account, error) {
	return postgres.Select[ident.Account](ctx, tx, `
		SELECT id FROM accounts WHERE id = ANY ($1)
		EXCEPT SELECT id FROM (SELECT id FROM accounts WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED) free`, postgres.Array(ids))
}
