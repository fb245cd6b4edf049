package intake

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/singleflight"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// keyedSource is a source with its secrets opened.
type keyedSource struct {
	source.Source
	format provider.Provider
	keys   []*signingKey
	// read is the database's time when the keys were read. Secrets expire by that clock.
	read clock.Shown
}

// isCurrent reports that the copy still has the source's settings and active secrets, at a time of the database's.
func (s *keyedSource) isCurrent(revision int64, at time.Time) bool {
	return revision == s.Revision && !at.Before(s.read.Now) && !slices.ContainsFunc(s.keys, func(key *signingKey) bool { return !key.Active(at) })
}

// mayHaveSigned reports that a secret is active, or was when the request came.
func (s *keyedSource) mayHaveSigned(key *signingKey, receivedAt time.Time) bool {
	return key.Active(s.read.Now) || key.ValidAt(receivedAt.Add(s.read.Ahead))
}

// signingKey is a secret, and whether this copy of the source has seen a real request pass under it.
type signingKey struct {
	source.Secret
	digest secret.Text
	proved atomic.Bool
	newest bool
}

// prove records that the secret works. Each change of the source makes a new copy, so it is recorded again after each.
func (in *Intake) prove(ctx context.Context, key *signingKey) {
	if key.Purpose != source.Signing || key.proved.Load() || key.proved.Swap(true) {
		return
	}
	if err := source.Prove(ctx, in.config.DB, key.ID); err != nil {
		key.proved.Store(false)
		in.config.Log.Warn("could not record that a secret works", "source", key.Source, "error", err)
	}
}

// loadKeyed reads the source before its keys, so that the keys are never older than the revision says.
// They are those that have been active within the given past.
func loadKeyed(ctx context.Context, q postgres.Querier, box *secret.Box, name ident.Source, past time.Duration) (*keyedSource, error) {
	found, err := source.Get(ctx, q, name)
	if err != nil {
		return nil, err
	}
	shown, err := clock.Look(ctx, q)
	if err != nil {
		return nil, err
	}
	keys, err := source.Keys(ctx, q, box, name, shown.Now.Add(-past))
	keyed := &keyedSource{Source: found, format: found.Format(), read: shown}
	newest := slices.IndexFunc(keys, func(key source.Secret) bool { return key.Purpose == source.Signing })
	for i, key := range keys {
		keyed.keys = append(keyed.keys, &signingKey{Secret: key, digest: box.Digest(key.Text, name.String()), newest: i == newest})
	}
	return keyed, err
}

// sourceCache saves each request a query. It needs no expiry: the transaction
// compares revisions and times, and sends back a request that was verified with a stale copy.
type sourceCache struct {
	db      *sqlx.DB
	box     *secret.Box
	copies  sync.Map
	flights singleflight.Group
	// One load at a time, so that a flood of unknown names cannot take the committer's connections.
	turn chan struct{}
}

func newSourceCache(db *sqlx.DB, box *secret.Box) *sourceCache {
	return &sourceCache{db: db, box: box, turn: make(chan struct{}, 1)}
}

func (c *sourceCache) get(ctx context.Context, name ident.Source) (*keyedSource, error) {
	if cached, ok := c.copies.Load(name); ok {
		return cached.(*keyedSource), nil
	}
	return inTurn(ctx, c, "load "+name.String(), func(ctx context.Context) (*keyedSource, error) {
		keyed, err := loadKeyed(ctx, c.db, c.box, name, 0)
		if err == nil {
			c.copies.Store(name, keyed)
		}
		return keyed, err
	})
}

// confirm returns errStaleSource for a copy that is out of date. It is for an answer that no transaction follows.
func (c *sourceCache) confirm(ctx context.Context, keyed *keyedSource) error {
	revision, err := inTurn(ctx, c, "confirm "+keyed.Name.String(), func(ctx context.Context) (int64, error) {
		return postgres.Get[int64](ctx, c.db, `SELECT revision FROM sources WHERE name = $1`, keyed.Name)
	})
	if err == nil && revision != keyed.Revision {
		return errStaleSource
	}
	return err
}

// inTurn shares one read among all who ask for it at once.
func inTurn[T any](ctx context.Context, c *sourceCache, what string, read func(context.Context) (T, error)) (none T, _ error) {
	flight := c.flights.DoChan(what, func() (any, error) {
		select {
		case c.turn <- struct{}{}:
			defer func() { <-c.turn }()
		case <-ctx.Done():
			return none, ErrUnavailable
		}
		found, err := read(context.WithoutCancel(ctx))
		if err != nil && fault.As(err) == nil {
			postgres.DropIdle(c.db)
		}
		return found, err
	})
	select {
	case landed := <-flight:
		return landed.Val.(T), landed.Err
	case <-ctx.Done():
		return none, ErrUnavailable
	}
}

func (c *sourceCache) forget(stale *keyedSource) { c.copies.CompareAndDelete(stale.Name, stale) }
