package verify

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Examine checks every rule in the caller's transaction, whose statistics then show the work.
func Examine(ctx context.Context, db *sqlx.DB, tx *postgres.Tx) error {
	return (&Check{StartedAt: time.Now()}).examine(ctx, db, tx)
}
