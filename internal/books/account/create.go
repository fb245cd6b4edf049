package account

import (
	"context"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Draft is a new account as a person typed it. The name defaults to the ID.
type Draft struct {
	ID, Name, Currency, LowBalance, CreditLimit string
	// storedCurrency is the currency of an account that is being edited.
	storedCurrency money.Currency
}

// An ID is one segment of a URL's path.
var unroutable = regexp.MustCompile(`/|^\.{1,2}$`)

// Check turns a draft into an account that can be stored.
func (d Draft) Check() (Account, error) {
	id := strings.TrimSpace(d.ID)
	if err := text.CheckID("id", id); err != nil {
		return Account{}, err
	}
	if unroutable.MatchString(id) {
		return Account{}, fault.Invalid("id", "cannot contain a slash or be only dots, because it is part of a URL")
	}
	checked := Account{ID: ident.Account(id), Name: id}
	var err error
	if strings.TrimSpace(d.Name) != "" {
		if checked.Name, err = text.Note("name", d.Name); err != nil {
			return Account{}, err
		}
	}
	if strings.TrimSpace(d.LowBalance) != "" {
		if checked.LowBalance, err = money.Parse("low_balance", d.LowBalance); err != nil {
			return Account{}, err
		}
	}
	if strings.TrimSpace(d.CreditLimit) != "" {
		if checked.CreditLimit, err = money.Parse("credit_limit", d.CreditLimit); err != nil {
			return Account{}, err
		}
		if checked.CreditLimit.Sign() < 0 {
			return Account{}, fault.Invalid("credit_limit", "cannot be negative; write 50 to let the balance go down to -50")
		}
	}
	checked.Currency, err = money.ParseCurrency("currency", d.Currency, d.storedCurrency)
	return checked, err
}

// Create opens an account with a balance of zero.
func Create(ctx context.Context, db *sqlx.DB, actor audit.Actor, draft Draft) (Account, error) {
	created, err := draft.Check()
	if err != nil {
		return Account{}, err
	}
	err = postgres.InTx(ctx, db, "creating an account", func(tx *postgres.Tx) error {
		if created, err = Insert(ctx, tx, created); err != nil {
			return err
		}
		detail := string(created.Currency)
		if created.CreditLimit.Sign() > 0 {
			detail += ", credit limit " + created.CreditLimit.String()
		}
		return audit.Record(ctx, tx, actor, "account.create", created.ID.String(), detail)
	})
	return created, err
}

// Insert stores a checked account.
func Insert(ctx context.Context, tx *postgres.Tx, account Account) (Account, error) {
	stored, err := postgres.Get[Account](ctx, tx, `
		INSERT INTO accounts (id, name, currency, low_balance, credit_limit, sandbox) VALUES ($1, $2, $3, $4, $5, $6) RETURNING `+postgres.Columns[Account](),
		account.ID, account.Name, account.Currency, account.LowBalance, account.CreditLimit, account.Sandbox)
	if postgres.Violates(err, "accounts_pkey") {
		return Account{}, fault.Conflict("the account %q exists already", account.ID)
	}
	return stored, err
}

// InsertMany stores checked accounts, and gives them numbers as AddNumber does by default.
// It runs no statement without rows, as even that would wake held events.
func InsertMany(ctx context.Context, tx *postgres.Tx, accounts []Account, owned []Number) (err error) {
	if len(owned) > 0 {
		// First, as AddNumber takes this lock before the one that waking held events takes.
		err = lockAllNumbers(ctx, tx)
	}
	if err == nil && len(accounts) > 0 {
		_, err = tx.ExecContext(ctx, `
			INSERT INTO accounts (id, name, currency, low_balance) SELECT "ID", "Name", "Currency", "LowBalance"
			FROM json_to_recordset($1) listed ("ID" text, "Name" text, "Currency" text, "LowBalance" numeric)`, postgres.Rows(accounts))
	}
	if err == nil && len(owned) > 0 {
		err = beginTenures(ctx, tx, owned)
	}
	return err
}
