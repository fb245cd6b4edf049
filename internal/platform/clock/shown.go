package clock

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Shown is what the database's clock shows, trusted or not.
type Shown struct {
	Now time.Time
	// Ahead is by how much it leads this server's, in whole seconds, as less may be the reading's own delay.
	Ahead time.Duration
}

// Look is for comparing, outside SQL, a time that SQL's now() wrote.
func Look(ctx context.Context, q postgres.Querier) (Shown, error) {
	now, err := postgres.Get[time.Time](ctx, q, `SELECT clock_timestamp()`)
	return Shown{now, time.Until(now).Truncate(time.Second)}, err
}
