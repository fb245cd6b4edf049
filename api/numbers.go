package api

import (
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func numberRoutes() []route {
	return []route{
		list("/numbers", auth.Read, account.ParseOwnedFilter, account.ListNumbers, presentNumber),
		post("/numbers", auth.ManageAccounts, addNumber).creates(),
		get("/numbers/:address", auth.Read, getNumber),
		post("/numbers/:address/move", auth.ManageAccounts, moveNumber),
		remove("/numbers/:address", auth.ManageAccounts, removeNumber),
	}
}

type numberReply struct {
	Address   address.Address `json:"address"`
	Account   ident.Account   `json:"account"`
	Since     *instant        `json:"since"`
	CreatedAt instant         `json:"created_at"`
}

func presentNumber(n account.Number) numberReply {
	return numberReply{n.Address, n.Account, (*instant)(n.Since), instant(n.CreatedAt)}
}

type ownersReply struct {
	Address       address.Address     `json:"address"`
	Account       *ident.Account      `json:"account"`
	Since         *instant            `json:"since"`
	EarlierOwners []earlierOwnerReply `json:"earlier_owners"`
}

type earlierOwnerReply struct {
	Account ident.Account `json:"account"`
	Since   *instant      `json:"since"`
	Until   *instant      `json:"until"`
}

func getNumber(c *call) (ownersReply, error) {
	history, err := account.GetHistory(c.ctx, c.DB, c.gin.Param("address"))
	reply, earlier := ownersReply{Address: history.Address}, history.Tenures
	if present := history.Present(); present != nil {
		reply.Account, reply.Since, earlier = &present.Account, (*instant)(present.Since), earlier[1:]
	}
	reply.EarlierOwners = each(earlier, func(t account.Tenure) earlierOwnerReply {
		return earlierOwnerReply{t.Account, (*instant)(t.Since), (*instant)(t.Until)}
	})
	return reply, err
}

type ownerBody struct {
	Account ident.Account `json:"account"`
	Since   string        `json:"since"`
}

func (b ownerBody) give(change func(since time.Time) (account.Number, error)) (numberReply, error) {
	since, err := account.ParseSince(b.Since)
	if err != nil {
		return numberReply{}, err
	}
	given, err := change(since)
	return presentNumber(given), err
}

type numberBody struct {
	Address string `json:"address"`
	ownerBody
}

func addNumber(c *call, body numberBody) (numberReply, error) {
	return body.give(func(since time.Time) (account.Number, error) {
		return account.AddNumber(c.ctx, c.DB, c.actor, body.Address, body.Account, since)
	})
}

func moveNumber(c *call, body ownerBody) (numberReply, error) {
	return body.give(func(since time.Time) (account.Number, error) {
		return account.MoveNumber(c.ctx, c.DB, c.actor, c.gin.Param("address"), body.Account, since)
	})
}

func removeNumber(c *call) error {
	return account.RemoveNumber(c.ctx, c.DB, c.actor, c.gin.Param("address"))
}
