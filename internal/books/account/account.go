// Package account stores the prepaid customers, with the numbers and payers that decide which one
// an event belongs to. Only package ledger changes a balance.
package account

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Account is a prepaid customer: one currency, one balance.
type Account struct {
	ID       ident.Account  `db:"id"`
	Name     string         `db:"name"`
	Currency money.Currency `db:"currency"`
	Balance  money.Amount   `db:"balance"`
	// LowBalance is the threshold under which the balance is low.
	LowBalance money.Amount `db:"low_balance"`
	// CreditLimit is how far below zero reservations may take the balance.
	CreditLimit money.Amount `db:"credit_limit"`
	// Reserved sums its open reservations. Only Select reads it.
	Reserved money.Amount
	// Suspended refuses new reservations, and nothing else.
	Suspended        bool   `db:"suspended"`
	SuspensionReason string `db:"suspension_reason"`
	// Sandbox marks a smoke run's account, which is in no customer's books.
	Sandbox      bool       `db:"sandbox"`
	LastPostedAt *time.Time `db:"last_posted_at"`
	CreatedAt    time.Time  `db:"created_at"`
}

// Select begins a query for accounts, each with what it has reserved now.
var Select = `SELECT ` + postgres.Columns[Account]() + `, (SELECT amount FROM reserved_now(accounts.id)) AS reserved FROM accounts `

// Available is what reservations can still take.
func (a Account) Available() money.Amount { return a.Balance.Add(a.CreditLimit).Sub(a.Reserved) }

// Overdrawn reports a balance below zero.
func (a Account) Overdrawn() bool { return a.Balance.Sign() < 0 }

// Low reports a balance under the account's threshold.
func (a Account) Low() bool { return a.Balance.Cmp(a.LowBalance) < 0 }

// Currencies returns those that accounts have. Some may be no ISO 4217 code, or no longer one.
func Currencies(ctx context.Context, q postgres.Querier) ([]money.Currency, error) {
	return postgres.Select[money.Currency](ctx, q, `SELECT DISTINCT currency FROM accounts`)
}

// Get returns one account.
func Get(ctx context.Context, q postgres.Querier, id ident.Account) (Account, error) {
	return postgres.Find[Account](ctx, q, "account", Select+`WHERE id = $1`, id)
}

// Customer returns the account that a person named in a field, which must exist and be no sandbox.
func Customer(ctx context.Context, q postgres.Querier, field string, id ident.Account) (Account, error) {
	if id == "" {
		return Account{}, fault.Invalid(field, "is required")
	}
	found, err := Get(ctx, q, id)
	switch {
	case fault.Is(err, fault.KindNotFound):
		return Account{}, fault.Invalid(field, "%v", err)
	case found.Sandbox:
		return Account{}, fault.Invalid(field, "%q is a smoke test's sandbox", id)
	}
	return found, err
}

// Load returns those of the accounts that exist.
func Load(ctx context.Context, q postgres.Querier, ids []ident.Account) (map[ident.Account]Account, error) {
	return postgres.SelectBy(ctx, q, func(a Account) ident.Account { return a.ID }, Select+`WHERE id = ANY ($1)`, postgres.Array(ids))
}
