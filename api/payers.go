package api

import (
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func payerRoutes() []route {
	return []route{
		list("/payers", auth.Read, account.ParseOwnedFilter, account.ListPayers, presentPayer),
		post("/payers", auth.ManageAccounts, addPayer).creates(),
		remove("/payers/:payer", auth.ManageAccounts, removePayer),
	}
}

type payerReply struct {
	Payer     string        `json:"payer"`
	Account   ident.Account `json:"account"`
	CreatedAt instant       `json:"created_at"`
}

func presentPayer(p account.Payer) payerReply {
	return payerReply{p.Payer, p.Account, instant(p.CreatedAt)}
}

type payerBody struct {
	Payer   string        `json:"payer"`
	Account ident.Account `json:"account"`
}

func addPayer(c *call, body payerBody) (payerReply, error) {
	added, err := account.AddPayer(c.ctx, c.DB, c.actor, body.Payer, body.Account)
	return presentPayer(added), err
}

func removePayer(c *call) error {
	return account.RemovePayer(c.ctx, c.DB, c.actor, c.gin.Param("payer"))
}
