package api

import (
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func ownMessageRoutes() []route {
	return append(exports("/inbox", auth.ReadOwn, parseOwnInboxFilter, exportOwnMessages),
		listBy("/inbox", auth.ReadOwn, parseOwnInboxFilter, listOwnMessages, inbox.Message.ForCustomer),
		get("/inbox/:id", auth.ReadOwn, getOwnMessage),
		listBy("/threads", auth.ReadOwn, inbox.ParseThreadFilter, listOwnThreads, presentOwnThread),
		get("/threads/:id", auth.ReadOwn, getOwnThread),
	)
}

func parseOwnInboxFilter(r *query.Reader) inbox.Filter {
	filter := inbox.ParseFilter(r)
	filter.ForCustomer = true
	return filter
}

func listOwnMessages(c *call, filter inbox.Filter, page query.Page) (query.List[inbox.Message], error) {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return query.List[inbox.Message]{}, err
	}
	return inbox.List(c.ctx, c.DB, filter, page)
}

func exportOwnMessages(c *call, format sheet.Format, filter inbox.Filter) error {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return err
	}
	return inbox.Export(c.ctx, c.DB, c.out, format, filter)
}

func getOwnMessage(c *call) (inbox.CustomerMessage, error) {
	found, err := inbox.Get(c.ctx, c.DB, idOf[ident.Message](c))
	return found.ForCustomer(), c.checkOwn("message", found.Account, err)
}

type customerThreadReply struct {
	ID             ident.Thread          `json:"id"`
	Account        ident.Account         `json:"account"`
	OwnAddress     optional              `json:"own_address"`
	OutsideAddress optional              `json:"outside_address"`
	LastMessage    inbox.CustomerMessage `json:"last_message"`
}

func presentOwnThread(t inbox.Thread) customerThreadReply {
	return customerThreadReply{t.ID, t.Account, optional(t.Own), optional(t.Outside), t.Last.ForCustomer()}
}

func listOwnThreads(c *call, filter inbox.ThreadFilter, page query.Page) (query.List[inbox.Thread], error) {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return query.List[inbox.Thread]{}, err
	}
	return inbox.ListThreads(c.ctx, c.DB, filter, page)
}

func getOwnThread(c *call) (customerThreadReply, error) {
	found, err := inbox.GetThread(c.ctx, c.DB, idOf[ident.Thread](c))
	return presentOwnThread(found), c.checkOwn("thread", found.Account, err)
}
