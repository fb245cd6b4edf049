package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Locked is the accounts whose locks a transaction holds, as they now stand.
type Locked map[ident.Account]*LockedAccount

// LockedAccount is an account that entries can be posted to.
type LockedAccount struct {
	account.Account
	// LockedAt is the time of the books when the lock was taken.
	LockedAt time.Time `db:"locked_at"`
	// PostsAt is the time of its next entry: LockedAt, but after its last entry and after every closed period.
	PostsAt time.Time `db:"posts_at"`
	// ToldLow is set from a notification of its low balance until it recovers.
	ToldLow bool `db:"told_low"`
	// ToldExhaustedAt is set from a notification that its funds ran out until it has some again.
	ToldExhaustedAt   *time.Time `db:"told_exhausted_at"`
	exhaustionChanged bool
	// Subscribers are the destinations that hear of it.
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
		if row.LockedAt = clock.Judge(row.LockedAt).Time; row.LockedAt.After(row.PostsAt) {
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

// Post appends entries in order, completing each, moves the balances and queues the notifications.
// An empty balance refuses nothing: the message has already gone out.
func Post(ctx context.Context, tx *postgres.Tx, locked Locked, entries ...*Entry) error {
	posting, err := Prepare(locked, entries...)
	if err != nil {
		return err
	}
	return posting.Write(ctx, tx)
}

// LockAndPost is Lock and Post, for entries that depend on nothing that the locks guard.
func LockAndPost(ctx context.Context, tx *postgres.Tx, entries ...*Entry) error {
	owners := make([]ident.Account, len(entries))
	for i, entry := range entries {
		owners[i] = entry.Account
	}
	locked, err := LockWhenFree(ctx, tx, owners...)
	if err != nil {
		return err
	}
	return Post(ctx, tx, locked, entries...)
}

// Posting is entries that are complete but not yet written.
type Posting struct {
	locked  Locked
	entries []*Entry
}

// Prepare is the first half of Post, for a caller that needs the entries' times before it writes.
func Prepare(locked Locked, entries ...*Entry) (*Posting, error) {
	for _, entry := range entries {
		owner := locked[entry.Account]
		if owner == nil {
			return nil, fmt.Errorf("post to account %q without its lock", entry.Account)
		}
		owner.take(entry)
	}
	return &Posting{locked, entries}, nil
}

// Write is the second half of Post.
func (p *Posting) Write(ctx context.Context, tx *postgres.Tx) error {
	err := p.writeEntries(ctx, tx)
	for _, owner := range p.locked {
		if err == nil {
			err = owner.tellExhausted(ctx, tx)
		}
	}
	return err
}

func (p *Posting) writeEntries(ctx context.Context, tx *postgres.Tx) error {
	if len(p.entries) == 0 {
		return nil
	}
	elsewhere, err := p.linkedElsewhere(ctx, tx)
	if err != nil {
		return err
	}
	var news outbox.Batch
	for _, entry := range p.entries {
		p.locked[entry.Account].announce(&news, entry, elsewhere[entry.ID])
	}
	var toldLow []ident.Account
	for id, owner := range p.locked {
		if owner.ToldLow {
			toldLow = append(toldLow, id)
		}
	}
	args, err := insertEntries.Args([]any{postgres.Array(toldLow)}, p.entries)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, postEntries, args...); err != nil {
		return err
	}
	return news.Queue(ctx, tx)
}

var (
	insertEntries = postgres.NewInsert[Entry]("entries")
	postEntries   = `
		WITH posted AS (` + insertEntries.SQL(1) + ` RETURNING account, balance_after, posted_at)
		UPDATE accounts SET balance = last.balance_after, last_posted_at = last.posted_at, told_low = accounts.id = ANY ($1)
		FROM (SELECT DISTINCT ON (account) account, balance_after, posted_at FROM posted ORDER BY account, posted_at DESC) last
		WHERE accounts.id = last.account`
)

func (a *LockedAccount) take(entry *Entry) {
	if entry.ID == "" {
		entry.ID = ident.New[ident.Entry]()
	}
	a.Balance = a.Balance.Add(entry.Amount)
	entry.Currency, entry.BalanceAfter, entry.PostedAt = a.Currency, a.Balance, a.PostsAt.UTC()
	a.noteFunds(entry)
	a.PostsAt = a.PostsAt.Add(time.Microsecond)
}
