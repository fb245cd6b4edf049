package query

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Patience is how long a search that no index serves may run.
const Patience = 5 * time.Second

// Within runs a search. One that outlasts the limit becomes a fault, with advice on narrowing it.
func Within[Found any](ctx context.Context, limit time.Duration, advice string, search func(context.Context) (Found, error)) (Found, error) {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	rows, err := search(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return rows, fault.Invalid("", "the search took more than %s; %s", limit, advice)
	}
	return rows, err
}
