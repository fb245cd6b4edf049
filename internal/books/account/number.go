package account

import (
	"context"
	"net/url"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Number is one of our addresses, with its present owner.
type Number struct {
	Address address.Address `db:"address"`
	Account ident.Account   `db:"account"`
	// Since is nil for an owner from the beginning.
	Since     *time.Time `db:"since"`
	CreatedAt time.Time  `db:"created_at"`
}

// Beginning is the since that gives an account all of a number's past.
var Beginning = time.Unix(0, 0).UTC()

// BeginningWord is how a person or a program asks for Beginning.
const BeginningWord = "beginning"

// ParseSince reads a time as a filter does, or BeginningWord. It is zero where none is written.
func ParseSince(written string) (time.Time, error) {
	if written == BeginningWord {
		return Beginning, nil
	}
	reader := query.NewReader(url.Values{"since": {written}})
	since := reader.Time("since")
	return since, reader.Done()
}

// AddNumber gives an account an address that has no owner now. With a zero since, its first
// owner has it from the beginning and a later one from now. Any other cuts earlier tenures short.
func AddNumber(ctx context.Context, db *sqlx.DB, actor audit.Actor, typed string, owner ident.Account, since time.Time) (Number, error) {
	number, err := address.ParseOwn("address", typed)
	if err != nil {
		return Number{}, err
	}
	var added Number
	err = postgres.InTx(ctx, db, "adding a number to account "+owner.String(), func(tx *postgres.Tx) error {
		if _, err := Customer(ctx, tx, "account", owner); err != nil {
			return err
		}
		history, err := lockHistory(ctx, tx, number)
		if err != nil {
			return err
		}
		if present := history.Present(); present != nil {
			return fault.Conflict("the number %s belongs to %s already; to change its owner or date, move it", number, present.Account)
		}
		if added, err = history.give(ctx, tx, owner, since); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "number.add", string(number), added.handover()+history.cutShort(added.Since))
	})
	return added, err
}

// MoveNumber hands an address from its present owner to another, with no gap: now, or at a since
// in the past. Moving it to the present owner changes that owner's since.
func MoveNumber(ctx context.Context, db *sqlx.DB, actor audit.Actor, typed string, to ident.Account, since time.Time) (Number, error) {
	var moved Number
	err := changeOwned(ctx, db, "moving a number to account "+to.String(), typed, func(tx *postgres.Tx, history History) error {
		if _, err := Customer(ctx, tx, "account", to); err != nil {
			return err
		}
		if history.Present().Account == to && since.IsZero() {
			return fault.Conflict("the number %s belongs to %s already", history.Address, to)
		}
		var err error
		if moved, err = history.give(ctx, tx, to, since); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "number.move", string(moved.Address), moved.handover()+history.cutShort(moved.Since))
	})
	return moved, err
}

// RemoveNumber ends the present owner's tenure now. What happened until then stays that account's.
func RemoveNumber(ctx context.Context, db *sqlx.DB, actor audit.Actor, typed string) error {
	return changeOwned(ctx, db, "removing a number", typed, func(tx *postgres.Tx, history History) error {
		if err := history.end(ctx, tx); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "number.remove", string(history.Address), "from "+history.Present().Account.String())
	})
}

// changeOwned runs a change under the lock of a number that has an owner.
func changeOwned(ctx context.Context, db *sqlx.DB, doing, typed string, change func(*postgres.Tx, History) error) error {
	return postgres.InTx(ctx, db, doing, func(tx *postgres.Tx) error {
		history, err := GetHistory(ctx, tx, typed)
		if err == nil {
			history, err = lockHistory(ctx, tx, history.Address)
		}
		if err != nil {
			return err
		}
		if history.Present() == nil {
			return fault.NotFound("the number %s has no owner now; add it to give it one", history.Address)
		}
		return change(tx, history)
	})
}

func (n Number) handover() string {
	return "to " + n.Account.String() + " since " + sinceInWords(n.Since)
}

func sinceInWords(since *time.Time) string {
	if since == nil {
		return "the beginning"
	}
	return since.UTC().Format(time.RFC3339Nano)
}
