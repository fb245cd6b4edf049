package account

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Changes is what a person typed. A nil field stays as it is, and an empty one takes its default.
type Changes struct {
	Name, LowBalance, CreditLimit *string
	Suspended                     *bool
	// Reason goes into the audit log, and a suspended account shows it.
	Reason string
}

// Edit changes an account's settings. Its ID and currency never change.
func Edit(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Account, changes Changes) (edited Account, err error) {
	if changes.Reason, err = text.OptionalNote("reason", changes.Reason); err != nil {
		return Account{}, err
	}
	err = postgres.InTx(ctx, db, "editing account "+id.String(), func(tx *postgres.Tx) error {
		was, err := postgres.Find[Account](ctx, tx, "account", postgres.SelectFrom[Account]("accounts")+`WHERE id = $1 FOR NO KEY UPDATE`, id)
		if err != nil {
			return err
		}
		if was.Sandbox {
			return fault.Conflict("a smoke test's sandbox cannot be edited")
		}
		if err := changes.editSettings(ctx, tx, actor, was); err != nil {
			return err
		}
		if err := changes.editSuspension(ctx, tx, actor, was); err != nil {
			return err
		}
		edited, err = Get(ctx, tx, id)
		return err
	})
	return edited, err
}

// Suspend is Edit for staff, who must say why.
func Suspend(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Account, reason string) error {
	return setSuspended(ctx, db, actor, id, true, reason)
}

// Resume undoes Suspend.
func Resume(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Account, reason string) error {
	return setSuspended(ctx, db, actor, id, false, reason)
}

func setSuspended(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ident.Account, suspended bool, reason string) error {
	reason, err := text.Note("reason", reason)
	if err == nil {
		_, err = Edit(ctx, db, actor, id, Changes{Suspended: &suspended, Reason: reason})
	}
	return err
}

func (c Changes) editSettings(ctx context.Context, tx *postgres.Tx, actor audit.Actor, was Account) error {
	if cmp.Or(c.Name, c.LowBalance, c.CreditLimit) == nil {
		return nil
	}
	now, err := Draft{
		ID: was.ID.String(), Currency: string(was.Currency), storedCurrency: was.Currency, Name: *cmp.Or(c.Name, &was.Name),
		LowBalance: *cmp.Or(c.LowBalance, new(was.LowBalance.String())), CreditLimit: *cmp.Or(c.CreditLimit, new(was.CreditLimit.String())),
	}.Check()
	if err != nil {
		return err
	}
	// A higher credit limit adds funds, so account.exhausted may be sent again.
	if _, err := tx.ExecContext(ctx, `
		UPDATE accounts SET name = $2, low_balance = $3, credit_limit = $4, told_exhausted_at = CASE WHEN $4::amount <= credit_limit THEN told_exhausted_at END
		WHERE id = $1`, was.ID, now.Name, now.LowBalance, now.CreditLimit); err != nil {
		return err
	}
	detail := fmt.Sprintf("name %q, was %q; low balance %s, was %s; credit limit %s, was %s",
		now.Name, was.Name, now.LowBalance, was.LowBalance, now.CreditLimit, was.CreditLimit)
	if c.Reason != "" {
		detail += ": " + c.Reason
	}
	return audit.Record(ctx, tx, actor, "account.edit", was.ID.String(), detail)
}

func (c Changes) editSuspension(ctx context.Context, tx *postgres.Tx, actor audit.Actor, was Account) error {
	if c.Suspended == nil || (*c.Suspended == was.Suspended && (!was.Suspended || c.Reason == "")) {
		return nil
	}
	action, shown := audit.Action("account.resume"), ""
	if *c.Suspended {
		action, shown = "account.suspend", c.Reason
	}
	if _, err := tx.ExecContext(ctx, `UPDATE accounts SET suspended = $2, suspension_reason = $3 WHERE id = $1`, was.ID, *c.Suspended, shown); err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, action, was.ID.String(), c.Reason)
}
