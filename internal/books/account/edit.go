package account

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Low reports a balance under the account's threshold.
func (a Account) Low() bool { return a.Balance.Cmp(a.LowBalance) < 0 }

// Changes is what a person typed. A nil field stays as it is, and an empty one takes its default.
type Changes struct {
	Name, LowBalance *string
}

// Edit changes an account's name and low-balance threshold. Its ID and currency are for good.
func Edit(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Account, changes Changes) (Account, error) {
	var edited Account
	err := postgres.InTx(ctx, db, "editing account "+id.String(), func(tx *postgres.Tx) error {
		was, err := postgres.Find[Account](ctx, tx, "account", selectAccounts+`WHERE id = $1 FOR NO KEY UPDATE`, id)
		if err != nil {
			return err
		}
		if was.Sandbox {
			return fault.Conflict("a smoke test's sandbox cannot be edited")
		}
		draft := Draft{ID: id.String(), Name: was.Name, Currency: string(was.Currency), LowBalance: was.LowBalance.String(), kept: was.Currency}
		if changes.Name != nil {
			draft.Name = *changes.Name
		}
		if changes.LowBalance != nil {
			draft.LowBalance = *changes.LowBalance
		}
		checked, err := draft.Check()
		if err != nil {
			return err
		}
		edited, err = postgres.Get[Account](ctx, tx,
			`UPDATE accounts SET name = $2, low_balance = $3 WHERE id = $1 RETURNING `+postgres.Columns[Account](), id, checked.Name, checked.LowBalance)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "account.edit", id.String(),
			fmt.Sprintf("name %q, was %q; low balance %s, was %s", edited.Name, was.Name, edited.LowBalance, was.LowBalance))
	})
	return edited, err
}
