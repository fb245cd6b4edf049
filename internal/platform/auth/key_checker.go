package auth

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// After this long, the caller gets an error as if the database were down.
const checkWithin = 8 * time.Second

// KeyChecker lets the requests that a busy key sends at once share a query. Its zero value is ready.
type KeyChecker struct{ flights singleflight.Group }

type keyCheck struct {
	caller Caller
	began  time.Time
}

// Check is ByKey. It takes no answer from a query that began before the call, so a disabled key is refused from its next request on.
func (k *KeyChecker) Check(ctx context.Context, q postgres.Querier, token secret.Text) (Caller, error) {
	asked := time.Now()
	ctx, cancel := context.WithTimeout(ctx, checkWithin)
	defer cancel()
	check := func() (any, error) {
		began := time.Now()
		shared, cancel := context.WithTimeout(context.Background(), checkWithin)
		defer cancel()
		caller, err := ByKey(shared, q, token)
		return keyCheck{caller, began}, err
	}
	for {
		select {
		case done := <-k.flights.DoChan(token.Reveal(), check):
			if checked := done.Val.(keyCheck); !checked.began.Before(asked) {
				return checked.caller, done.Err
			}
		case <-ctx.Done():
			// The driver outlasts its context when the server goes silent, and later requests must not wait for that.
			k.flights.Forget(token.Reveal())
			return Caller{}, ctx.Err()
		}
	}
}
