package api

import (
	"github.com/hookledger/hookledger/internal/desk/search"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func searchRoutes() []route {
	return []route{getBy("/search", auth.Read, parseSearch, find)}
}

func parseSearch(r *query.Reader) string {
	text := r.Text("q")
	if text == "" {
		r.Fail(fault.Invalid("q", "is required"))
	}
	return text
}

type searchReply struct {
	Exact        *hitReply          `json:"exact"`
	Accounts     []accountReply     `json:"accounts"`
	Numbers      []ownedNumberReply `json:"numbers"`
	Threads      []threadReply      `json:"threads"`
	Events       []eventRowReply    `json:"events"`
	Reservations []reservationReply `json:"reservations"`
	Deliveries   []deliveryReply    `json:"deliveries"`
	Settled      bool               `json:"settled"`
}

type hitReply struct {
	Event    ident.Event    `json:"event,omitempty"`
	Delivery ident.Delivery `json:"delivery,omitempty"`
	Message  ident.Message  `json:"message,omitempty"`
	Thread   ident.Thread   `json:"thread,omitempty"`
	Entry    ident.Entry    `json:"entry,omitempty"`
	Payment  ident.Payment  `json:"payment,omitempty"`
	Account  ident.Account  `json:"account,omitempty"`
	Source   ident.Source   `json:"source,omitempty"`

	Reservation ident.Reservation `json:"reservation,omitempty"`
}

type ownedNumberReply struct {
	Address address.Address `json:"address"`
	Account ident.Account   `json:"account"`
}

func find(c *call, text string) (searchReply, error) {
	found, err := search.Find(c.ctx, c.DB, text)
	reply := searchReply{
		Accounts:     each(found.Accounts, presentAccount),
		Numbers:      each(found.Numbers, func(n search.OwnedNumber) ownedNumberReply { return ownedNumberReply(n) }),
		Threads:      each(found.Threads.Rows, presentThread),
		Events:       each(found.Events.Rows, presentEventRow),
		Deliveries:   each(found.Unkeyed, presentDelivery),
		Reservations: each(found.Reservations.Rows, presentReservation),
		Settled:      found.Settled,
	}
	if found.Exact != (search.Hit{}) {
		reply.Exact = new(hitReply(found.Exact))
	}
	return reply, err
}
