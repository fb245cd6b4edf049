package api

import (
	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func incidentRoutes() []route {
	return []route{
		list("/incidents", auth.Read, incident.ParseFilter, incident.List, presentIncident),
		get("/incidents/:id", auth.Read, getIncident),
		post("/incidents/:id/refund", auth.MoveMoney, refundIncident),
		post("/incidents/:id/dismiss", auth.MoveMoney, dismissIncident),
	}
}

type incidentReply struct {
	ID           incident.ID    `json:"id"`
	Kind         incident.Kind  `json:"kind"`
	State        incident.State `json:"state"`
	Source       ident.Source   `json:"source"`
	Account      ident.Account  `json:"account"`
	SubjectID    string         `json:"subject_id"`
	ExtraEntry   ident.Entry    `json:"extra_entry"`
	FirstEntry   ident.Entry    `json:"first_entry"`
	Amount       money.Amount   `json:"amount"`
	Currency     money.Currency `json:"currency"`
	Resolution   optional       `json:"resolution"`
	ClosingEntry ident.Entry    `json:"closing_entry"`
	ClosedBy     optional       `json:"closed_by"`
	Reason       optional       `json:"reason"`
	OpenedAt     instant        `json:"opened_at"`
	ClosedAt     *instant       `json:"closed_at"`
}

func presentIncident(i incident.Incident) incidentReply {
	return incidentReply{
		ID: i.ID, Kind: i.Kind, State: i.State, Source: i.Source, Account: i.Account, SubjectID: i.SubjectID,
		ExtraEntry: i.ExtraEntry, FirstEntry: i.FirstEntry, Amount: i.Amount, Currency: i.Currency,
		Resolution: optional(i.Resolution), ClosingEntry: i.ClosingEntry, ClosedBy: optional(i.ClosedBy), Reason: optional(i.Reason),
		OpenedAt: instant(i.OpenedAt), ClosedAt: (*instant)(i.ClosedAt),
	}
}

func getIncident(c *call) (incidentReply, error) {
	found, err := incident.Get(c.ctx, c.DB, idOf[incident.ID](c))
	return presentIncident(found), err
}

func refundIncident(c *call, body reasonBody) (incidentReply, error) {
	closed, err := incident.Refund(c.ctx, c.DB, c.actor, idOf[incident.ID](c), body.Reason)
	return presentIncident(closed), err
}

func dismissIncident(c *call, body reasonBody) (incidentReply, error) {
	closed, err := incident.Dismiss(c.ctx, c.DB, c.actor, idOf[incident.ID](c), body.Reason)
	return presentIncident(closed), err
}
