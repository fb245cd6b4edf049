package account

import (
	"context"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Number is one of our addresses. Its owner pays for messages that name no account.
type Number struct {
	Address   address.Address `db:"address"`
	Account   ident.Account   `db:"account"`
	CreatedAt time.Time       `db:"created_at"`
}

// Payer is a payment provider's customer ID. Its account gets the payments that name none.
type Payer struct {
	Payer     string        `db:"payer"`
	Account   ident.Account `db:"account"`
	CreatedAt time.Time     `db:"created_at"`
}

// ownership is a table that leads from a key to an account.
type ownership struct{ noun, table, key string }

var (
	numbers = ownership{noun: "number", table: "numbers", key: "address"}
	payers  = ownership{noun: "payer", table: "payers", key: "payer"}
)

// AddNumber gives an address to an account.
func AddNumber(ctx context.Context, db *sqlx.DB, actor audit.Actor, typed string, owner ident.Account) (Number, error) {
	number, err := address.Parse("address", typed)
	if err != nil {
		return Number{}, err
	}
	createdAt, err := numbers.add(ctx, db, actor, string(number), owner)
	return Number{Address: number, Account: owner, CreatedAt: createdAt}, err
}

// RemoveNumber frees an address. Messages already filed stay with their account.
func RemoveNumber(ctx context.Context, db *sqlx.DB, actor audit.Actor, typed string) error {
	number, err := address.Parse("address", typed)
	if err != nil {
		return err
	}
	return numbers.remove(ctx, db, actor, string(number))
}

// AddPayer maps a payment provider's customer to an account.
func AddPayer(ctx context.Context, db *sqlx.DB, actor audit.Actor, typed string, owner ident.Account) (Payer, error) {
	payer := strings.TrimSpace(typed)
	if err := text.CheckID("payer", payer); err != nil {
		return Payer{}, err
	}
	createdAt, err := payers.add(ctx, db, actor, payer, owner)
	return Payer{Payer: payer, Account: owner, CreatedAt: createdAt}, err
}

// RemovePayer ends a mapping.
func RemovePayer(ctx context.Context, db *sqlx.DB, actor audit.Actor, payer string) error {
	return payers.remove(ctx, db, actor, payer)
}

func (o ownership) add(ctx context.Context, db *sqlx.DB, actor audit.Actor, key string, owner ident.Account) (time.Time, error) {
	var createdAt time.Time
	err := postgres.InTx(ctx, db, "adding a "+o.noun+" to account "+owner.String(), func(tx *postgres.Tx) error {
		if _, err := Customer(ctx, tx, "account", owner); err != nil {
			return err
		}
		created, err := postgres.Select[time.Time](ctx, tx,
			`INSERT INTO `+o.table+` (`+o.key+`, account) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING created_at`, key, owner)
		if err != nil {
			return err
		}
		if len(created) == 0 {
			present, err := postgres.Find[ident.Account](ctx, tx, o.noun, `SELECT account FROM `+o.table+` WHERE `+o.key+` = $1`, key)
			if err != nil {
				return err
			}
			return fault.Conflict("the %s %s belongs to %s already", o.noun, key, present)
		}
		createdAt = created[0]
		return audit.Record(ctx, tx, actor, audit.Action(o.noun+".add"), key, "to "+owner.String())
	})
	return createdAt, err
}

func (o ownership) remove(ctx context.Context, db *sqlx.DB, actor audit.Actor, key string) error {
	return postgres.InTx(ctx, db, "removing a "+o.noun, func(tx *postgres.Tx) error {
		owner, err := postgres.Find[ident.Account](ctx, tx, o.noun, `DELETE FROM `+o.table+` WHERE `+o.key+` = $1 RETURNING account`, key)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Action(o.noun+".remove"), key, "from "+owner.String())
	})
}
