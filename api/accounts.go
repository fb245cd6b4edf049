package api

import (
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func accountRoutes() []route {
	return []route{
		list("/accounts", auth.Read, account.ParseFilter, account.List, presentAccount),
		post("/accounts", auth.ManageAccounts, createAccount).creates(),
		get("/accounts/:id", auth.Read, getAccount),
		patch("/accounts/:id", auth.ManageAccounts, editAccount),
	}
}

type accountReply struct {
	ID       ident.Account  `json:"id"`
	Name     string         `json:"name"`
	Currency money.Currency `json:"currency"`
	Balance  money.Amount   `json:"balance"`
	fundsReply
	SuspensionReason optional     `json:"suspension_reason"`
	Overdrawn        bool         `json:"overdrawn"`
	LowBalance       money.Amount `json:"low_balance"`
	CreatedAt        instant      `json:"created_at"`
}

func presentAccount(a account.Account) accountReply {
	return accountReply{a.ID, a.Name, a.Currency, a.Balance, presentFunds(a), optional(a.SuspensionReason), a.Overdrawn(), a.LowBalance, instant(a.CreatedAt)}
}

// fundsReply is what decides whether an account may send. Customers read it too.
type fundsReply struct {
	Available   money.Amount `json:"available"`
	Reserved    money.Amount `json:"reserved"`
	CreditLimit money.Amount `json:"credit_limit"`
	Suspended   bool         `json:"suspended"`
}

func presentFunds(a account.Account) fundsReply {
	return fundsReply{a.Available(), a.Reserved, a.CreditLimit, a.Suspended}
}

type accountBody struct {
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	Currency    string  `json:"currency"`
	LowBalance  numeral `json:"low_balance"`
	CreditLimit numeral `json:"credit_limit"`
}

func createAccount(c *call, body accountBody) (accountReply, error) {
	draft := account.Draft{ID: body.ID, Name: body.Name, Currency: body.Currency, LowBalance: string(body.LowBalance), CreditLimit: string(body.CreditLimit)}
	created, err := account.Create(c.ctx, c.DB, c.actor, draft)
	return presentAccount(created), err
}

func getAccount(c *call) (accountReply, error) {
	found, err := account.Get(c.ctx, c.DB, idOf[ident.Account](c))
	return presentAccount(found), err
}

type accountChangesBody struct {
	Name        *string  `json:"name"`
	LowBalance  *numeral `json:"low_balance"`
	CreditLimit *numeral `json:"credit_limit"`
	Suspended   *bool    `json:"suspended"`
	Reason      string   `json:"reason"`
}

func editAccount(c *call, body accountChangesBody) (accountReply, error) {
	changes := account.Changes{
		Name: body.Name, LowBalance: (*string)(body.LowBalance), CreditLimit: (*string)(body.CreditLimit), Suspended: body.Suspended, Reason: body.Reason,
	}
	edited, err := account.Edit(c.ctx, c.DB, c.actor, idOf[ident.Account](c), changes)
	return presentAccount(edited), err
}
