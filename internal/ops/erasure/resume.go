package erasure

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
)

// lease is how long one process has an erasure before another may resume it.
const lease = 5 * time.Minute

// begin commits the audit row with a note of what is still to do, so that no crash leaves that row untrue.
func (p person) begin(ctx context.Context, db *sqlx.DB, actor audit.Actor, detail string) error {
	return postgres.InTx(ctx, db, "beginning an erasure", func(tx *postgres.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO unfinished_erasures (address, account, due_at) VALUES ($1, $2, now() + make_interval(secs => $3))`,
			p.asked, p.account, lease.Seconds())
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "person.erase", p.account.String(), detail)
	})
}

// end also ends the earlier tries that this one has covered.
func (p person) end(ctx context.Context, db *sqlx.DB) error {
	_, err := db.ExecContext(ctx, `DELETE FROM unfinished_erasures WHERE address = $1 AND ($2::text IS NULL OR account = $2)`, p.asked, p.account)
	return err
}

// Resume finishes the erasures that a crash or a failure has cut off. One that fails is tried again for as long as it takes.
func Resume(ctx context.Context, db *sqlx.DB) error {
	// A time beyond any lease was set before the clock went back.
	left, err := postgres.Select[Request](ctx, db, `
		UPDATE unfinished_erasures SET due_at = now() + make_interval(secs => $1)
		WHERE due_at NOT BETWEEN now() AND now() + 2 * make_interval(secs => $1) RETURNING address, account`, lease.Seconds())
	for _, request := range left {
		err = errors.Join(err, resume(ctx, db, request))
	}
	return err
}

func resume(ctx context.Context, db *sqlx.DB, request Request) error {
	p, err := identify(ctx, db, address.Address(request.Address), request.Account)
	if err != nil {
		return err
	}
	extent, err := p.measure(ctx, db)
	if err != nil {
		return err
	}
	return p.erase(ctx, db, extent)
}
