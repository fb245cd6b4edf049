package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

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
		owner.apply(entry)
	}
	return &Posting{locked, entries}, nil
}

// Write is the second half of Post.
func (p *Posting) Write(ctx context.Context, tx *postgres.Tx) error {
	err := p.writeEntries(ctx, tx)
	for _, owner := range p.locked {
		if err == nil {
			err = owner.notifyExhausted(ctx, tx)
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
	var lowNotified []ident.Account
	for id, owner := range p.locked {
		if owner.LowNotified {
			lowNotified = append(lowNotified, id)
		}
	}
	args, err := insertEntries.Args([]any{postgres.Array(lowNotified)}, p.entries)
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

func (a *LockedAccount) apply(entry *Entry) {
	if entry.ID == "" {
		entry.ID = ident.New[ident.Entry]()
	}
	a.Balance = a.Balance.Add(entry.Amount)
	entry.Currency, entry.BalanceAfter, entry.PostedAt = a.Currency, a.Balance, a.PostsAt.UTC()
	a.noteFunds(entry)
	a.PostsAt = a.PostsAt.Add(time.Microsecond)
}
