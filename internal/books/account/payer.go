package account

import (
	"context"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Payer is a payment provider's customer ID. Its account gets the payments that name none.
type Payer struct {
	Payer     string        `db:"payer"`
	Account   ident.Account `db:"account"`
	CreatedAt time.Time     `db:"created_at"`
}

// AddPayer maps a payment provider's customer to an account.
func AddPayer(ctx context.Context, db *sqlx.DB, actor audit.Actor, typed string, owner ident.Account) (Payer, error) {
	added := Payer{Payer: strings.TrimSpace(typed), Account: owner}
	if err := text.CheckID("payer", added.Payer); err != nil {
		return Payer{}, err
	}
	err := postgres.InTx(ctx, db, "adding a payer to account "+owner.String(), func(tx *postgres.Tx) error {
		if _, err := Customer(ctx, tx, "account", owner); err != nil {
			return err
		}
		created, err := postgres.Select[time.Time](ctx, tx,
			`INSERT INTO payers (payer, account) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING created_at`, added.Payer, owner)
		if err != nil {
			return err
		}
		if len(created) == 0 {
			present, err := postgres.Find[ident.Account](ctx, tx, "payer", `SELECT account FROM payers WHERE payer = $1`, added.Payer)
			if err != nil {
				return err
			}
			return fault.Conflict("the payer %s belongs to %s already", added.Payer, present)
		}
		added.CreatedAt = created[0]
		return audit.Record(ctx, tx, actor, "payer.add", added.Payer, "to "+owner.String())
	})
	return added, err
}

// RemovePayer ends a mapping.
func RemovePayer(ctx context.Context, db *sqlx.DB, actor audit.Actor, payer string) error {
	return postgres.InTx(ctx, db, "removing a payer", func(tx *postgres.Tx) error {
		owner, err := postgres.Find[ident.Account](ctx, tx, "payer", `DELETE FROM payers WHERE payer = $1 RETURNING account`, payer)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "payer.remove", payer, "from "+owner.String())
	})
}
