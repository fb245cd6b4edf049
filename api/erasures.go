package api

import (
	"github.com/hookledger/hookledger/internal/ops/erasure"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func erasureRoutes() []route {
	return []route{postBy("/erasures", auth.Administer, parsePreview, erasePerson)}
}

type erasureBody struct {
	Address string        `json:"address"`
	Account ident.Account `json:"account"`
	Reason  string        `json:"reason"`
}

type erasureReply struct {
	Preview      bool              `json:"preview"`
	Addresses    []address.Address `json:"addresses"`
	Accounts     []erasure.Share   `json:"accounts"`
	Messages     int               `json:"messages"`
	HeldMessages int               `json:"held_messages"`
	Reservations int               `json:"reservations"`
	RawRequests  int               `json:"raw_requests"`
	LogRows      int               `json:"log_rows"`
	Notes        int               `json:"notes"`
	Uploads      int               `json:"uploads"`
}

func erasePerson(c *call, preview bool, body erasureBody) (erasureReply, error) {
	var e erasure.Extent
	var err error
	if request := (erasure.Request{Address: body.Address, Account: body.Account}); preview {
		e, err = erasure.Preview(c.ctx, c.DB, request)
	} else {
		e, err = erasure.Erase(c.ctx, c.DB, c.actor, request, body.Reason)
	}
	return erasureReply{preview, e.Addresses, all(e.Accounts), e.Messages(), e.HeldMessages, e.Reservations, e.RawRequests, e.LogRows, e.Notes, e.Uploads}, err
}
