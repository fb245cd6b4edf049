package ledger

import (
	"context"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// PostTopUp credits an account with an amount as a person typed it. The reason may be empty.
func PostTopUp(ctx context.Context, db *sqlx.DB, request Request, to ident.Account, amount, reason string) (Receipt, error) {
	entry := Entry{Account: to, Kind: TopUp}
	var err error
	if entry.Amount, err = money.Parse("amount", amount); err != nil {
		return Receipt{}, err
	}
	if entry.Amount.Sign() <= 0 {
		return Receipt{}, fault.Invalid("amount", "must be more than zero; to take money off, make an adjustment")
	}
	if strings.TrimSpace(reason) != "" {
		if entry.Reason, err = text.Note("reason", reason); err != nil {
			return Receipt{}, err
		}
	}
	return request.post(ctx, db, entry)
}

// PostAdjustment moves a balance by a signed amount.
func PostAdjustment(ctx context.Context, db *sqlx.DB, request Request, to ident.Account, amount, reason string) (Receipt, error) {
	entry := Entry{Account: to, Kind: Adjustment}
	var err error
	if entry.Amount, err = money.Parse("amount", amount); err != nil {
		return Receipt{}, err
	}
	if entry.Amount.Sign() == 0 {
		return Receipt{}, fault.Invalid("amount", "cannot be zero; write 5 to add to the balance, or -5 to take from it")
	}
	if entry.Reason, err = text.Note("reason", reason); err != nil {
		return Receipt{}, err
	}
	return request.post(ctx, db, entry)
}

func (r Request) post(ctx context.Context, db *sqlx.DB, entry Entry) (Receipt, error) {
	entry.Actor = r.Actor
	asked := []string{string(entry.Kind), entry.Account.String(), entry.Amount.String(), entry.Reason}
	return r.once(ctx, db, asked, func(tx *postgres.Tx) (ident.Entry, error) {
		owner, err := account.Get(ctx, tx, entry.Account)
		if err != nil {
			return "", err
		}
		if owner.Sandbox {
			return "", errSandbox
		}
		if err := LockAndPost(ctx, tx, &entry); err != nil {
			return "", err
		}
		return entry.ID, recordPosting(ctx, tx, entry)
	})
}

var errSandbox = fault.Conflict("a smoke test's sandbox holds no real money")

func recordPosting(ctx context.Context, tx *postgres.Tx, entry Entry) error {
	detail := fmt.Sprintf("%s %s as %s", entry.Currency, entry.Amount, entry.ID)
	if entry.Linked != "" {
		detail += " for " + entry.Linked.String()
	}
	if entry.Reason != "" {
		detail += ": " + entry.Reason
	}
	return audit.Record(ctx, tx, entry.Actor, audit.Action("ledger."+entry.Kind), entry.Account.String(), detail)
}
