package intake

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/singleflight"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// keyedSource is a source with its secrets opened.
type keyedSource struct {
	source.Source
	keys []*signingKey
}

// signingKey is a secret, and whether this copy of the source has seen a real request pass under it.
type signingKey struct {
	source.Secret
	proved atomic.Bool
	newest bool
}

// prove records that the secret works. Each change of the source makes a new copy, so that is shown anew after each.
func (in *Intake) prove(ctx context.Context, key *signingKey) {
	if key.Purpose != source.Signing || key.proved.Load() || key.proved.Swap(true) {
		return
	}
	if err := source.Prove(ctx, in.config.DB, key.ID); err != nil {
		key.proved.Store(false)
		in.config.Log.Warn("that a secret works was not recorded", "source", key.Source, "error", err)
	}
}

// loadKeyed reads the source before its keys, so that the keys are never older than the revision says.
func loadKeyed(ctx context.Context, q postgres.Querier, box *secret.Box, name ident.Source, since time.Time) (*keyedSource, error) {
	found, err := source.Get(ctx, q, name)
	if err != nil {
		return nil, err
	}
	keys, err := source.Keys(ctx, q, box, name, since)
	keyed := &keyedSource{Source: found}
	newest := slices.IndexFunc(keys, func(key source.Secret) bool { return key.Purpose == source.Signing })
	for i, key := range keys {
		keyed.keys = append(keyed.keys, &signingKey{Secret: key, newest: i == newest})
	}
	return keyed, err
}

// sourceCache spares each request a query. It needs no expiry: the transaction
// compares revisions, and sends back a request that was judged by a stale copy.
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
	select {
	case loaded := <-c.flights.DoChan(name.String(), func() (any, error) { return c.load(ctx, name) }):
		if loaded.Err != nil {
			return nil, loaded.Err
		}
		return loaded.Val.(*keyedSource), nil
	case <-ctx.Done():
		return nil, ErrUnavailable
	}
}

func (c *sourceCache) load(ctx context.Context, name ident.Source) (*keyedSource, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ErrUnavailable
	}
	keyed, err := loadKeyed(context.WithoutCancel(ctx), c.db, c.box, name, now())
	if err == nil {
		c.copies.Store(name, keyed)
	} else if fault.As(err) == nil {
		postgres.DropIdle(c.db)
	}
	return keyed, err
}

func (c *sourceCache) forget(stale *keyedSource) { c.copies.CompareAndDelete(stale.Name, stale) }
