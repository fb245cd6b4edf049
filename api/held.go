package api

import (
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func heldRoutes() []route {
	return []route{
		list("/held", auth.Read, journal.ParseHeldFilter, journal.ListHeld, presentHeld),
		get("/held/causes", auth.Read, getCauses),
		post("/events/:id/assign", auth.Operate, assignEvent),
		post("/events/:id/dismiss", auth.Operate, withReason(journal.Dismiss, getEvent)),
	}
}

type holdReply struct {
	Reason   event.Reason `json:"reason"`
	Detail   string       `json:"detail"`
	Assigned optional     `json:"assigned"`
	HeldAt   instant      `json:"held_at"`
	RetryAt  instant      `json:"retry_at"`
}

func presentHold(h journal.Hold) holdReply {
	return holdReply{h.Reason, h.Detail, optional(h.Assigned), instant(h.HeldAt), instant(h.RetryAt)}
}

type heldEventReply struct {
	eventHeadReply
	Hold holdReply `json:"hold"`
}

func presentHeld(h journal.HeldEvent) heldEventReply {
	return heldEventReply{presentEvent(h.Event), presentHold(h.Hold)}
}

type causeReply struct {
	Count   int            `json:"count"`
	AtLeast bool           `json:"at_least"`
	Oldest  heldEventReply `json:"oldest"`
}

func getCauses(c *call) (listReply[causeReply], error) {
	groups, err := journal.HeldGroups(c.ctx, c.DB)
	return whole(groups, func(g journal.HeldGroup) causeReply { return causeReply{g.Count, g.AtLeast, presentHeld(g.HeldEvent)} }), err
}

type assignmentBody struct {
	Account ident.Account `json:"account"`
}

func assignEvent(c *call, body assignmentBody) (eventStoryReply, error) {
	if err := journal.Assign(c.ctx, c.DB, c.actor, idOf[ident.Event](c), body.Account); err != nil {
		return eventStoryReply{}, err
	}
	return getEvent(c)
}
