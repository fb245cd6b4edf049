package api

import (
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func outageRoutes() []route {
	return []route{
		get("/outages", auth.Read, listOutages),
		post("/outages/:id/dismiss", auth.ManageAccounts, withReason(outage.Dismiss, listOutages)),
	}
}

type outageReply struct {
	ID        outage.ID      `json:"id"`
	StartedAt instant        `json:"started_at"`
	EndedAt   instant        `json:"ended_at"`
	Sources   []ident.Source `json:"sources"`
}

func listOutages(c *call) (listReply[outageReply], error) {
	gaps, err := outage.Open(c.ctx, c.DB)
	return whole(gaps, func(g outage.Gap) outageReply {
		return outageReply{g.ID, instant(g.StartedAt), instant(g.EndedAt), all(g.Sources.V)}
	}), err
}
